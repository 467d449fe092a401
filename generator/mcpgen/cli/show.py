"""mcpgen show"""

from pathlib import Path
from typing import Annotated

import typer

from ..draft.describe import describe
from ..spec import load_spec


def command(
    spec: Annotated[Path, typer.Argument(help="An OpenAPI or Swagger document.")],
    operation: Annotated[list[str], typer.Argument(help="Its id, or its method and path.")],
    depth: Annotated[int, typer.Option(min=1, max=4, help="Levels of nested fields.")] = 1,
) -> None:
    """Show what an operation takes and returns, with a step ready to paste."""
    typer.echo(describe(load_spec(spec), " ".join(operation), depth))
