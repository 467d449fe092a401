"""Installs the peers under .cache/, each on first use, and says how to start them."""

import shutil
import sys
from collections.abc import Callable
from pathlib import Path

from harness import HERE, ROOT, Server, run

FASTMCP = "fastmcp==4.2.12"
GENERATOR = "openapi-mcp-generator@4.0.1"
GITHUB = "@octokit/openapi@24.0.0"
CONVERTER = "swagger2openapi@7.0.8"


def installed(package: str, install: Callable[[Path], object]) -> Path:
    folder = ROOT / ".cache" / "peers" / package.replace("/", "-")
    if not (folder / "installed").exists():
        print(f"Installing {package}", file=sys.stderr)
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        install(folder)
        (folder / "installed").touch()
    return folder


def npm_install(folder: Path, *packages: str) -> None:
    if shutil.which("npm") is None:
        sys.exit("This row needs Node.js and npm.")
    quiet = ("--no-audit", "--no-fund", "--no-update-notifier", "--no-package-lock")
    run("npm", "install", "--ignore-scripts", *quiet, "--prefix", ".", *packages, cwd=folder)


def fastmcp(spec: Path, base_url: str, *arguments: str, token: str = "token") -> Server:
    def install(folder: Path) -> None:
        run(sys.executable, "-m", "venv", folder)
        run(folder / "bin/python", "-m", "pip", "install", "--disable-pip-version-check", FASTMCP)

    python = installed(FASTMCP, install) / "bin/python"
    return Server(
        [python, HERE / "fastmcp_server.py", spec, base_url, *arguments],
        {
            "TOKEN": token,
            "FASTMCP_CHECK_FOR_UPDATES": "off",
            "FASTMCP_TELEMETRY_MODE": "off",
            "FASTMCP_LOG_LEVEL": "WARNING",
        },
    )


def node_generator(base_url: str) -> Server:
    """openapi-mcp-generator's server for specs/orders.yaml."""

    def install(folder: Path) -> None:
        npm_install(folder, GENERATOR)
        generator = folder / "node_modules/.bin/openapi-mcp-generator"
        run(generator, "--input", ROOT / "specs/orders.yaml", "--output", folder / "server")
        npm_install(folder / "server")
        run("node_modules/.bin/tsc", cwd=folder / "server")

    script = installed(GENERATOR, install) / "server/build/index.js"
    return Server(["node", script], {"API_BASE_URL": base_url, "BEARER_TOKEN_TOKEN": "token"})


def github_spec() -> Path:
    folder = installed(GITHUB, lambda folder: npm_install(folder, GITHUB))
    return folder / "node_modules/@octokit/openapi/generated/api.github.com.json"


def as_openapi_3(swagger: Path, converted: Path) -> Path:
    """FastMCP does not read Swagger 2.0."""
    folder = installed(CONVERTER, lambda folder: npm_install(folder, CONVERTER))
    run(folder / "node_modules/.bin/swagger2openapi", "--patch", "--outfile", converted, swagger)
    return converted
