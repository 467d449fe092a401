"""examples/kubernetes against the real API server."""

import secrets
import ssl

import httpx2
import pytest
from gitea import seed

from support.api import Reply
from support.real_servers import apply_plan, example_server, relay

APPS = "/apis/apps/v1/namespaces"
STRATEGIC = {"Content-Type": "application/strategic-merge-patch+json"}


@pytest.fixture(scope="module")
def cluster(kubernetes):
    with httpx2.Client(
        base_url=kubernetes["KUBERNETES_BASE_URL"],
        headers={"Authorization": f"Bearer {kubernetes['KUBERNETES_TOKEN']}"},
        verify=ssl.create_default_context(cafile=kubernetes["KUBERNETES_CA_FILE"]),
        timeout=60,
        trust_env=False,
    ) as client:
        yield client


@pytest.fixture
def session(kubernetes):
    with example_server("kubernetes", kubernetes).connect(approve=True) as session:
        yield session


class Copy:
    """A deployment of the seeded staging, copied to a namespace of its own."""

    def __init__(self, cluster, name):
        self.cluster = cluster
        namespace = f"test-{secrets.token_hex(4)}"
        self.ids = {"namespace": namespace, "deployment": name}
        self.path = f"{APPS}/{namespace}/deployments/{name}"
        cluster.post("/api/v1/namespaces", json={"metadata": {"name": namespace}})
        self.original = cluster.get(f"{APPS}/staging/deployments/{name}").json()["spec"]
        self.add(name)

    def add(self, name):
        body = {"metadata": {"name": name}, "spec": self.original}
        self.cluster.post(self.path.rpartition("/")[0], json=body).raise_for_status()

    def spec(self):
        return self.cluster.get(self.path).json()["spec"]

    def containers(self):
        return self.spec()["template"]["spec"]["containers"]

    def scale(self, replicas):
        patch = {"spec": {"replicas": replicas}}
        self.cluster.patch(self.path, json=patch, headers=STRATEGIC).raise_for_status()


def test_raising_the_memory_shows_before_and_after_and_changes_nothing_else(cluster, session):
    gateway = Copy(cluster, "api-gateway")
    plan = session.call("plan_deployment_change", **gateway.ids, memory_limit="1Gi")
    change = [{"setting": "gateway memory limit", "before": "512Mi", "after": "1Gi"}]
    assert plan["preview"] == change
    assert "from 512Mi to 1Gi. Its pods will restart." in plan["summary"]
    assert gateway.spec() == gateway.original

    result = session.call("apply_deployment_change", plan_id=plan["plan_id"])
    assert result == gateway.ids | {"generation": 2, "changes": change}
    gateway.original["template"]["spec"]["containers"][0]["resources"]["limits"]["memory"] = "1Gi"
    assert gateway.spec() == gateway.original

    again = session.result("plan_deployment_change", **gateway.ids, memory_limit="1024Mi")
    assert "already has those settings" in again.content[0].text


def test_nothing_changes_without_approval(kubernetes, cluster):
    gateway = Copy(cluster, "api-gateway")
    with example_server("kubernetes", kubernetes).connect(approve=False) as session:
        plan = session.call("plan_deployment_change", **gateway.ids, replicas=0)
        error = session.fail("apply_deployment_change", plan_id=plan["plan_id"])
    assert error["code"] == "APPROVAL_DECLINED"
    assert gateway.spec() == gateway.original


def test_an_edit_between_plan_and_apply_makes_the_plan_stale(cluster, session):
    gateway = Copy(cluster, "api-gateway")
    plan = session.call("plan_deployment_change", **gateway.ids, memory_limit="1Gi")
    gateway.scale(7)
    assert session.fail("apply_deployment_change", plan_id=plan["plan_id"])["code"] == "PLAN_STALE"
    assert gateway.spec() == gateway.original | {"replicas": 7}


def test_an_edit_that_slips_in_during_the_apply_is_kept(kubernetes, cluster, api):
    gateway = Copy(cluster, "api-gateway")
    relay(api, cluster, lambda request: request.method == "PATCH" and gateway.scale(7))
    server = example_server("kubernetes", kubernetes).against(api, "kubernetes")
    with server.connect(approve=True) as session:
        plan = session.call("plan_deployment_change", **gateway.ids, replicas=3)
        error = session.fail("apply_deployment_change", plan_id=plan["plan_id"])
    assert (error["code"], len(api.writes)) == ("PLAN_STALE", 1)
    assert gateway.spec() == gateway.original | {"replicas": 7}


