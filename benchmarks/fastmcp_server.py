"""The peer: `FastMCP.from_openapi`. It runs in its own environment, started by peers.py."""

import argparse
import json
import os
from pathlib import Path

import httpx2
from fastmcp import FastMCP  # type: ignore[import-not-found]

parser = argparse.ArgumentParser()
parser.add_argument("spec", type=Path)
parser.add_argument("base_url")
parser.add_argument("operations", nargs="*", help="default: all")
parser.add_argument("--port", type=int)
options = parser.parse_args()

if options.spec.suffix == ".json":
    spec = json.loads(options.spec.read_bytes())
else:
    import yaml

    spec = yaml.load(options.spec.read_bytes(), yaml.CSafeLoader)

# Unlike route maps, this spares FastMCP the work of parsing the other operations.
if options.operations:
    paths = {
        path: {
            key: value
            for key, value in item.items()
            if key == "parameters"
            or (isinstance(value, dict) and value.get("operationId") in options.operations)
        }
        for path, item in spec["paths"].items()
    }
    spec["paths"] = {path: item for path, item in paths.items() if item.keys() - {"parameters"}}

headers = {"Authorization": f"Bearer {os.environ['TOKEN']}"}
client = httpx2.AsyncClient(base_url=options.base_url, headers=headers, timeout=30)
server = FastMCP.from_openapi(spec, client=client)
if options.port:
    quiet = {"access_log": False}
    server.run("http", show_banner=False, host="127.0.0.1", port=options.port, uvicorn_config=quiet)
else:
    server.run(show_banner=False)
