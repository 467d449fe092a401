"""The files of a spec, places in them, and `$ref` between places."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from difflib import get_close_matches
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote

from ..text.diagnostics import Source, Span, UserError, error, nearest
from ..text.frozen import frozen
from .parsing import SpecFile, parse
from .positions import Keys, locate

MAX_BYTES = 64_000_000
MAX_FILES = 10_000
MAX_REFERENCES = 50
_SUFFIXES = (".json", ".yaml", ".yml")
_REMOTE = re.compile(r"[A-Za-z][A-Za-z0-9+.-]+:/|urn:|//")


@dataclass(eq=False)
class Document:
    source: Source
    # Relative to the entry file's folder, so that it is the same on every machine.
    name: str
    data: Any
    library: Library
    overlays: list[str] = field(default_factory=list)

    @property
    def root(self) -> Place:
        return Place(self, (), self.data)


class Library:
    """Reads each file of one spec once."""

    def __init__(self, entry: Path) -> None:
        self.entry = entry
        self._documents: dict[str, Document] = {}
        self._bytes = 0

    def open(self, path: Path, at: Span | None = None) -> Document:
        try:
            key = os.path.realpath(path)
        except ValueError:
            raise _unreadable(path, "that is not a file name", at) from None
        if key not in self._documents:
            source = SpecFile(path, self._read(path, at), at)
            name = Path(os.path.relpath(path, self.entry.parent)).as_posix()
            self._documents[key] = Document(source, name, parse(source), self)
        return self._documents[key]

    def _read(self, path: Path, at: Span | None) -> bytes:
        try:
            if not path.is_file():
                if re.match("https?:", str(path)):
                    message = "a spec is read from a file, never from the network"
                    raise error("spec-unreadable", message, at, "download it, and give its path")
                problem = "it is not a file" if path.exists() else "there is no such file"
                raise _unreadable(path, problem, at)
            self._bytes += path.stat().st_size
            if self._bytes > MAX_BYTES or len(self._documents) == MAX_FILES:
                limit = f"{MAX_BYTES // 10**6} MB and {MAX_FILES:,} files"
                message = f"{path.name} takes the spec past the limit of {limit}"
                raise error("spec-limit", message, at, "cut the spec down to the paths in use")
            return path.read_bytes()
        except OSError as fault:
            raise _unreadable(path, str(fault.strerror).lower(), at) from None


def _unreadable(path: Path, problem: str, at: Span | None) -> UserError:
    fix = "give the path of the spec, a JSON or YAML file"
    return error("spec-unreadable", f"cannot read {path}: {problem}", at, fix)


@frozen
class Place:
    """A value of a document, and the keys that lead to it. What is absent has the value None."""

    document: Document
    keys: Keys
    value: Any = field(compare=False)

    def __getitem__(self, key: str) -> Place:
        return Place(self.document, (*self.keys, key), self.get(key))

    def get(self, key: str) -> Any:
        return self.value.get(key) if isinstance(self.value, dict) else None

    def text(self, key: str) -> str:
        """A text field. A missing or malformed one is empty, and never an error."""
        value = self.get(key)
        return "" if value is None or isinstance(value, dict | list) else str(value).strip()

    def made(self, label: str, value: Any) -> Place:
        """A synthetic child, for a value that the document only implies."""
        return Place(self.document, (*self.keys, label), value)

    def entries(self) -> dict[str, Place]:
        self.expect(dict, "a mapping")
        return {key: self[key] for key in self.value or ()}

    def items(self) -> list[Place]:
        self.expect(list, "a list")
        items = enumerate(self.value or ())
        return [Place(self.document, (*self.keys, index), item) for index, item in items]

    def expect(self, kind: type, name: str) -> None:
        if self.value is not None and not isinstance(self.value, kind):
            raise self.fault("spec-invalid", f"{self.label} must be {name}", f"write {name}")

    @property
    def label(self) -> str:
        if self.keys and isinstance(self.keys[-1], int):
            return f"item {self.keys[-1] + 1} of `{self.keys[-2] if self.keys[1:] else 'the file'}`"
        return f"`{self.keys[-1]}`" if self.keys else self.document.name

    @property
    def pointer(self) -> str:
        tokens = (str(key).replace("~", "~0").replace("/", "~1") for key in self.keys)
        return self.document.name + "#" * bool(self.keys) + "".join(f"/{t}" for t in tokens)

    def reference_to(self, other: Place) -> str:
        """The `$ref` that names `other` from here."""
        file = os.path.relpath(other.document.source.path, self.document.source.path.parent)
        fragment = other.pointer.removeprefix(other.document.name).removeprefix("#")
        return f"{quote(file) if other.document is not self.document else ''}#{quote(fragment)}"

    @property
    def span(self) -> Span:
        return locate(self.document.source, self.keys)

    @property
    def is_reference(self) -> bool:
        return isinstance(self.get("$ref"), str)

    def followed(self) -> Place:
        """The end of the chain of `$ref`s that starts here."""
        place = self
        for _ in range(MAX_REFERENCES):
            if not place.is_reference:
                return place
            place = place.target()
        message = f"this `$ref` leads round in a loop, or through {MAX_REFERENCES} others"
        raise self["$ref"].fault("spec-bad-ref", message, "point it at a definition")

    def target(self) -> Place:
        """What the `$ref` here names."""
        reference: str = self.value["$ref"]
        file, _, fragment = reference.partition("#")
        place = (self._open(unquote(file)) if file else self.document).root
        tokens = unquote(fragment).split("/")
        for token in tokens if tokens[0] else tokens[1:]:
            key = token.replace("~1", "/").replace("~0", "~")
            if isinstance(place.value, dict) and key in place.value:
                place = place[key]
            elif isinstance(place.value, list) and key in map(str, range(len(place.value))):
                place = place.items()[int(key)]
            elif key or len(tokens) > 2:
                raise self._dangling(reference, key, place)
        return place

    def _open(self, file: str) -> Document:
        written = self["$ref"]
        if _REMOTE.match(file):
            message = f"`{file}` is remote, and generation never uses the network"
            fix = "save that file beside the spec, and `$ref` it by a relative path"
            local = "./" + written.value.rpartition(file.rpartition("/")[0] + "/")[2]
            raise written.fault("spec-remote-ref", message, fix, {"$ref": local})
        path = Path(os.path.normpath(self.document.source.path.parent / file))
        if re.match(r"[/\\]|[A-Za-z]:", file) or not _is_data_file(path):
            message = f"a `$ref` reads only JSON and YAML files by relative path, not `{file}`"
            raise written.fault("spec-bad-ref", message, "name a .json, .yaml or .yml file")
        try:
            return self.document.library.open(path)
        except UserError as fault:
            cause = fault.diagnostics[0]
            if cause.span:
                raise
            raise written.fault(cause.id, cause.message, cause.fix) from None

    def _dangling(self, reference: str, missing: str, parent: Place) -> UserError:
        names = list(parent.value) if isinstance(parent.value, dict) else []
        close = get_close_matches(missing, names, n=1, cutoff=0.8)
        mended = {"$ref": close[0].join(reference.rsplit(missing, 1))} if close else None
        message = f"`{reference}` names nothing: {parent.label} has no `{missing}`"
        fix = nearest(missing, close, "define it, or remove the `$ref`")
        return self["$ref"].fault("spec-bad-ref", message, fix, mended)

    def fault(
        self, id: str, message: str, fix: str, instead: Mapping[str, Any] | None = None
    ) -> UserError:
        """A fault here, with the overlay that removes this key, or sets `instead` beside it."""
        notes = [f"at {self.pointer}"]
        if self.document.overlays:
            notes[0] += f", as changed by {', '.join(self.document.overlays)}"
        if self.keys:
            notes.append("to mend it, save this line as a file, and list it under `overlays`:")
            notes.append(self._overlay(instead))
        return error(id, message, self.span, fix, *notes)

    def _overlay(self, instead: Mapping[str, Any] | None) -> str:
        actions: list[dict[str, Any]] = []
        if instead is None or self.value is not None:
            actions.append({"target": _json_path(self.keys), "remove": True})
        if instead is not None:
            actions.append({"target": _json_path(self.keys[:-1]), "update": instead})
        overlay: dict[str, Any] = {"overlay": "1.0.0", "info": {"title": "Mend", "version": "1"}}
        if self.document.source.path != self.document.library.entry:
            overlay["extends"] = self.document.name
        return json.dumps(overlay | {"actions": actions})


def _is_data_file(path: Path) -> bool:
    return "\0" not in str(path) and all(
        name.lower().endswith(_SUFFIXES) for name in (path.name, os.path.realpath(path))
    )


def _json_path(keys: Keys) -> str:
    path = "$"
    for key in keys:
        if isinstance(key, int):
            path += f"[{key}]"
        elif re.fullmatch(r"[A-Za-z]+", key):
            path += f".{key}"
        else:
            path += "['" + json.dumps(key)[1:-1].replace('\\"', '"').replace("'", "\\'") + "']"
    return path
