"""mcpgen check"""

import json
from pathlib import Path
from typing import Annotated, Literal

import typer

from ..diagnostics import Diagnostics
from ..render import as_json, in_order
from .common import ActionsArgument, compile_actions, print_diagnostics


def command(
    actions: ActionsArgument = Path(),
    format: Annotated[Literal["text", "json"], typer.Option(help="How to print.")] = "text",
) -> None:
    """Report every error and design warning, and which requests the tools cover."""
    diagnostics = Diagnostics()
    with diagnostics.recovering():
        compile_actions(actions, diagnostics)
    if format == "json":
        typer.echo(
            json.dumps({"diagnostics": [as_json(d) for d in in_order(diagnostics)]}, indent=2)
        )
    else:
        print_diagnostics(diagnostics)
    raise typer.Exit(1 if diagnostics.error_count else 0)
