"""Runs a design: one tool from the terminal, or every collected request with a model."""
