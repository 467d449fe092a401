"""Parses expressions, checks their types, and lowers them to Python."""
