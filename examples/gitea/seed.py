"""A model-written project for Gitea to hold: 80 issues and 7 open pull requests."""

import os
import secrets
import sqlite3
import subprocess
import time
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import httpx2

OWNER, REPO = "acme", "api-gateway"
MAINTAINER = "maya"
COLLABORATORS = ("omar", "ines")
REPORTER = "ravi"
LABELS = ("bug", "enhancement", "docs", "question", "duplicate")
MILESTONES = ("v1.1", "v1.2", "v2.0")
DAY = 86400

RELEASED = {"v1.0.0": "Route requests by path prefix", "v1.1.0": "Add per-client rate limits"}
UNRELEASED = ("Reuse upstream connections", "Log the request id", "Raise the default timeout")


@dataclass(frozen=True)
class Issue:
    title: str
    labels: tuple[str, ...] = ()
    assignees: tuple[str, ...] = ()
    milestone: str | None = None
    closed: bool = False
    quiet_days: int = 0
    comments: tuple[tuple[str, str], ...] = ()


@dataclass(frozen=True)
class Pull:
    title: str
    path: str
    checks: tuple[tuple[str, str], ...] = (("build", "success"), ("test", "success"))
    reviews: tuple[tuple[str, str, str], ...] = (("ines", "APPROVED", "Looks right."),)
    milestone: str | None = None
    asks: tuple[str, ...] = ()
    mergeable: bool = True


def routine_issue(number: int) -> Issue:
    areas = ("Rate limiter", "Health check", "TLS reload", "Access log", "Router", "Cache", "CORS")
    faults = (
        "ignores its timeout",
        "needs a metric",
        "is missing from the manual",
        "fails on IPv6 addresses",
        "should be set per route",
        "has an unclear error message",
        "leaks memory under load",
        "cannot be switched off",
        "needs an example",
        "breaks after a reload",
        "is slow with many routes",
        "has surprising defaults",
        "drops trailing headers",
    )
    unsorted = number % 13 == 0
    return Issue(
        f"{areas[number % 7]} {faults[number % 13]}",
        labels=() if unsorted else (LABELS[number % 4],),
        assignees=(COLLABORATORS[number % 2],) if number % 3 == 0 else (),
        milestone="v2.0" if number % 11 == 0 else None,
        closed=number % 6 == 1,
        quiet_days=90 if number % 10 == 4 else number % 30,
    )


ISSUES = {number: routine_issue(number) for number in (*range(1, 14), *range(21, 88))} | {
    10: Issue("Retries double the request body"),
    12: Issue(
        "Uploads hang above 2 GB",
        ("bug",),
        (MAINTAINER,),
        "v1.2",
        comments=(
            ("omar", "Reproduced with a 2.1 GB file. It stops at exactly 2147483647 bytes."),
            (REPORTER, "It also happens without TLS."),
            (MAINTAINER, "The offset is a 32-bit integer. Pull request 14 should fix it."),
        ),
    ),
    22: Issue("Support weighted routes", ("enhancement",), milestone="v1.2"),
    26: Issue("Reload the config without a restart", ("enhancement",), ("omar",), "v1.2"),
    29: Issue("Document the admin API", ("docs",), (MAINTAINER,), "v1.2"),
    31: Issue("Large upload never finishes"),
    45: Issue(
        "It does not start",
        ("question",),
        quiet_days=75,
        comments=((MAINTAINER, "Which version is this, and what does the log say?"),),
    ),
}

PULLS = {
    14: Pull("Use 64-bit upload offsets", "upload.go", milestone="v1.2"),
    15: Pull(
        "Add a readiness endpoint",
        "ready.go",
        reviews=(
            ("ines", "REQUEST_CHANGES", "This needs a test."),
            ("ines", "APPROVED", "Thanks for the test."),
        ),
    ),
    16: Pull(
        "Retry idempotent requests",
        "retry.go",
        reviews=(
            ("ines", "REQUEST_CHANGES", "Cap the number of retries."),
            ("ines", "COMMENT", "The rest reads well."),
        ),
        milestone="v1.2",
    ),
    17: Pull(
        "Compress replies",
        "compress.go",
        checks=(("build", "success"), ("test", "failure")),
        asks=(MAINTAINER,),
    ),
    18: Pull(
        "WIP: Add HTTP/3", "quic.go", checks=(("build", "pending"),), reviews=(), mergeable=False
    ),
    # The last commit on main changes this file too.
    19: Pull("Lower the default timeout", "gateway.go", mergeable=False),
    # More checks than fit a page. The one that failed is the oldest, so it is on the second.
    20: Pull(
        "Test on every platform",
        "matrix.yaml",
        checks=(("windows", "failure"), *((f"linux-{n}", "success") for n in range(52))),
    ),
}


