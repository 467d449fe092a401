"""A server's entry in each host's settings. It names variables, and never holds their values."""

from __future__ import annotations

import json
from typing import Any

from ...text.frozen import frozen
from ..variables import Environment


@frozen
class Host:
    title: str
    # The key under which the settings list servers.
    section: str
    # Relative to the folder that the host is opened in. None if the settings are the user's only.
    project_file: str | None
    # `{config}` is the system's folder for settings.
    user_file: str


HOSTS = {
    "claude-code": Host("Claude Code", "mcpServers", ".mcp.json", "~/.claude.json"),
    "claude-desktop": Host(
        "Claude Desktop", "mcpServers", None, "{config}/Claude/claude_desktop_config.json"
    ),
    "vscode": Host("VS Code", "servers", ".vscode/mcp.json", "{config}/Code/User/mcp.json"),
    "cursor": Host("Cursor", "mcpServers", ".cursor/mcp.json", "~/.cursor/mcp.json"),
    "codex": Host("Codex", "mcp_servers", None, "~/.codex/config.toml"),
    "gemini": Host("Gemini CLI", "mcpServers", ".gemini/settings.json", "~/.gemini/settings.json"),
    "opencode": Host("OpenCode", "mcp", "opencode.json", "~/.config/opencode/opencode.json"),
}


@frozen
class Entry:
    name: str
    settings: dict[str, Any]
    # VS Code's prompts for secrets, which stand beside the list of servers.
    inputs: tuple[dict[str, Any], ...] = ()


def local_entry(
    host: str, name: str, command: list[str], environment: Environment, env_file: str | None
) -> Entry:
    """Passes on every variable that the server reads, or a test address would be lost."""
    program, *arguments = [*command, *(["--env-file", env_file] if env_file else [])]
    run = {"command": program, "args": arguments}
    own = [variable.name for variable in environment.own]
    # Claude Code, VS Code and OpenCode hand on the system's variables by themselves.
    every = [*own, *environment.system]
    match host:
        case "claude-code":
            return Entry(name, {**run, "env": {v: f"${{{v}:-}}" for v in own}})
        case "gemini":
            return Entry(name, {**run, "env": {v: f"${{{v}:-}}" for v in every}})
        case "cursor":
            return Entry(name, {**run, "env": {v: f"${{env:{v}}}" for v in every}})
        case "codex":
            return Entry(name, {**run, "env_vars": every})
        case "opencode":
            env = {v: f"{{env:{v}}}" for v in own}
            return Entry(
                name, {"type": "local", "command": [program, *arguments], "environment": env}
            )
        case "vscode":
            asked = [v for v in environment.declared if v.required and not env_file]
            env = {v: f"${{env:{v}}}" for v in own}
            env |= {v.name: f"${{input:{name}-{v.name}}}" for v in asked}
            prompts = tuple(_prompt(name, v.name, secret=v.secret) for v in asked)
            return Entry(name, {"type": "stdio", **run, "env": env}, prompts)
    # Claude Desktop cannot refer to a variable, so everything comes from the file.
    return Entry(name, run)


def remote_entry(host: str, name: str, url: str, token: str | None = None) -> Entry | None:
    """`token` names a bearer token's variable. Claude Desktop's remote servers are in no file."""
    settings = {
        "claude-code": {"type": "http", "url": url},
        "vscode": {"type": "http", "url": url},
        "cursor": {"url": url},
        "codex": {"url": url},
        "gemini": {"httpUrl": url},
        "opencode": {"type": "remote", "url": url},
    }.get(host)
    if settings is None:
        return None
    return _with_token(host, name, settings, token) if token else Entry(name, settings)


def _with_token(host: str, name: str, settings: dict[str, Any], variable: str) -> Entry:
    def sending(reference: str) -> dict[str, Any]:
        return settings | {"headers": {"Authorization": f"Bearer {reference}"}}

    match host:
        case "codex":
            return Entry(name, settings | {"bearer_token_env_var": variable})
        case "cursor":
            return Entry(name, sending(f"${{env:{variable}}}"))
        case "opencode":
            return Entry(name, sending(f"{{env:{variable}}}") | {"oauth": False})
        case "vscode":
            prompt = _prompt(name, variable, secret=True)
            return Entry(name, sending(f"${{input:{prompt['id']}}}"), (prompt,))
    # With no default, Claude Code would refuse the whole file while the variable is not set.
    return Entry(name, sending(f"${{{variable}:-}}"))


def _prompt(server: str, variable: str, *, secret: bool) -> dict[str, Any]:
    id = f"{server}-{variable}"
    return {"type": "promptString", "id": id, "description": variable, "password": secret}


def snippet(host: str, entry: Entry) -> str:
    """A settings file that holds this entry alone."""
    section = HOSTS[host].section
    if host == "codex":
        # These JSON texts and lists are TOML too.
        lines = (f"{k} = {json.dumps(v, ensure_ascii=False)}" for k, v in entry.settings.items())
        return "\n".join([f"[{section}.{json.dumps(entry.name)}]", *lines])
    inputs = {"inputs": entry.inputs} if entry.inputs else {}
    return json.dumps({**inputs, section: {entry.name: entry.settings}}, indent=2)
