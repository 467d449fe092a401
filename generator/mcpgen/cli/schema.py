"""mcpgen schema"""

import json

import typer

from ..actions.schema import editor_schema


def command() -> None:
    """Print the JSON Schema of actions.yaml, for completion and checks in an editor.

    Save it as actions.schema.json, and start actions.yaml with this line:

    # yaml-language-server: $schema=actions.schema.json
    """
    typer.echo(json.dumps(editor_schema(), indent=2))
