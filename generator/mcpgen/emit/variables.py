"""The environment variables that a generated server reads."""

from __future__ import annotations

import re

from .. import ir
from ..runtime.core import variables as runtime_variables
from ..runtime.core.variables import api_prefix, server_prefix
from ..text.frozen import frozen
from .runtime import RuntimeCopy

_OPTIONS = {
    "role": "The caller's roles on stdio, with commas between.",
    "profile": "Serve only this profile's tools, such as read-only.",
    "store": "An SQLite file or a postgresql:// URL for the server's state.",
    "approval": "The ways to approve a plan: elicit,page,terminal.",
    "lease": "Seconds after a crash until a plan's locks free themselves.",
    "log-level": "debug, info, warning or error.",
    "retention": "Days after which closed plans and their audit log are erased.",
}

_CONTENTS = {
    "text": "A credential for the API.",
    "private_key": "A private key for the API, in PEM form.",
    "certificate": "A client certificate for the API, in PEM form.",
    "service_account": "The JSON key of a service account.",
}


@frozen
class Variable:
    name: str
    # Never a user's text, since it is written into comments.
    about: str
    required: bool = False
    secret: bool = False


@frozen
class Environment:
    # Credentials, addresses and settings.
    declared: list[Variable]
    # The options that apply on stdio.
    options: list[Variable]
    # Variables of the system's, such as proxies.
    system: list[str]

    @property
    def own(self) -> list[Variable]:
        return _unique([*self.declared, *self.options])


def environment(program: ir.Program, runtime: RuntimeCopy) -> Environment:
    declared = [variable for api in program.apis for variable in _of_api(api)]
    declared += [Variable(s.variable, "A setting.", s.field.required) for s in program.settings]
    options = [
        Variable(option_variable(program, name), _OPTIONS.get(name, f"The same as --{name}."))
        for name in runtime.stdio_options
        if name != "role" or program.roles
    ]
    system = [
        *runtime_variables.NETWORK_VARIABLES,
        *runtime_variables.STATE_VARIABLES * ("store" in runtime.modules),
        *runtime_variables.DESKTOP_VARIABLES * ("approval" in runtime.modules),
    ]
    return Environment(_unique(declared), options, system)


def option_variable(program: ir.Program, option: str) -> str:
    return server_prefix(f"{program.name}_{option}")


def api_variable(api: ir.Api, suffix: str) -> str:
    return f"{api_prefix(api.name)}_{suffix}"


def default_address(api: ir.Api) -> str | None:
    """The base URL that a server uses unless it is given another."""
    return api.base_url if re.match("https?://", api.base_url or "") else None


def _of_api(api: ir.Api) -> list[Variable]:
    found = []
    for credential in api.auth:
        for secret in credential.secrets:
            required = secret.required and not credential.optional
            found.append(Variable(secret.variable, _about(credential, secret), required, True))
            found.append(Variable(f"{secret.variable}_FILE", "Or a file that holds it."))
    if default_address(api):
        found.append(Variable(api_variable(api, "BASE_URL"), "Another address for the API."))
    else:
        found.append(Variable(api_variable(api, "BASE_URL"), "The API's address.", required=True))
    found.append(
        Variable(api_variable(api, "CA_FILE"), "A PEM file with a private CA for the API.")
    )
    if any(credential.buys_tokens for credential in api.auth):
        about = "Another address for the token endpoint."
        found.append(Variable(api_variable(api, "TOKEN_URL"), about))
    if any(credential.kind == "DesktopOAuth2" for credential in api.auth):
        about = "Another address for the authorization endpoint."
        found.append(Variable(api_variable(api, "AUTHORIZE_URL"), about))
    return found


def _about(credential: ir.Credential, secret: ir.Secret) -> str:
    if not secret.required:
        return "A token in place of `login`."
    is_header = credential.kind == "HeaderKey" and not secret.prefix
    if is_header and (credential.place or "").lower() == "header.authorization":
        return "The whole Authorization header, with any word such as `Token` before the key."
    return _CONTENTS[secret.holds]


def _unique(variables: list[Variable]) -> list[Variable]:
    first: dict[str, Variable] = {}
    for variable in variables:
        first.setdefault(variable.name, variable)
    return list(first.values())
