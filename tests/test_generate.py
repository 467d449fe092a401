"""`mcpgen generate` keeps a folder current, and never loses work or leaves it half done."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from mcpgen.output import MANIFEST
from support.command import mcpgen
from support.needs import ROOT, needs
from support.project import HEADER, Project

SPEC = ROOT / "docs/diagnostics/openapi.yaml"
TOOLS = "server/src/demo/tools"


def actions(*names):
    action = "    kind: detail\n    description: The caller.\n    returns: {id: = caller.id}\n"
    return "actions:\n" + "".join(f"  {name}:\n{action}" for name in names)


def contents(folder):
    return {
        path.relative_to(folder).as_posix(): path.is_file() and path.read_bytes()
        for path in folder.rglob("*")
    }


@pytest.fixture(scope="module")
def first_run(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("first")).define(actions("get_one", "get_two"), SPEC)
    project.generate()
    return contents(project.folder)


@pytest.fixture
def generated(project, first_run):
    for name, content in first_run.items():
        if content is not False:
            project.write(name, content)
    return project


def test_check_writes_nothing_and_generate_removes_what_is_stale(generated):
    generated.write("server/.env", "MINE=1")
    generated.define(actions("get_one", "get_three"), SPEC)
    before = contents(generated.folder)

    stale = generated.run("generate", "--check")
    assert stale.code == 1
    assert "would remove src/demo/tools/get_two.py" in stale.out
    assert "would create src/demo/tools/get_three.py" in stale.out
    assert contents(generated.folder) == before

    generated.run("generate").ok()
    generated.run("generate", "--out", "fresh").ok()
    fresh = contents(generated.folder / "fresh")
    assert contents(generated.folder / "server") == fresh | {".env": b"MINE=1"}


def test_edits_stop_the_whole_run_until_it_is_forced(generated):
    generated.write(f"{TOOLS}/get_one.py", "# edited")
    stale = generated.write(f"{TOOLS}/get_two.py", "# edited, and no longer generated")
    generated.define(actions("get_one", "get_three"), SPEC)
    before = contents(generated.folder)

    assert generated.run("generate").errors == ["edited-file", "edited-file"]
    assert contents(generated.folder) == before

    generated.run("generate", "--force").ok()
    assert not stale.exists()
    generated.run("generate", "--check").ok()


def test_a_checkout_with_crlf_is_current_and_unedited(generated):
    for name, content in contents(generated.folder).items():
        if content:
            generated.write(name, content.replace(b"\n", b"\r\n"))
    generated.run("generate", "--check").ok()
    generated.define(actions("get_one"), SPEC).run("generate").ok()


def test_a_run_that_fails_while_writing_changes_nothing(generated, monkeypatch):
    renamed = HEADER.replace("demo", "other").replace("openapi.yaml", json.dumps(str(SPEC)))
    generated.define(renamed + actions("get_one"))
    before = contents(generated.folder)
    replace = Path.replace

    def fail_on_the_last_file(source, target):
        if source.name.startswith("new-") and target.name == MANIFEST:
            raise OSError(28, "No space left on device")
        return replace(source, target)

    monkeypatch.setattr(Path, "replace", fail_on_the_last_file)
    assert generated.run("generate").errors == ["unwritable-output"]
    assert contents(generated.folder) == before


@pytest.mark.parametrize("path", ["../mine/notes", "{folder}/mine/notes", "link/notes"])
def test_a_manifest_cannot_reach_outside_the_output(generated, path):
    notes = generated.write("mine/notes", "keep me")
    (generated.folder / "server/link").symlink_to(notes.parent)
    manifest = json.loads((generated.folder / "server" / MANIFEST).read_text())
    manifest["files"][path.format(folder=generated.folder)] = "0"
    generated.write(f"server/{MANIFEST}", manifest)

    assert generated.run("generate").code == 1
    generated.run("generate", "--force")
    assert notes.read_text() == "keep me"


def test_hooks_are_written_once(project):
    hook = "    steps: {n: {python: count, type: integer}}\n"
    project.define(actions("hooks") + hook, SPEC).generate()
    hooks = project.write("server/src/demo/hooks.py", "def count() -> int:\n    return 7\n")
    project.define(actions("get_one"), SPEC).run("generate", "--force").ok()
    assert "return 7" in hooks.read_text()
    assert not (project.folder / TOOLS / "hooks.py").exists()


@pytest.mark.parametrize(
    "arguments", [["generat"], ["generate", "--chek"], ["check", "--format", "xml"]]
)
def test_a_wrong_call_exits_2(arguments):
    assert mcpgen(*arguments).code == 2


def test_help_imports_no_command():
    command = [sys.executable, "-X", "importtime", "-m", "mcpgen", "--help"]
    run = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in run.stderr.splitlines()}
    assert "generate" in run.stdout
    assert imported & {"typer", "yaml", "jinja2", "mcp", "pydantic", "rich"} == {"typer"}


def test_errors_come_as_json_with_their_places(project):
    project.define(actions("get_one") + "    titel: One\n", SPEC)
    run = project.run("check", "--format", "json")
    assert run.code == 1
    assert run.json["diagnostics"] == [
        {
            "id": "unknown-key",
            "severity": "error",
            "message": "`get_one` has no key `titel`",
            "fix": "did you mean `title`?",
            "notes": [],
            "file": "actions.yaml",
            "line": 12,
            "column": 5,
            "end_line": 12,
            "end_column": 10,
        }
    ]


def test_text_from_a_file_cannot_drive_the_terminal(project):
    project.define(actions("get_one") + '    "a\\e]0;b\\nerror[forged]": 1\n', SPEC)
    run = project.run("check")
    assert run.ids == ["unknown-key"]
    assert "\x1b" not in run.err


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_copy_generates_the_same_bytes(tmp_path, source):
    needs("git", ROOT / ".git")

    def run(*command, **options):
        subprocess.run(command, check=True, cwd=tmp_path, **options)

    pip = [sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check"]
    offline = ["--no-deps", "--no-build-isolation", "--no-index"]
    if source == "wheel":
        run(*pip, "wheel", *offline, ROOT)
        (requirement,) = tmp_path.glob("*.whl")
    else:
        # A repository of the working tree, so that uncommitted changes are tested too.
        git = ["git", f"--git-dir={tmp_path / 'repository'}", "-C", ROOT]
        author = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
        run("git", "init", "--quiet", "--bare", "repository")
        run(*git, "--work-tree=.", "add", "pyproject.toml", "README.md", "generator", "templates")
        run(*git, "--work-tree=.", *author, "commit", "--quiet", "--no-gpg-sign", "--message=Test")
        requirement = f"git+{(tmp_path / 'repository').as_uri()}"
    run(*pip, "install", *offline, "--no-compile", "--target", "installed", requirement)

    script = (
        "import sys; sys.path.insert(0, 'installed'); import mcpgen.cli as cli;"
        "assert 'installed' in cli.__file__; cli.main()"
    )
    example = ROOT / "examples/order-support"
    run(sys.executable, "-c", script, "generate", example, "--out", "theirs")
    mcpgen("generate", example, "--out", tmp_path / "ours").ok()
    assert contents(tmp_path / "theirs") == contents(tmp_path / "ours")
