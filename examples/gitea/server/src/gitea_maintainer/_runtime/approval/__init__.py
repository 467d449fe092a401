"""Gets a person's approval of a plan. Nothing that the model sends counts as one."""
