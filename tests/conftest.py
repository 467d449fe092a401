import os

import pytest
from hypothesis import HealthCheck, settings

pytest.register_assert_rewrite("support")

from support.api import StandIn  # noqa: E402
from support.project import Project  # noqa: E402

pytest_plugins = ["support.real_servers"]

# A crash in mcpgen should fail a test with its traceback.
os.environ["MCPGEN_DEBUG"] = "1"

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=[HealthCheck.too_slow, HealthCheck.function_scoped_fixture],
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def anyio_backend():
    return "asyncio"


@pytest.fixture(params=["modern", "legacy"])
def era(request):
    return request.param


@pytest.fixture
def api():
    with StandIn() as stand_in:
        yield stand_in


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


def pytest_sessionfinish(session):
    """Where everything that the tests need is installed, a skip means that a check was lost."""
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if os.environ.get("MCPGEN_NO_SKIPS") and reporter and reporter.stats.get("skipped"):
        reporter.write_line("\nMCPGEN_NO_SKIPS is set, so the skipped tests fail this run.")
        session.exitstatus = pytest.ExitCode.TESTS_FAILED
