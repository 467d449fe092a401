"""Binds the actions to their APIs' operations, and gives the IR."""

from .program import check_program

__all__ = ["check_program"]
