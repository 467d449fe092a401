"""Start a seeded Gitea on loopback, and save its spec beside actions.yaml."""

import os
import pwd
import secrets
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import httpx2

HERE = Path(__file__).resolve().parent
sys.path.append(str(HERE.parent))

import seed  # noqa: E402
from loopback import find_program, free_ports, running, save_spec, serve  # noqa: E402

CONFIG = """\
RUN_USER = {user}
WORK_PATH = {folder}
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = {port}
ROOT_URL = http://127.0.0.1:{port}/
OFFLINE_MODE = true
DISABLE_SSH = true
[database]
DB_TYPE = sqlite3
PATH = {folder}/gitea.db
SQLITE_JOURNAL_MODE = WAL
SQLITE_TIMEOUT = 30000
[security]
INSTALL_LOCK = true
DISABLE_WEBHOOKS = true
[service]
DISABLE_REGISTRATION = true
[indexer]
ISSUE_INDEXER_TYPE = db
[picture]
DISABLE_GRAVATAR = true
ENABLE_FEDERATED_AVATAR = false
[cron.update_checker]
ENABLED = false
[federation]
ENABLED = false
[mailer]
ENABLED = false
[actions]
ENABLED = false
[oauth2]
ENABLED = false
[log]
LEVEL = Warn
"""


def start(stack: ExitStack, folder: Path, seeded: bool) -> dict[str, str]:
    program = find_program("gitea", "gitea=1.25")
    [port] = free_ports(1)
    # Gitea refuses to run as root.
    as_root = os.geteuid() == 0
    user = pwd.getpwnam("nobody") if as_root else pwd.getpwuid(os.geteuid())
    options: dict[str, Any] = {
        "cwd": folder,
        "env": {
            "HOME": str(folder),
            "USER": user.pw_name,
            "PATH": os.pathsep.join([str(Path(program).parent), os.defpath]),
        },
    }
    config = folder / "app.ini"
    config.write_text(CONFIG.format(user=user.pw_name, folder=folder, port=port))
    if as_root:
        options |= {"user": user.pw_uid, "group": user.pw_gid, "extra_groups": []}
        for path in (folder, config):
            os.chown(path, user.pw_uid, user.pw_gid)

    gitea = [program, "--config", str(config)]
    origin = f"http://127.0.0.1:{port}"
    client = stack.enter_context(httpx2.Client(base_url=origin, timeout=60, trust_env=False))
    stack.enter_context(
        running(
            [*gitea, "web"],
            folder / "gitea.log",
            lambda: client.get("/api/healthz").is_success,
            **options,
        )
    )
    save_spec(client.get("/swagger.v1.json"), HERE / "swagger.v1.json")
    if not seeded:
        return {}

    name, password = seed.MAINTAINER, secrets.token_hex(16)
    account = ["--username", name, "--email", f"{name}@example.com", f"--password={password}"]
    subprocess.run(
        [*gitea, "admin", "user", "create", "--admin", "--must-change-password=false", *account],
        check=True,
        stdout=subprocess.DEVNULL,
        **options,
    )
    created = client.post(
        f"/api/v1/users/{name}/tokens",
        auth=(name, password),
        json={"name": "example", "scopes": ["all"]},
    )
    token = created.raise_for_status().json()["sha1"]
    client.headers["Authorization"] = f"token {token}"
    seed.fill(client, folder)
    return {
        "GITEA_BASE_URL": f"{origin}/api/v1",
        "GITEA_TOKEN": token,
        "GITEA_OWNER": seed.OWNER,
        "GITEA_REPO": seed.REPO,
    }


if __name__ == "__main__":
    serve(__doc__, start)
