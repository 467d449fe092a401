"""A repository on the real Gitea, reached without the generated server."""

import secrets
from base64 import b64encode

import httpx2
from gitea.seed import wait_for

from .real_servers import example_server


class Repo:
    def __init__(self, gitea, name=None):
        self.variables = gitea | {"GITEA_REPO": name or gitea["GITEA_REPO"]}
        self.path = f"/repos/{gitea['GITEA_OWNER']}/{self.variables['GITEA_REPO']}"
        self.client = httpx2.Client(
            base_url=gitea["GITEA_BASE_URL"],
            headers={"Authorization": f"token {gitea['GITEA_TOKEN']}"},
            timeout=60,
            trust_env=False,
        )

    @classmethod
    def create(cls, gitea, **options):
        name = f"scratch-{secrets.token_hex(4)}"
        repo = cls(gitea, name)
        created = repo.client.post(
            f"/orgs/{gitea['GITEA_OWNER']}/repos", json={"name": name} | options
        )
        created.raise_for_status()
        for user in ("omar", "ines"):
            repo.send("PUT", f"/collaborators/{user}", permission="write")
        return repo

    def request(self, method, path, user="maya", /, **body):
        headers = {"Sudo": user}
        return self.client.request(method, self.path + path, json=body or None, headers=headers)

    def send(self, method, path, user="maya", /, **body):
        reply = self.request(method, path, user, **body).raise_for_status()
        return reply.json() if reply.content else None

    def get(self, path):
        return self.send("GET", path)

    def connect(self, **variables):
        return example_server("gitea", self.variables | variables).connect(approve=True)

    def outsider(self):
        """The login and token of a new user, who has no rights here."""
        name, password = f"user-{secrets.token_hex(4)}", secrets.token_hex(16)
        account = {"username": name, "email": f"{name}@example.com", "password": password}
        self.client.post("/admin/users", json=account | {"must_change_password": False})
        token = self.client.post(
            f"/users/{name}/tokens", auth=(name, password), json={"name": "test", "scopes": ["all"]}
        )
        return name, token.raise_for_status().json()["sha1"]

    def issue(self, user="maya", /, **fields):
        return self.send("POST", "/issues", user, title="Something broke", **fields)["number"]

    def commit(self, **branch):
        """Add a file, and give the commit a passing check."""
        name = secrets.token_hex(4)
        content = b64encode(name.encode()).decode()
        sha = self.send("POST", f"/contents/{name}", content=content, **branch)["commit"]["sha"]
        self.send("POST", f"/statuses/{sha}", context="test", state="success")
        return sha

    def pull(self, base="main"):
        branch = f"change/{secrets.token_hex(4)}"
        self.commit(branch=base, new_branch=branch)
        number = self.send("POST", "/pulls", "omar", title="A change", base=base, head=branch)[
            "number"
        ]
        self.settle(number)
        return number

    def settle(self, number):
        wait_for(lambda: self.get(f"/pulls/{number}")["mergeable"])
