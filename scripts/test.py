"""Installs mcpgen and runs its tests. Arguments go to pytest."""

import sys

from environment import install, python

install(dev=True)
# A file stays on one worker, so that the server it generates is generated once.
python("-m", "pytest", "-n", "2", "--dist", "loadfile", *sys.argv[1:])
