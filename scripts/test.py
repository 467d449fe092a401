"""Installs mcpgen and runs its tests. Arguments go to pytest."""

import sys

from environment import install, python

install(dev=True)
python("-m", "pytest", "-n", "2", *sys.argv[1:])