def test_one_of_several_containers_must_be_named_and_the_others_stay(cluster, session):
    billing = Copy(cluster, "billing")
    first, _ = billing.containers()
    unnamed = session.fail("plan_deployment_change", **billing.ids, cpu_limit="500m")
    assert "billing, log-shipper" in unnamed["message"]

    change = {"container": "log-shipper", "cpu_limit": "500m", "image": "example.com/shipper:2"}
    apply_plan(session, "deployment_change", **billing.ids, **change)
    kept, changed = billing.containers()
    assert kept == first
    assert changed["image"] == "example.com/shipper:2"
    assert changed["resources"]["limits"] == {"cpu": "500m", "memory": "128Mi"}


def test_scaling_to_zero_is_sent_and_restarts_nothing(cluster, session):
    billing = Copy(cluster, "billing")
    apply_plan(session, "deployment_change", **billing.ids, replicas=0)
    assert billing.spec() == billing.original | {"replicas": 0}


def test_a_container_with_no_limits_can_be_given_one(cluster, session):
    reports = Copy(cluster, "reports")
    result = apply_plan(session, "deployment_change", **reports.ids, memory_limit="256Mi")
    assert result["changes"][0]["before"] == "none"
    assert reports.containers()[0]["resources"] == {"limits": {"memory": "256Mi"}}


@pytest.mark.parametrize(
    ("arguments", "code"),
    [
        ({"memory_limit": "64Mi"}, "LIMIT_BELOW_REQUEST"),
        ({"memory_limit": "512m"}, "INVALID_INPUT"),
        ({"deployment": "nonesuch", "replicas": 1}, "DEPLOYMENT_NOT_FOUND"),
        ({}, "INVALID_INPUT"),
    ],
)
def test_a_change_that_cannot_work_is_refused(session, arguments, code):
    arguments = {"namespace": "staging", "deployment": "api-gateway"} | arguments
    assert session.fail("plan_deployment_change", **arguments)["code"] == code


def test_paging_by_continue_loses_no_deployment(cluster, session):
    reports = Copy(cluster, "reports")
    names = [f"copy-{n:03}" for n in range(105)]
    for name in names:
        reports.add(name)
    found, arguments = [], {"namespace": reports.ids["namespace"]}
    while True:
        page = session.call("list_deployments", **arguments)
        found += [row["deployment"] for row in page["items"]]
        if not page["next_cursor"]:
            break
        arguments["cursor"] = page["next_cursor"]
    assert found == [*names, "reports"]
    everywhere = session.call("list_deployments")["items"][:5]
    assert [row["namespace"] for row in everywhere] == ["production"] * 2 + ["staging"] * 3


def test_a_count_that_kubernetes_leaves_out_is_zero(cluster, session):
    gateway = Copy(cluster, "api-gateway")
    unready = session.call(
        "list_deployments", namespace=gateway.ids["namespace"], only_unready=True
    )
    assert unready["items"] == [gateway.ids | {"replicas": 2, "ready_replicas": 0}]
    assert session.call("list_deployments", namespace="staging", only_unready=True)["items"] == []


def test_a_deployment_is_described_even_if_its_revisions_cannot_be_read(kubernetes, cluster, api):
    relay(api, cluster)
    api.on(f"GET {APPS}/staging/replicasets", Reply(403, {"message": "replicasets is forbidden"}))
    with example_server("kubernetes", kubernetes).against(api, "kubernetes").connect() as session:
        described = session.call("describe_deployment", namespace="staging", deployment="billing")
    assert len(described["containers"]) == 2
    assert "revisions" not in described
    assert len(described["warnings"]) == 1


def test_the_servers_certificate_is_checked(kubernetes):
    variables = {name: value for name, value in kubernetes.items() if name != "KUBERNETES_CA_FILE"}
    with example_server("kubernetes", variables).connect() as session:
        assert "certificate" in session.fail("list_deployments")["message"]


def test_every_id_goes_into_the_next_tool_under_its_own_name(session):
    rows = session.call("list_deployments", namespace="staging")["items"]
    assert [row["deployment"] for row in rows] == ["api-gateway", "billing", "reports"]
    for row in rows:
        ids = {name: row[name] for name in ("namespace", "deployment")}
        described = session.call("describe_deployment", **ids)
        assert row.items() <= described.items()
        assert len(described["revisions"]) == 1
        for each in described["containers"]:
            arguments = ids | {"container": each["container"], "cpu_limit": "2"}
            [change] = session.call("plan_deployment_change", **arguments)["preview"]
            assert change["setting"] == f"{each['container']} cpu limit"


def test_a_version_from_this_server_goes_into_the_gitea_server(gitea, session):
    """What has been merged but is not yet in production?"""
    running = session.call("describe_deployment", namespace="production", deployment="api-gateway")
    with example_server("gitea", gitea).connect() as forge:
        changes = forge.call("list_changes", version=running["version"])
    expected = [seed.RELEASED["v1.1.0"], *seed.UNRELEASED]
    assert [row["title"] for row in reversed(changes["items"])] == expected
