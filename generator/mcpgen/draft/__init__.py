"""Searching a spec, and drafting an actions.yaml from it."""
