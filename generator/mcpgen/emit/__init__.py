"""From the IR to the text of a project's files."""

from __future__ import annotations

from .. import ir


def generate(program: ir.Program) -> dict[str, str]:
    """Each file's text, by its path in the project."""
    from .modules import Modules
    from .project import project_files
    from .runtime import runtime_files
    from .suite import test_files
    from .tidy import tidy

    package = f"src/{program.package}"
    files = {f"{package}/{path}": text for path, text in Modules(program).all()}
    files |= test_files(program)
    code = {path: text for path, text in files.items() if path.endswith(".py")}
    files |= tidy(code, [program.package])
    runtime, modules = runtime_files(
        text for path, text in files.items() if path.startswith(package)
    )
    files |= {f"{package}/_runtime/{path}": text for path, text in runtime.items()}
    return dict(sorted((files | project_files(program, modules)).items()))
