"""Loads the templates, and keeps outside text inert in the Markdown and HTML that they make."""

from __future__ import annotations

import re
from functools import cache
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined, select_autoescape

from .render import printable

# An underscore within a word is no markup, and names are full of them.
_MARKUP = re.compile(r"[\\`*\[\]<>|&~$#]|(?<![^\W_])_|_(?![^\W_])|^[-+=]|^\d+[.)](?= )")


def render(name: str, /, **context: Any) -> str:
    return _environment().get_template(name).render(context)


def _markdown(text: str) -> str:
    return _MARKUP.sub(lambda found: f"{found[0][:-1]}\\{found[0][-1]}", _one_line(text))


def _code(text: str) -> str:
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    padding = " " * (len(fence) > 1)
    return f"{fence}{padding}{_one_line(text)}{padding}{fence}"


def _one_line(text: str) -> str:
    return " ".join(printable(text).split())


@cache
def _environment() -> Environment:
    package = Path(__file__).parent.parent
    environment = Environment(
        # A wheel holds them in the package, and a checkout at its top.
        loader=FileSystemLoader([package / "templates", package.parent.parent / "templates"]),
        autoescape=select_autoescape(["html.j2"]),
        # A template is rendered too few times to repay the folding of its constants.
        optimized=False,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters |= {"markdown": _markdown, "code": _code, "line": _one_line}
    return environment
