"""The syntax of actions.yaml and of the collected requests."""

from .file import read_actions
from .requests import read_requests

__all__ = ["read_actions", "read_requests"]
