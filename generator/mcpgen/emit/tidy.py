"""Runs ruff over generated code: unused imports go, the rest are sorted, and all is formatted."""

from __future__ import annotations

import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

from ruff import find_ruff_bin  # type: ignore[import-untyped]


def tidy(files: dict[str, str], first_party: list[str]) -> dict[str, str]:
    # Nothing may depend on the working directory or on the user's own settings.
    settings = ["line-length=100", "target-version='py311'", "src=[]", "respect-gitignore=false"]
    settings.append(f"lint.isort.known-first-party={first_party}")
    options = ["--isolated", "--no-cache", "--quiet", *(f"--config={s}" for s in settings), "."]
    with TemporaryDirectory() as folder:
        paths = {name: Path(folder, name) for name in files}
        for name, path in paths.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(files[name].encode())
        for command in (["check", "--select=F401,I", "--fix-only"], ["format"]):
            done = subprocess.run(
                [find_ruff_bin(), *command, *options], cwd=folder, capture_output=True
            )
            if done.returncode:
                raise RuntimeError(f"ruff rejected generated code: {done.stderr.decode()}")
        return {name: path.read_bytes().decode() for name, path in paths.items()}
