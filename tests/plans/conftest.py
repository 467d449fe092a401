import compileall
import sys
from functools import cache
from pathlib import Path

import pytest

from support.payments import Payments
from support.project import Project
from support.servers import Generated
from support.stores import PostgresStore, SqliteStore, postgres_cluster

HERE = Path(__file__).parent


@pytest.fixture(scope="session")
def generate(tmp_path_factory):
    """Generates the actions.yaml beside this file, with one text replaced by another."""

    @cache
    def generate(old="", new=""):
        actions = (HERE / "actions.yaml").read_text()
        assert old in actions
        project = Project(tmp_path_factory.mktemp("payments"))
        project.define(actions.replace(old, new), (HERE / "openapi.yaml").read_text())
        folder = project.generate().folder
        # Hundreds of servers start from it, perhaps where Python may not write bytecode itself.
        compileall.compile_dir(folder / "src", quiet=1)
        return folder

    return generate


@pytest.fixture(scope="session")
def folder(generate):
    return generate()


@pytest.fixture(scope="session")
def cluster():
    with postgres_cluster() as folder:
        yield folder


@pytest.fixture(params=["sqlite", "postgres"])
def store(request, tmp_path):
    if request.param == "sqlite":
        return SqliteStore(tmp_path)
    return PostgresStore(request.getfixturevalue("cluster"))


@pytest.fixture
def shop(api):
    return Payments(api)


@pytest.fixture
def deploy(store, shop):
    """A generated project's server, on this test's store and API."""

    def deploy(folder, **env):
        settings = {
            "PAYMENTS_STORE": store.location,
            "PAYMENTS_ROLE": "agent",
            "SHOP_TOKEN": "s3cret-t0ken",
        }
        return Generated(folder, settings | env).against(shop.api)

    return deploy


@pytest.fixture
def server(deploy, folder):
    return deploy(folder)


@pytest.fixture
def session(server):
    """A host whose user approves everything."""
    with server.connect(approve=True) as session:
        yield session


@pytest.fixture
def runtime(session):
    """Finds a module of the runtime that `session` is connected to, to turn its clock."""
    return lambda name: next(
        module
        for path, module in sys.modules.items()
        if path.startswith("payments_copy") and path.endswith(f"._runtime.{name}")
    )
