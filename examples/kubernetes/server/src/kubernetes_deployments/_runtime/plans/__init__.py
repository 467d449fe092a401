"""Changes that are planned, approved, checked against live state and applied at most once."""

from .declared import Plan, Write, bodies
from .tools import PlanTools, WriteTool

__all__ = ["Plan", "PlanTools", "Write", "WriteTool", "bodies"]
