"""The scenarios of collected requests: checked against the specs and the tools, and played."""

from .binding import check_scenarios

__all__ = ["check_scenarios"]
