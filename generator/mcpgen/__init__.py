"""Compiles an OpenAPI spec and an actions.yaml to a typed MCP server."""
