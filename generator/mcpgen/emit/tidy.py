"""Runs ruff over generated code: unused imports go, the rest are sorted, and all is formatted."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from subprocess import DEVNULL, PIPE, Popen
from tempfile import TemporaryDirectory

from ruff import find_ruff_bin  # type: ignore[import-untyped]


@contextmanager
def tidying(files: dict[str, str], package: str) -> Iterator[Ruff]:
    with TemporaryDirectory() as folder:
        yield Ruff(Path(folder), files, package)


class Ruff:
    """Each pass runs beside the block of a `with`, and is waited for at its end."""

    def __init__(self, folder: Path, files: dict[str, str], package: str) -> None:
        self._folder = folder
        self._package = package
        self._paths = {name: folder / name for name in files}
        for name, path in self._paths.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(files[name].encode())

    def mending_imports(self) -> AbstractContextManager[None]:
        return self._running("check", "--select=F401,I", "--fix-only")

    def formatting(self) -> AbstractContextManager[None]:
        return self._running("format")

    def files(self) -> dict[str, str]:
        return {name: path.read_bytes().decode() for name, path in self._paths.items()}

    @contextmanager
    def _running(self, *command: str) -> Iterator[None]:
        # Nothing may depend on the working directory or on the user's own settings.
        settings = [
            "line-length=100",
            "target-version='py311'",
            "src=[]",
            "respect-gitignore=false",
        ]
        settings.append(f"lint.isort.known-first-party={[self._package]}")
        options = ["--isolated", "--no-cache", "--quiet", *(f"--config={s}" for s in settings), "."]
        arguments = [find_ruff_bin(), *command, *options]
        with Popen(arguments, cwd=self._folder, stdout=DEVNULL, stderr=PIPE) as process:
            yield
            _, said = process.communicate()
        if process.returncode:
            raise RuntimeError(f"ruff rejected generated code: {said.decode()}")
