"""The code that a generated server runs on. mcpgen copies it; do not edit the copy."""
