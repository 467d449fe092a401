"""A seeded sample of each published spec's operations: drafted, compiled, typed and sent.

benchmarks/sweep.py compiles all of them. MCPGEN_SAMPLE=30 widens this sample, and
MCPGEN_DOCUMENTS names the documents to take it from.
"""

import csv
import json
import os
import random
import re
import subprocess
import sys
from datetime import UTC, datetime
from pathlib import Path
from urllib.parse import parse_qsl, unquote

import pytest
import yaml
from jsonschema_path import SchemaPath
from openapi_core import V30RequestValidator, V31RequestValidator
from openapi_core.templating.datatypes import TemplateResult
from openapi_core.testing import MockRequest

from mcpgen.draft.arguments import arguments_of, body_of
from mcpgen.scenarios.harness.matching import as_json, settled
from mcpgen.scenarios.samples import sample_argument
from mcpgen.spec import load_spec
from mcpgen.spec.parsing import SpecFile, parse
from support.api import Reply, StandIn
from support.needs import ROOT, SHARED, needs
from support.project import Project

needs(SHARED / "specs")
SAMPLE = int(os.environ.get("MCPGEN_SAMPLE", "3"))
with (SHARED / "specs" / "SOURCES.tsv").open(encoding="utf-8") as sources:
    DOCUMENTS = {row["name"]: row for row in csv.DictReader(sources, delimiter="\t")}
VALIDATORS = {"3.0": V30RequestValidator, "3.1": V31RequestValidator}


def drafted(folder, name):
    """A thin server, and the operation behind each of its actions."""
    path = SHARED / "specs" / DOCUMENTS[name]["entry file"]
    spec = load_spec(path)
    assert len(spec.index) == int(DOCUMENTS[name]["operation count"])
    sample = random.Random(name).sample(spec.index, min(SAMPLE, len(spec.index)))
    project = Project(folder / name)
    project.folder.mkdir()
    project.run("init", path, "--thin", *(f"--op={info.id}" for info in sample)).ok()
    written = yaml.safe_load((project.folder / "actions.yaml").read_text(encoding="utf-8"))
    for keys in written["apis"].values():
        keys["auth"] = "none"  # A token URL would be the real one.
    project.write("actions.yaml", written)
    calls = {
        action: next(iter((keys.get("writes") or keys["steps"]).values()))
        for action, keys in written["actions"].items()
    }
    assert len(calls) == len(sample)
    return path, project.generate(), [(a, spec.operation(c["call"]), c) for a, c in calls.items()]


def sample_of(schema):
    """What is required, with the tags that tell variants apart."""
    if schema.kind == "array" and schema.items.kind == "object":
        return [sample_of(schema.items)]
    if schema.kind != "object":
        return sample_argument(schema.json_schema())
    chosen = next(v for v in schema.variants or [schema] if v.kind == "object")
    return {
        name: sample_of(field)
        for name, field in chosen.properties.items()
        if not field.read_only and (name in chosen.required or (schema.variants and field.enum))
    }


def arguments_for(operation, call):
    """The body's required fields, and every parameter that is not an object."""
    body = sample_of(body_of(operation)) if operation.body else {}
    given = call.get("with", {}) | ({"": call["body"]} if "body" in call else {})
    arguments = {}
    for a in arguments_of(operation):
        name = given.get(a.key, "").removeprefix("= input.")
        if name and a.location == "body" and (not a.key or a.name in body):
            arguments[name] = body[a.name] if a.key else body
        elif name and (a.required or (a.location != "body" and a.schema.kind != "object")):
            arguments[name] = sample_of(a.schema)
    return json.loads(as_json(settled(arguments, datetime.now(UTC))))


def sent_requests(server, actions, api):
    variables = re.findall(r"^(\w+)=$", (server.folder / ".env.example").read_text(), re.MULTILINE)
    server.env = dict.fromkeys(variables, "AC" + "1" * 32) | server.env
    server.against(api, server.package.name.removesuffix("_tools"))
    with server.connect(approve=True) as session:
        tools = session.tools()
        for action, operation, call in actions:
            api.requests.clear()
            tool = action if action in tools else f"plan_{action}"
            result = session.result(tool, **arguments_for(operation, call)).structured_content
            if "plan_id" in result:
                result = session.result(f"apply_{action}", plan_id=result["plan_id"])
            assert [r.method for r in api.requests] == [operation.method], (operation.id, result)
            yield operation, api.requests[0]


