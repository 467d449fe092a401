"""Scenarios: checked against the spec and the tools, and turned into tests."""
