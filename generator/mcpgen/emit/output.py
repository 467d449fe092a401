"""Brings a folder up to date with generated files, without losing anybody's work."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Mapping
from contextlib import ExitStack, suppress
from functools import cache
from hashlib import sha256
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import Literal

from ..text.diagnostics import Diagnostic, UserError, error
from ..text.frozen import frozen
from ..text.render import shown_path

MANIFEST = ".mcpgen-manifest.json"

_MANIFEST_VERSION = 1
_WRITTEN_ONCE = "hooks.py"
_PLAIN_PATH = re.compile(r"[^/\\:\0]+(/[^/\\:\0]+)*")


@frozen
class Change:
    path: str
    verb: Literal["create", "update", "remove"]
    content: bytes | None
    # The file on disk is not the one that mcpgen last wrote.
    edited: bool = False


def compare(files: Mapping[str, str], folder: Path, *, force: bool = False) -> list[Change]:
    """What must change for the folder to hold these files. `force` passes over a broken manifest."""
    wanted = {path: text.encode() for path, text in sorted(files.items())}
    hashes = {path: _hash(content) for path, content in wanted.items() if not _is_users(path)}
    wanted[MANIFEST] = (
        json.dumps({"version": _MANIFEST_VERSION, "files": hashes}, indent=2).encode() + b"\n"
    )
    read = _Reader(folder).read
    try:
        recorded = _read_manifest(folder)
    except UserError:
        if not force:
            raise
        recorded = {}
    changes = []
    for path in [*sorted(recorded.keys() - wanted.keys()), *wanted]:
        old, new = read(path), wanted.get(path)
        if old is None:
            changes += [Change(path, "create", new)] if new is not None else []
        elif not _is_users(path) and (new is None or _hash(old) != _hash(new)):
            edited = path != MANIFEST and _hash(old) != recorded.get(path)
            changes.append(Change(path, "remove" if new is None else "update", new, edited))
    return changes


def refuse_edited(changes: list[Change], folder: Path) -> None:
    fix = "move the change to actions.yaml or hooks.py, then discard it here with `--force`"
    faults = [
        Diagnostic(
            "edited-file",
            f"{shown_path(folder / change.path)} is not as mcpgen wrote it",
            None,
            fix,
        )
        for change in changes
        if change.edited
    ]
    if faults:
        raise UserError(*faults)


def apply(changes: list[Change], folder: Path) -> None:
    """Make all the changes or none: files are written aside first, then moved into place."""
    if not changes:
        return
    try:
        with ExitStack() as undo:
            _make_folder(folder, undo)
            with (
                TemporaryDirectory(
                    prefix=".mcpgen-", dir=folder, ignore_cleanup_errors=True
                ) as staging,
                ExitStack() as moves,
            ):
                _swap(changes, folder, Path(staging), moves)
                moves.pop_all()
            undo.pop_all()
    except OSError as fault:
        message = f"cannot write to {shown_path(folder)}: {fault.strerror}"
        raise error(
            "unwritable-output", message, None, "mend that, or choose another `--out`"
        ) from None
    for change in changes:
        if change.content is None:
            for parent in PurePosixPath(change.path).parents[:-1]:
                with suppress(OSError):
                    (folder / parent).rmdir()


def _swap(changes: list[Change], folder: Path, staging: Path, undo: ExitStack) -> None:
    for number, change in enumerate(changes):
        if change.content is not None:
            (staging / f"new-{number}").write_bytes(change.content)
    for number, change in enumerate(changes):
        target = folder / change.path
        if change.verb != "create":
            undo.callback(target.replace(staging / f"old-{number}").replace, target)
        if change.content is not None:
            _make_folder(target.parent, undo)
            undo.callback((staging / f"new-{number}").replace(target).unlink)


def _make_folder(folder: Path, undo: ExitStack) -> None:
    if not folder.is_dir():
        _make_folder(folder.parent, undo)
        folder.mkdir()
        undo.callback(folder.rmdir)


def _is_users(path: str) -> bool:
    # Only the package's own: an action named `hooks` compiles to tools/hooks.py.
    parts = PurePosixPath(path).parts
    return parts[-1] == _WRITTEN_ONCE and len(parts) <= 3


def _hash(content: bytes) -> str:
    # Git on Windows checks files out with CRLF, which is no edit.
    return sha256(content.replace(b"\r\n", b"\n")).hexdigest()


class _Reader:
    """Reads a project's files, and refuses any that a link puts outside its folder."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        # Following links is slow, and most files share their folder with others.
        self._is_inside = cache(lambda path: path.resolve().is_relative_to(folder.resolve()))

    def read(self, path: str) -> bytes | None:
        target = self._folder / path
        try:
            if not self._is_inside(target if os.path.islink(target) else target.parent):
                message = f"{path} leads outside {shown_path(self._folder)}"
                fix = "replace the link with a real file or folder"
                raise error("unwritable-output", message, None, fix)
            return target.read_bytes()
        except FileNotFoundError:
            return None
        except (OSError, RuntimeError) as fault:
            message = f"cannot read {target}: {getattr(fault, 'strerror', fault)}"
            raise error(
                "unwritable-output", message, None, "mend that, or choose another `--out`"
            ) from None


def _read_manifest(folder: Path) -> dict[str, str]:
    content = _Reader(folder).read(MANIFEST)
    if content is None:
        return {}
    with suppress(ValueError, LookupError, TypeError, RecursionError):
        manifest = json.loads(content)
        if "version" in manifest and manifest["version"] > _MANIFEST_VERSION:
            message = f"{shown_path(folder)} was generated by a newer mcpgen"
            raise error("bad-manifest", message, None, "upgrade mcpgen, or go back with `--force`")
        files = manifest["files"]
        if isinstance(files, dict) and all(map(_is_plain, files)):
            return files
    message = f"{shown_path(folder / MANIFEST)} is damaged"
    fix = "restore it from version control, or write everything afresh with `--force`"
    raise error("bad-manifest", message, None, fix)


def _is_plain(path: str) -> bool:
    return bool(path.isprintable() and _PLAIN_PATH.fullmatch(path)) and not {".", ".."} & {
        *path.split("/")
    }
