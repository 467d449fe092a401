"""Copies the parts of the runtime that a project imports, and no others."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

_RUNTIME = Path(__file__).parent.parent / "runtime"
_IMPORT = re.compile(r"^ *from (\.+)([\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)
_FROM_PROJECT = re.compile(r"^from \.+_runtime\.([\w.]+) import ", re.MULTILINE)


def _file(module: tuple[str, ...]) -> Path | None:
    base = _RUNTIME.joinpath(*module)
    return next((p for p in (base / "__init__.py", base.with_suffix(".py")) if p.is_file()), None)


def _imported(text: str, package: tuple[str, ...]) -> Iterator[tuple[str, ...]]:
    for dots, module, names in _IMPORT.findall(text):
        base = (*package[: len(package) - len(dots) + 1], *filter(None, module.split(".")))
        yield base
        # Lower case only, since some file systems would find `Api` too.
        yield from ((*base, name) for name in re.findall(r"\b[a-z_]\w*", names))


def runtime_files(sources: Iterable[str]) -> tuple[dict[str, str], frozenset[str]]:
    """The files by their paths within the runtime, and the names of the modules among them."""
    waiting = [tuple(name.split(".")) for text in sources for name in _FROM_PROJECT.findall(text)]
    files: dict[str, str] = {}
    seen: set[tuple[str, ...]] = set()
    modules = set()
    while waiting:
        module = waiting.pop()
        path = None if module in seen else _file(module)
        seen.add(module)
        if path is None:
            continue
        modules.add(".".join(module))
        is_package = path.name == "__init__.py"
        beside = [p for p in path.parent.iterdir() if p.is_file() and p.suffix != ".py"]
        for copied in [path, *(beside if is_package and module else ())]:
            files[copied.relative_to(_RUNTIME).as_posix()] = copied.read_text("utf-8")
        text = files[path.relative_to(_RUNTIME).as_posix()]
        waiting += [module[:-1], *_imported(text, module if is_package else module[:-1])]
    return files, frozenset(modules - {""})
