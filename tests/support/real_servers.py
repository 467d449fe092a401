"""Session fixtures for the real Gitea and Kubernetes. Each gives its example's variables."""

import loopback
import pytest


def run_example(example, *programs):
    for program in programs:
        if loopback.which(program) is None:
            pytest.skip(f"{program} is not installed; see examples/{example}/README.md")
    with loopback.started(example) as variables:
        yield variables


@pytest.fixture(scope="session")
def gitea():
    """Shared by all tests: one that writes makes a repository of its own."""
    yield from run_example("gitea", "gitea")


@pytest.fixture(scope="session")
def kubernetes():
    """Shared by all tests: one that writes makes a namespace of its own."""
    yield from run_example("kubernetes", "etcd", "kube-apiserver")
