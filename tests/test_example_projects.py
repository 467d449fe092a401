"""The committed Gitea and Kubernetes projects, checked as their owners would check them."""

import subprocess
import sys

import pytest

from support.checkers import assert_clean
from support.needs import ROOT

PROJECTS = [ROOT / "examples" / name / "server" for name in ("gitea", "kubernetes")]
each_project = pytest.mark.parametrize("folder", PROJECTS, ids=lambda folder: folder.parent.name)


@each_project
def test_the_scenarios_pass_offline(folder):
    done = subprocess.run(
        [sys.executable, "-m", "pytest", "-p", "no:cacheprovider"],
        cwd=folder,
        env={"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout + done.stderr


@each_project
def test_the_code_passes_ruff_and_strict_mypy(folder):
    assert_clean(folder)
