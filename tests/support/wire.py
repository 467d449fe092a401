"""Small specs and actions as data, for tests of what goes over the wire."""

import sys
from contextlib import contextmanager

from .api import StandIn
from .project import Project

TEXT = {"type": "string"}
INTEGER = {"type": "integer"}


def listing(items):
    return {"type": "array", "items": items}


def record(**properties):
    return {"type": "object", "properties": properties}


def parameter(name, where="query", schema=TEXT, **keys):
    return {"name": name, "in": where, "required": where == "path", "schema": schema, **keys}


def content(schema, media_type="application/json", **keys):
    return {"content": {media_type: {"schema": schema, **keys}}}


def operation(name, route, *parameters, reply=None, body=None, **keys):
    """`reply` and `body` come from `content`."""
    responses = {"200": {"description": "ok", **reply}} if reply else {"204": {"description": "ok"}}
    declared = {"operationId": name, "parameters": list(parameters), "responses": responses, **keys}
    return route, declared | ({"requestBody": body} if body else {})


def document(*operations, server="http://127.0.0.1:9"):
    paths = {}
    for route, declared in operations:
        method, path = route.split()
        paths.setdefault(path, {})[method.lower()] = declared
    info = {"title": "Model-written", "version": "1"}
    return {"openapi": "3.1.0", "info": info, "servers": [{"url": server}], "paths": paths}


def detail(call, arguments=None, input=None, returns="= reply", **step):
    """An action that makes one call, and gives its reply."""
    steps = {"reply": {"call": call, **({"with": arguments} if arguments else {}), **step}}
    action = {"kind": "detail", "description": f"Calls {call}.", "steps": steps, "returns": returns}
    return action | ({"input": input} if input else {})


def generate(folder, spec, actions, **api):
    apis = {"shop": {"spec": "openapi.yaml", **api}}
    whole = {"version": 1, "server": {"name": "demo"}, "apis": apis, "actions": actions}
    return Project(folder).define(whole, spec).generate()


def runtime(module):
    """A runtime module of the server that was connected last in this process."""
    return [m for name, m in sys.modules.items() if name.endswith(f"._runtime.{module}")][-1]


@contextmanager
def connected(server, **env):
    """A session and its API, for a whole module. The API is `session.api`."""
    with StandIn() as api, server.against(api, **env).connect() as session:
        session.api = api
        yield session
