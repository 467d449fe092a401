"""Installs mcpgen, generates the order-support server, and shows it working against its API."""

import sys

from environment import install, python

install(dev=False)
python("-m", "mcpgen", "generate", "examples/order-support")
python("examples/order-support/demo.py", *sys.argv[1:])
