"""The checks that every generated project must pass."""

import os
import subprocess
import sys

from .needs import ROOT


def assert_clean(folder) -> None:
    """ruff and `mypy --strict`, with the project's own settings."""
    # One cache for all of a worker's projects, since most of the time goes on the libraries.
    worker = os.environ.get("PYTEST_XDIST_WORKER", "alone")
    cache = ["--cache-dir", str(ROOT / ".cache" / f"mypy-{worker}")]
    for tool in (["ruff", "check"], ["ruff", "format", "--check"], ["mypy", "--strict", *cache]):
        done = subprocess.run(
            [sys.executable, "-m", *tool, "src"], cwd=folder, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stdout + done.stderr
