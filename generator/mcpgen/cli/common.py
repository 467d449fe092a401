"""What several commands share."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ..diagnostics import Diagnostic, Diagnostics
from ..render import as_text, counted, in_order

if TYPE_CHECKING:
    from ..ir import Program

_ACTIONS_HELP = "An actions.yaml, or the folder that holds one."
ActionsArgument = Annotated[Path, typer.Argument(help=_ACTIONS_HELP)]
ActionsOption = Annotated[Path, typer.Option("--actions", help=_ACTIONS_HELP)]

_MOST_SHOWN = 100


def compile_actions(path: Path, diagnostics: Diagnostics | None = None) -> Program:
    """The checked program. Raises with every error of the run."""
    from ..compiler import check

    diagnostics = Diagnostics() if diagnostics is None else diagnostics
    with diagnostics.recovering():
        program = check(path, diagnostics)
    diagnostics.raise_errors()
    return program


def print_diagnostics(diagnostics: Iterable[Diagnostic]) -> None:
    ordered = in_order(diagnostics)
    for diagnostic in ordered[:_MOST_SHOWN]:
        headline, _, rest = as_text(diagnostic).partition("\n")
        colour = "red" if diagnostic.severity == "error" else "yellow"
        typer.echo(f"{typer.style(headline, fg=colour, bold=True)}\n{rest}\n", err=True)
    errors = sum(diagnostic.severity == "error" for diagnostic in ordered)
    totals = {"error": errors, "warning": len(ordered) - errors}
    summary = ", ".join(counted(number, noun) for noun, number in totals.items() if number)
    if len(ordered) > _MOST_SHOWN:
        summary += f"; the first {_MOST_SHOWN} are shown, and `mcpgen check --format json` has all"
    if summary:
        typer.echo(summary, err=True)
