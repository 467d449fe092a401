"""Keeps mcpgen installed in the checkout's own .venv. Run alone, it installs the development tools."""

import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
OLDEST_PYTHON = (3, 11)


def python(*arguments: "str | Path") -> None:
    """Run the environment's Python in the checkout. If it fails, exit as it did."""
    if code := subprocess.call([PYTHON, *arguments], cwd=ROOT):
        sys.exit(code)


def install(*, dev: bool) -> None:
    if sys.version_info < OLDEST_PYTHON:
        sys.exit(f"mcpgen needs Python 3.11 or later, and this is {sys.version.split()[0]}.")
    wanted = (ROOT / "pyproject.toml").read_bytes()
    # Copies of pyproject.toml as it was when each part was last installed.
    stamps = [VENV / "installed.toml", *([VENV / "installed-dev.toml"] if dev else [])]
    if PYTHON.exists() and all(s.exists() and s.read_bytes() == wanted for s in stamps):
        return
    print(f"Installing mcpgen in {VENV} (needed once)...", flush=True)
    if code := subprocess.call([sys.executable, "-m", "venv", VENV]):
        sys.exit(code)
    python(
        "-m",
        "pip",
        "install",
        "--quiet",
        "--disable-pip-version-check",
        "--editable",
        ".[dev]" if dev else ".",
    )
    for stamp in stamps:
        stamp.write_bytes(wanted)


if __name__ == "__main__":
    install(dev=True)