def fill(client: httpx2.Client, folder: Path) -> None:
    def send(method: str, path: str, body: object, user: str = MAINTAINER) -> Any:
        reply = client.request(method, f"/api/v1{path}", json=body, headers={"Sudo": user})
        return reply.raise_for_status().json() if reply.content else reply.raise_for_status()

    repo = f"/repos/{OWNER}/{REPO}"
    for name in (*COLLABORATORS, REPORTER):
        account = {"username": name, "email": f"{name}@example.com", "must_change_password": False}
        send("POST", "/admin/users", account | {"password": secrets.token_hex(16)})
    send("POST", "/orgs", {"username": OWNER})
    send("POST", f"/orgs/{OWNER}/repos", {"name": REPO, "default_branch": "main"})
    for name in COLLABORATORS:
        send("PUT", f"{repo}/collaborators/{name}", {"permission": "write"})
    labels = {
        name: send("POST", f"{repo}/labels", {"name": name, "color": "#888888"})["id"]
        for name in LABELS
    }
    milestones: dict[str | None, int] = {
        title: send("POST", f"{repo}/milestones", {"title": title})["id"] for title in MILESTONES
    }
    push_history(client, folder / "history.git")

    for number in sorted(ISSUES.keys() | PULLS.keys()):
        if issue := ISSUES.get(number):
            fields = {
                "title": issue.title,
                "body": f"{issue.title}.\n\nSeen on v1.1.0 with the default settings.",
                "labels": [labels[name] for name in issue.labels],
                "assignees": issue.assignees,
                "milestone": milestones.get(issue.milestone),
                "closed": issue.closed,
            }
            send("POST", f"{repo}/issues", fields)
            for user, text in issue.comments:
                send("POST", f"{repo}/issues/{number}/comments", {"body": text}, user)
            continue
        pull = PULLS[number]
        fields = {
            "title": pull.title,
            "body": f"Changes {pull.path}.",
            "base": "main",
            "head": f"change-{number}",
            "milestone": milestones.get(pull.milestone),
            "reviewers": pull.asks,
        }
        head = send("POST", f"{repo}/pulls", fields, "omar")["head"]["sha"]
        for context, state in pull.checks:
            send("POST", f"{repo}/statuses/{head}", {"context": context, "state": state})
        for user, event, text in pull.reviews:
            remark = {"path": pull.path, "new_position": 1, "body": "This line is the one."}
            remarks = [remark] if event == "REQUEST_CHANGES" else []
            review = {"event": event, "body": text, "commit_id": head, "comments": remarks}
            send("POST", f"{repo}/pulls/{number}/reviews", review, user)
    for tag in RELEASED:
        send("POST", f"{repo}/releases", {"tag_name": tag, "name": tag})
    send("POST", f"{repo}/branch_protections", {"rule_name": "main", "required_approvals": 1})

    expected = {number: pull.mergeable for number, pull in PULLS.items()}
    wait_for(
        lambda: (
            {p["number"]: p["mergeable"] for p in send("GET", f"{repo}/pulls", None)} == expected
        )
    )

    # The API cannot backdate an issue.
    with closing(sqlite3.connect(folder / "gitea.db", timeout=30)) as database, database:
        database.executemany(
            'UPDATE issue SET updated_unix = updated_unix - ?1, created_unix = created_unix - ?1 WHERE "index" = ?2',
            [(issue.quiet_days * DAY, number) for number, issue in ISSUES.items()],
        )


def push_history(client: httpx2.Client, clone: Path) -> None:
    """Make every commit at once; through the API each would take a second."""
    titles = [*RELEASED.values(), *UNRELEASED]
    start = int(time.time()) - len(titles) * DAY

    def commit(branch: str, day: int, title: str, path: str, origin: str = "") -> str:
        return (
            f"commit refs/heads/{branch}\n"
            + ("" if origin else f"mark :{day}\n")
            + f"committer omar <omar@example.com> {start + day * DAY} +0000\n"
            f"data <<END\n{title}\nEND\n{origin}"
            f"M 100644 inline {path}\ndata <<END\n// {title}\nEND\n"
        )

    last = len(titles)
    stream = [commit("main", day, title, "gateway.go") for day, title in enumerate(titles, 1)]
    stream += [f"reset refs/tags/{tag}\nfrom :{day}\n" for day, tag in enumerate(RELEASED, 1)]
    stream += [
        commit(f"change-{number}", last, pull.title, pull.path, f"from :{last - 1}\n")
        for number, pull in PULLS.items()
    ]
    environment = {
        "PATH": os.environ["PATH"],
        "GIT_DIR": str(clone),
        "GIT_CONFIG_COUNT": "1",
        "GIT_CONFIG_KEY_0": "http.extraHeader",
        "GIT_CONFIG_VALUE_0": f"Authorization: {client.headers['Authorization']}",
    }

    def git(*arguments: str, text: str = "") -> None:
        subprocess.run(
            ["git", *arguments],
            input=text.encode(),
            env=environment,
            check=True,
            capture_output=True,
        )

    git("init", "--bare")
    git("fast-import", text="".join(stream))
    git("push", "--mirror", str(client.base_url.join(f"/{OWNER}/{REPO}.git")))
    wait_for(lambda: not client.get(f"/api/v1/repos/{OWNER}/{REPO}").json()["empty"])


def wait_for(done: Callable[[], object]) -> None:
    """Gitea takes in pushes and looks for conflicts in the background."""
    deadline = time.monotonic() + 120
    while not done():
        if time.monotonic() > deadline:
            raise TimeoutError("Gitea did not finish its background work")
        time.sleep(0.3)
