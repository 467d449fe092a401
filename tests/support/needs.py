"""What some tests need beyond Python. Without it they skip, which .ci/run counts as a failure."""

import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
SHARED = ROOT.parent / "shared"


def needs(*things: str | Path) -> None:
    """Skip unless each program is on PATH and each path exists."""
    for thing in things:
        if not (thing.exists() if isinstance(thing, Path) else shutil.which(thing)):
            pytest.skip(f"needs {thing}", allow_module_level=True)
