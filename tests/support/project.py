"""A user's folder: a spec, an actions.yaml, and the server generated from them."""

import json
from pathlib import Path
from textwrap import dedent

from .command import Run, mcpgen
from .servers import Generated

HEADER = """\
version: 1
server:
  name: demo
apis:
  shop:
    spec: openapi.yaml
"""


class Project:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def write(self, name: str, content: str | bytes | dict | list) -> Path:
        """Text is dedented, and data is written as JSON, which is YAML too."""
        if isinstance(content, dict | list):
            content = json.dumps(content, indent=1, ensure_ascii=False)
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, str):
            content = dedent(content).lstrip("\n").encode()
        path.write_bytes(content)
        return path

    def define(self, actions: str | dict, spec: str | dict | Path | None = None, api: str = ""):
        """Write the two files. Text with no `version:` gets HEADER, then `api` as the API's keys."""
        header = HEADER
        if isinstance(spec, Path):
            header = header.replace("openapi.yaml", json.dumps(str(spec)))
        elif spec is not None:
            self.write("openapi.yaml", spec)
        if isinstance(actions, str) and "\nversion:" not in f"\n{dedent(actions)}":
            keys = "".join(f"    {line}\n" for line in dedent(api).strip().splitlines())
            actions = header + keys + dedent(actions).lstrip("\n")
        self.write("actions.yaml", actions)
        return self

    def run(self, *arguments: str | Path) -> Run:
        return mcpgen(*arguments, cwd=self.folder)

    def generate(self) -> Generated:
        self.run("generate").ok()
        return Generated(self.folder / "server")
