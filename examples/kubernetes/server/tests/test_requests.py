"""The scenarios of the collected requests."""

import pytest

from .harness import Write
from .harness.rehearsal import Rehearsal


@pytest.mark.asked("What is running in staging?")
def test_what_runs_in_staging(server: Rehearsal) -> None:
    server.given(
        "listAppsV1NamespacedDeployment",
        [{"metadata": {"namespace": "staging", "name": "api-gateway"}}],
        when={"path.namespace": "staging"},
    )
    server.call(
        "list_deployments",
        {"namespace": "staging"},
        expect={"items": [{"deployment": "api-gateway"}]},
    )
    server.check_writes()


@pytest.mark.asked("Is anything short of replicas?")
def test_anything_unhealthy(server: Rehearsal) -> None:
    server.given(
        "listAppsV1DeploymentForAllNamespaces",
        [
            {
                "metadata": {"name": "api-gateway"},
                "spec": {"replicas": 2},
                "status": {"readyReplicas": 2},
            },
            {
                "metadata": {"name": "billing"},
                "spec": {"replicas": 3},
                "status": {"readyReplicas": None},
            },
        ],
    )
    server.call(
        "list_deployments",
        {"only_unready": True},
        expect={"items": [{"deployment": "billing", "ready_replicas": 0}]},
    )
    server.check_writes()


@pytest.mark.asked("How much memory does api-gateway get in staging?")
def test_memory_of_gateway(server: Rehearsal) -> None:
    server.given(
        "readAppsV1NamespacedDeployment",
        {
            "metadata": {"namespace": "staging", "name": "api-gateway", "resourceVersion": "41"},
            "spec": {
                "replicas": 2,
                "template": {
                    "spec": {
                        "containers": [
                            {
                                "name": "gateway",
                                "resources": {
                                    "limits": {"memory": "512Mi"},
                                    "requests": {"memory": "128Mi"},
                                },
                            }
                        ]
                    }
                },
            },
        },
    )
    server.call(
        "describe_deployment",
        {"namespace": "staging", "deployment": "api-gateway"},
        expect={"containers": [{"container": "gateway", "memory_limit": "512Mi"}]},
    )
    server.check_writes()


@pytest.mark.asked("Raise api-gateway's memory in staging to 1 GiB, and let me confirm first.")
def test_raise_memory(server: Rehearsal) -> None:
    server.given(
        "readAppsV1NamespacedDeployment",
        {
            "metadata": {"namespace": "staging", "name": "api-gateway", "resourceVersion": "41"},
            "spec": {
                "replicas": 2,
                "template": {
                    "spec": {
                        "containers": [
                            {
                                "name": "gateway",
                                "resources": {
                                    "limits": {"memory": "512Mi"},
                                    "requests": {"memory": "128Mi"},
                                },
                            }
                        ]
                    }
                },
            },
        },
    )
    server.call(
        "plan_deployment_change",
        {"namespace": "staging", "deployment": "api-gateway", "memory_limit": "1Gi"},
        expect={
            "preview": [{"setting": "gateway memory limit", "before": "512Mi", "after": "1Gi"}]
        },
    )
    server.apply("apply_deployment_change")
    server.check_writes(
        Write(
            "patchAppsV1NamespacedDeployment",
            arguments={
                "path.namespace": "staging",
                "path.name": "api-gateway",
                "body.metadata": {"resourceVersion": "41"},
                "body.spec": {
                    "template": {
                        "spec": {
                            "containers": [
                                {"name": "gateway", "resources": {"limits": {"memory": "1Gi"}}}
                            ]
                        }
                    }
                },
            },
        )
    )


@pytest.mark.asked("Scale billing in production to five.")
def test_scale_up(server: Rehearsal) -> None:
    server.given(
        "readAppsV1NamespacedDeployment",
        {"metadata": {"resourceVersion": "41"}, "spec": {"replicas": 3}},
    )
    server.call(
        "plan_deployment_change",
        {"namespace": "production", "deployment": "billing", "replicas": 5},
        expect={"summary": "Change billing in production: replicas from 3 to 5."},
    )
    server.apply("apply_deployment_change")
    server.check_writes(
        Write(
            "patchAppsV1NamespacedDeployment",
            arguments={
                "path.namespace": "production",
                "path.name": "billing",
                "body.metadata": {"resourceVersion": "41"},
                "body.spec": {"replicas": 5},
            },
        )
    )
