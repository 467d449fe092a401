"""Runs the mcpgen command line in this process."""

import json
import re
from contextlib import chdir, redirect_stderr, redirect_stdout
from dataclasses import dataclass
from io import StringIO
from pathlib import Path

from mcpgen.cli import main


@dataclass(frozen=True)
class Run:
    code: int
    out: str
    err: str

    @property
    def ids(self) -> list[str]:
        """The ids of the diagnostics that were printed as text, errors first."""
        return re.findall(r"^(?:error|warning)\[([\w-]+)\]", self.err, re.MULTILINE)

    @property
    def errors(self) -> list[str]:
        return re.findall(r"^error\[([\w-]+)\]", self.err, re.MULTILINE)

    @property
    def json(self):
        return json.loads(self.out)

    def ok(self) -> "Run":
        assert self.code == 0, self.out + self.err
        return self


def mcpgen(*arguments: str | Path, cwd: Path = Path()) -> Run:
    out, err, code = StringIO(), StringIO(), 0
    with chdir(cwd), redirect_stdout(out), redirect_stderr(err):
        try:
            main([str(argument) for argument in arguments])
        except SystemExit as exit:
            code = exit.code
    return Run(code, out.getvalue(), err.getvalue())
