import shutil
from pathlib import Path

import pytest

from support.api import StandIn
from support.project import Project

HOOKS = """
import os

def shout(text):
    print("a stray print")
    os.write(1, b"a stray write\\n")
    if text == "crash":
        raise RuntimeError("the private cause")
    return text.upper()
"""


@pytest.fixture(scope="session")
def shared_api():
    with StandIn() as stand_in:
        yield stand_in


@pytest.fixture
def api(shared_api):
    shared_api.reset()
    return shared_api


@pytest.fixture(scope="session")
def desk(tmp_path_factory, shared_api):
    folder = tmp_path_factory.mktemp("desk")
    shutil.copytree(Path(__file__).parent / "desk", folder, dirs_exist_ok=True)
    server = Project(folder).generate()
    (server.package / "hooks.py").write_text(HOOKS)
    return server.against(shared_api, SHOP_TOKEN="upstream-secret", DESK_CEILING="10.50")


@pytest.fixture(scope="module", params=["modern", "legacy"])
def session(request, desk):
    with desk.connect("--role", "agent", era=request.param) as connected:
        yield connected
