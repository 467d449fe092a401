"""Projects of ten actions on Stripe's and GitHub's specs."""

import json
from argparse import ArgumentParser
from pathlib import Path

from harness import ROOT

# Ten reads of each large spec, each with its path parameters.
STRIPE = {
    f"Get{noun}s{noun}": [noun.lower()]
    for noun in "Account Charge Coupon Customer Dispute Invoice Payout Price Refund Transfer".split()  # noqa: SIM905
}
REPO = ["owner", "repo"]
GITHUB = {
    "repos/get": REPO,
    "repos/get-latest-release": REPO,
    "repos/get-release": [*REPO, "release_id"],
    "issues/get": [*REPO, "issue_number"],
    "issues/get-comment": [*REPO, "comment_id"],
    "issues/get-milestone": [*REPO, "milestone_number"],
    "pulls/get": [*REPO, "pull_number"],
    "pulls/get-review": [*REPO, "pull_number", "review_id"],
    "actions/get-workflow-run": [*REPO, "run_id"],
    "orgs/get": ["org"],
}


def write_actions(path: Path, spec: Path, operations: dict[str, list[str]]) -> None:
    actions = {
        f"get_thing_{index}": {
            "kind": "detail",
            "description": f"The result of {operation}.",
            "input": {name: {"like": f"{operation}.{name}"} for name in names},
            "steps": {
                "found": {"call": operation, "with": {name: f"= input.{name}" for name in names}}
            },
            "returns": {"id": "= found.id"},
        }
        for index, (operation, names) in enumerate(operations.items())
    }
    api = {"spec": str(spec), "auth": {"bearer": "API_TOKEN"}}
    file = {"version": 1, "server": {"name": "large"}, "apis": {"api": api}, "actions": actions}
    path.write_text(json.dumps(file, indent=1))


def add_stripe_option(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--stripe",
        type=Path,
        default=ROOT.parent / "shared/specs/stripe-2023/spec3.yaml",
        help="openapi/spec3.yaml from the repository stripe/openapi",
    )
