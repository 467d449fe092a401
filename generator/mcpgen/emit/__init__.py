"""From the IR to the text of a project's files."""

from __future__ import annotations

from .. import ir


def generate(program: ir.Program) -> dict[str, str]:
    """Each file's text, by its path in the project."""
    from .modules import Modules
    from .project import project_files
    from .runtime import copy_runtime
    from .suite import test_files
    from .tidy import tidying

    package = f"src/{program.package}"
    modules = Modules(program)
    files = {f"{package}/{path}": text for path, text in modules.all()}
    files |= test_files(program)
    code = {path: text for path, text in files.items() if path.endswith(".py")}
    with tidying(code, program.package) as ruff:
        with ruff.mending_imports():
            runtime = copy_runtime(modules.runtime)
        with ruff.formatting():
            files |= project_files(program, runtime)
        files |= ruff.files()
    files |= {f"{package}/_runtime/{path}": text for path, text in runtime.files.items()}
    return dict(sorted(files.items()))