def faults_in(request, operation, document):
    """openapi-core is told the operation, since several may share a path, and skips credentials."""
    route = operation.written_path
    pieces = re.split(r"\{(.*?)\}", operation.path)
    found = re.search("([^/]+)".join(map(re.escape, pieces[::2])) + "$", request.path)
    assert found, f"{operation.id} went to {request.path}"
    item = document / "paths" / route
    match = TemplateResult(
        route, dict(zip(pieces[1::2], map(unquote, found.groups()), strict=True))
    )

    class Validator(VALIDATORS[(document / "openapi").read_value()[:3]]):
        def _find_path(self, request):
            return item, item / request.method, None, match, None

        def _get_security(self, parameters, operation):
            return {}

    sent = MockRequest(
        "http://api",
        request.method,
        request.path,
        args=parse_qsl(request.target.partition("?")[2], keep_blank_values=True),
        headers=dict(request.headers),
        data=request.body,
        content_type=request.headers["Content-Type"] or "",
    )
    if request.headers["Content-Type"] == "application/octet-stream":
        assert request.body == b"sample"
        Validator._get_body = lambda *_: None  # It wants text, even for bytes.
    # It cannot read a deepObject that is a list or a union, even an absent one.
    faults = Validator(document).iter_errors(sent)
    return [
        f"{operation.id}: {fault}: {fault.__cause__}"[:400]
        for fault in faults
        if "('deepObject'" not in str(fault.__cause__)
    ]


def type_faults(servers, folder):
    """One run, against the runtime's source in place of twenty copies of it."""
    for server in servers:
        for module in server.package.rglob("*.py"):
            if "_runtime" not in module.parts:
                name = server.folder.parent.name.replace("-", "_").replace(".", "_")
                copy = folder / name / module.relative_to(server.package)
                copy.parent.mkdir(parents=True, exist_ok=True)
                text = module.read_text(encoding="utf-8")
                copy.write_text(re.sub(r"from \.+_runtime", "from mcpgen.runtime", text), "utf-8")
    command = [sys.executable, "-m", "mypy", "--follow-imports=silent", str(folder)]
    run = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    return run.stdout + run.stderr if run.returncode else ""


def test_a_sample_of_each_document(tmp_path, subtests):
    servers = []
    for name in os.environ.get("MCPGEN_DOCUMENTS", "").split() or DOCUMENTS:
        row = DOCUMENTS[name]
        with subtests.test(name), StandIn() as api:
            api.on("*", Reply(204))
            path, server, actions = drafted(tmp_path, name)
            servers.append(server)
            requests = list(sent_requests(server, actions, api))
            if row["spec version"][:3] in VALIDATORS:
                data = parse(SpecFile(path, path.read_bytes()))
                document = SchemaPath.from_dict(
                    json.loads(json.dumps(data, default=float)), base_uri=path.as_uri()
                )
                faults = [f for o, r in requests for f in faults_in(r, o, document)]
                assert not faults, "\n".join(faults)
    assert type_faults(servers, tmp_path / "typed") == ""


@pytest.mark.parametrize("name", ["docker", "twilio"])
def test_a_starter_set_passes_its_generated_tests(project, name):
    """`benchmarks/sweep.py --starters` does this for every document."""
    project.run("init", SHARED / "specs" / DOCUMENTS[name]["entry file"]).ok()
    command = [sys.executable, "-m", "pytest", "-q"]
    run = subprocess.run(command, cwd=project.generate().folder, capture_output=True, text=True)
    assert run.returncode == 0, run.stdout


def test_ten_stripe_actions_need_little_memory_and_leave_the_spec_behind(project):
    things = ("Charges", "Customers", "Invoices", "Payouts", "Refunds")
    operations = [f"--op={verb}{thing}" for thing in things for verb in ("Get", "Post")]
    project.run("init", SHARED / "specs" / DOCUMENTS["stripe-2023"]["entry file"], *operations).ok()
    # VmHWM, since a child's ru_maxrss starts from its parent's.
    peak = "print(Path('/proc/self/status').read_text().split('VmHWM:')[1].split()[0])"
    script = f"from pathlib import Path\nfrom mcpgen.cli import main\ntry: main(['generate'])\nfinally: {peak}"
    needs(Path("/proc/self/status"))
    run = subprocess.run(
        [sys.executable, "-c", script], cwd=project.folder, capture_output=True, check=True
    )
    assert int(run.stdout.split()[-1]) < 300_000
    own = [p for p in (project.folder / "server" / "src").rglob("*.*") if "_runtime" not in p.parts]
    assert sum(path.stat().st_size for path in own) < 100_000
