"""Start a seeded Kubernetes API server on loopback, and save its spec beside actions.yaml.

There are no nodes or controllers: objects are stored, validated and versioned, and nothing runs.
"""

import secrets
import ssl
import sys
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import httpx2
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ec

HERE = Path(__file__).resolve().parent
sys.path.append(str(HERE.parent))

from loopback import find_program, free_ports, running, save_spec, serve  # noqa: E402

PACKAGES = "kubernetes-server=1.34 etcd"
SPEC_PATH = "/openapi/v3/apis/apps/v1"

# Model-written: namespace, name, version, replicas, and each container's memory limit.
DEPLOYMENTS: list[tuple[str, str, str, int, dict[str, str | None]]] = [
    ("production", "api-gateway", "v1.0.0", 6, {"gateway": "1Gi"}),
    ("production", "billing", "v3.4.1", 3, {"billing": "2Gi", "log-shipper": "128Mi"}),
    ("staging", "api-gateway", "v1.1.0", 2, {"gateway": "512Mi"}),
    ("staging", "billing", "v3.5.0", 1, {"billing": "1Gi", "log-shipper": "128Mi"}),
    ("staging", "reports", "v0.9.0", 0, {"reports": None}),
]


def start(stack: ExitStack, folder: Path, seeded: bool) -> dict[str, str]:
    etcd, api_server = (find_program(name, PACKAGES) for name in ("etcd", "kube-apiserver"))
    store_port, peer_port, port = free_ports(3)
    store, peer = f"http://127.0.0.1:{store_port}", f"http://127.0.0.1:{peer_port}"
    stack.enter_context(
        running(
            [
                etcd,
                f"--data-dir={folder / 'etcd'}",
                f"--listen-client-urls={store}",
                f"--advertise-client-urls={store}",
                f"--listen-peer-urls={peer}",
                f"--initial-advertise-peer-urls={peer}",
                f"--initial-cluster=default={peer}",
            ],
            folder / "etcd.log",
            lambda: httpx2.get(f"{store}/health", trust_env=False).is_success,
            env={},
        )
    )

    token = secrets.token_hex(16)
    tokens, key, authority = folder / "tokens.csv", folder / "key.pem", folder / "apiserver.crt"
    tokens.write_text(f"{token},operator,operator,system:masters\n")
    key.write_bytes(
        ec.generate_private_key(ec.SECP256R1()).private_bytes(
            serialization.Encoding.PEM,
            serialization.PrivateFormat.TraditionalOpenSSL,
            serialization.NoEncryption(),
        )
    )
    origin = f"https://127.0.0.1:{port}"

    def connect() -> httpx2.Client:
        return httpx2.Client(
            base_url=origin,
            headers={"Authorization": f"Bearer {token}"},
            verify=ssl.create_default_context(cafile=authority),
            timeout=60,
            trust_env=False,
        )

    def ready() -> bool:
        with connect() as client:
            return client.get("/readyz").is_success and client.get(SPEC_PATH).is_success

    stack.enter_context(
        running(
            [
                api_server,
                f"--etcd-servers={store}",
                "--bind-address=127.0.0.1",
                "--advertise-address=127.0.0.1",
                f"--secure-port={port}",
                "--endpoint-reconciler-type=none",
                "--service-cluster-ip-range=10.0.0.0/24",
                f"--cert-dir={folder}",
                f"--token-auth-file={tokens}",
                "--authorization-mode=RBAC",
                f"--service-account-key-file={key}",
                f"--service-account-signing-key-file={key}",
                f"--service-account-issuer={origin}",
            ],
            folder / "kube-apiserver.log",
            ready,
            env={},
        )
    )
    client = stack.enter_context(connect())
    save_spec(client.get(SPEC_PATH), HERE / "apps-v1.json")
    if seeded:
        fill(client)
    return {
        "KUBERNETES_BASE_URL": origin,
        "KUBERNETES_TOKEN": token,
        "KUBERNETES_CA_FILE": str(authority),
    }


def fill(client: httpx2.Client) -> None:
    """Create the deployments, and what their controller would: a replica set and a status."""

    def send(method: str, path: str, body: object) -> Any:
        return client.request(method, path, json=body).raise_for_status().json()

    for namespace in dict.fromkeys(row[0] for row in DEPLOYMENTS):
        send("POST", "/api/v1/namespaces", {"metadata": {"name": namespace}})
    for namespace, name, version, replicas, limits in DEPLOYMENTS:
        apps = f"/apis/apps/v1/namespaces/{namespace}"
        labels = {"app.kubernetes.io/name": name}
        containers = [
            {
                "name": container,
                "image": f"registry.example.com/{container}:{version}",
                "resources": {"limits": {"memory": limit}, "requests": {"memory": "128Mi"}}
                if limit
                else {},
            }
            for container, limit in limits.items()
        ]
        spec = {
            "replicas": replicas,
            "selector": {"matchLabels": labels},
            "template": {"metadata": {"labels": labels}, "spec": {"containers": containers}},
        }
        metadata = {
            "name": name,
            "labels": labels | {"app.kubernetes.io/version": version},
            "annotations": {"deployment.kubernetes.io/revision": "1"},
        }
        deployment = send("POST", f"{apps}/deployments", {"metadata": metadata, "spec": spec})
        owner = {"apiVersion": "apps/v1", "kind": "Deployment", "name": name}
        owners = [owner | {"uid": deployment["metadata"]["uid"]}]
        owned = metadata | {"name": f"{name}-1", "ownerReferences": owners}
        send("POST", f"{apps}/replicasets", {"metadata": owned, "spec": spec})
        counts = ("replicas", "updatedReplicas", "readyReplicas", "availableReplicas")
        status = {"observedGeneration": 1} | dict.fromkeys(counts, replicas)
        send("PUT", f"{apps}/deployments/{name}/status", deployment | {"status": status})


if __name__ == "__main__":
    serve(__doc__, start)
