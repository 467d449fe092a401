"""Runs a generated server against a stand-in for its APIs. Copied into each project's tests."""

from .matching import Contains, Now
from .operations import Listing, Operation, Stage, Write

__all__ = ["Contains", "Listing", "Now", "Operation", "Stage", "Write"]
