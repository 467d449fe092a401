"""Copies the parts of the runtime that a project imports, and no others."""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from pathlib import Path

from ..text.frozen import frozen

_RUNTIME = Path(__file__).parent.parent / "runtime"
# The runtime is our own formatted source, and parsing it would slow every `generate`.
_RELATIVE_IMPORT = re.compile(r"^ *from (\.+)([\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)
_ABSOLUTE_IMPORT = re.compile(
    r"^ *(?:from (\w+)[\w.]* import [\w(]|import (\w+)[\w.]*(?: as \w+)?(?:  #.*)?$)", re.MULTILINE
)
_OPTION = re.compile(r'= Option\(\s*"([\w-]+)"')
# Options that are declared outside serving/http/, and apply only there.
_HTTP_ONLY = ("http", "page-client-", "approval-webhook")

Module = tuple[str, ...]


@frozen
class RuntimeCopy:
    # Each file's text, by its path within the runtime.
    files: dict[str, str]

    @classmethod
    def within(cls, project: Mapping[str, str], package: str) -> RuntimeCopy:
        folder = f"src/{package}/_runtime/"
        return cls({p.removeprefix(folder): t for p, t in project.items() if p.startswith(folder)})

    @cached_property
    def modules(self) -> frozenset[str]:
        """Dotted names, such as "tools.lists", and those of their packages."""
        paths = (path.removesuffix(".py") for path in self.files if path.endswith(".py"))
        return frozenset(path.removesuffix("/__init__").replace("/", ".") for path in paths)

    @cached_property
    def stdio_options(self) -> list[str]:
        """The names of the options that the copy declares, less those of HTTP."""
        sources = (
            text for path, text in self.files.items() if not path.startswith("serving/http/")
        )
        names = {name for text in sources for name in _OPTION.findall(text)}
        return sorted(name for name in names if not name.startswith(_HTTP_ONLY))

    @cached_property
    def libraries(self) -> set[str]:
        """The top-level modules of other distributions that the copy imports."""
        sources = (text for path, text in self.files.items() if path.endswith(".py"))
        found = {a or b for text in sources for a, b in _ABSOLUTE_IMPORT.findall(text)}
        return found - sys.stdlib_module_names


def copy_runtime(imported: Iterable[str]) -> RuntimeCopy:
    """The modules with these dotted names, the command line, and all that those import."""
    waiting = [tuple(name.split(".")) for name in ("serving.cli", *imported)]
    uncopied = _modules()
    files: dict[str, str] = {}
    while waiting:
        module = waiting.pop()
        paths = uncopied.pop(module, None)
        if paths is None:
            continue
        files |= {path: (_RUNTIME / path).read_text("utf-8") for path in paths}
        package = module if paths[0].endswith("__init__.py") else module[:-1]
        waiting += [module[:-1], *_imported(files[paths[0]], package)]
    return RuntimeCopy(files)


def _modules() -> dict[Module, list[str]]:
    """The path of each module's source, followed for a package by those of its data files."""
    found = {}
    for folder, _, names in os.walk(_RUNTIME):
        if "__init__.py" not in names:
            continue
        package = Path(folder).relative_to(_RUNTIME).parts
        paths = {name: "/".join([*package, name]) for name in names}
        found[package] = [paths.pop("__init__.py")]
        for name, path in paths.items():
            if name.endswith(".py"):
                found[*package, name.removesuffix(".py")] = [path]
            elif package:
                found[package].append(path)
    return found


def _imported(text: str, package: Module) -> Iterator[Module]:
    for dots, module, names in _RELATIVE_IMPORT.findall(text):
        base = (*package[: len(package) - len(dots) + 1], *filter(None, module.split(".")))
        yield base
        # An imported name may be a module.
        yield from ((*base, name) for name in re.findall(r"\w+", names))
