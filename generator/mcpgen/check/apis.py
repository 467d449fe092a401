"""Each API with its spec, and the keys that hold for all of its calls."""

from __future__ import annotations

import ast
import re
from pathlib import Path

from .. import ir
from ..actions import model
from ..expr import build, values
from ..expr.absence import settled
from ..expr.names import Names
from ..expr.schemas import Types
from ..spec import Operation, Spec, load_spec
from ..spec.segments import hole_name
from ..text.diagnostics import UserError, error, nearest
from ..text.nodes import Word
from ..text.words import snake
from .auth import derived_credentials, written_credentials
from .bound_api import BoundApi
from .context import Context
from .failures import error_case, failure_test, on_whole_reply
from .grants import header_name, web_address
from .naming import FunctionNames
from .paging import refuse_unfit_styles, validate_paging
from .replies import unwrap_path
from .sections import matching, one_of
from .slots import Targets


def bind_api(
    context: Context, name: Word, syntax: model.Api, other_spec: Path | Spec | None
) -> None:
    context.apis[name] = None
    matching(name, r"[A-Za-z][\w-]{0,39}", "an API's name", "use letters, digits and `_`")
    module = context.module_names.fresh(snake(name))
    context.api_modules.append(module)
    folder = syntax.span.source.path.parent
    overlays = [folder / overlay for overlay in syntax.overlays]
    if isinstance(other_spec, Spec):
        spec = other_spec
    else:
        spec = load_spec(other_spec or folder / syntax.spec, overlays, at=syntax.spec.span)
    names = Names.for_module("call", "body")
    api = BoundApi(
        name,
        syntax,
        spec,
        module,
        Types(module, names, of_api=True, spec=spec),
        FunctionNames(spec),
    )
    for listed, found in ((syntax.reads, api.reads), (syntax.not_reads, api.not_reads)):
        for operation in listed:
            with context.diagnostics.recovering():
                found.add(spec.operation(operation, operation.span).id)
    if both := sorted(api.reads & api.not_reads):
        message = f"{both[0]} is under both `reads` and `not_reads`"
        raise error("misplaced-key", message, syntax.at("reads"), "keep one")
    for paging in paging_styles(syntax):
        validate_paging(paging)
    unwrap_path(syntax.unwrap)
    _check_keep_slashes(syntax, spec)
    if syntax.idempotency:
        one_of(syntax.idempotency, ("header", "field"), "`idempotency`")
        if syntax.idempotency.header:
            header_name(syntax.idempotency.header)
    context.apis[name] = api


def _check_keep_slashes(syntax: model.Api, spec: Spec) -> None:
    for name in syntax.keep_slashes:
        known = {hole_name(h) for info in spec.index for h in re.findall("{([^{}]+)}", info.path)}
        if name not in known:
            message = f"no path of the spec has `{{{name}}}`"
            raise error("unknown-parameter", message, name.span, nearest(name, sorted(known)))


def paging_styles(syntax: model.Api) -> list[model.Paging]:
    return [syntax.paging] if isinstance(syntax.paging, model.Paging) else syntax.paging or []


def find_operation(
    context: Context, name: Word, api_name: Word | None
) -> tuple[BoundApi, Operation]:
    if api_name is not None and api_name not in context.apis:
        raise context.unknown("apis", api_name, context.apis)
    apis = [context.apis[api_name]] if api_name else list(context.apis.values())
    found, faults = [], []
    for api in filter(None, apis):
        try:
            found.append((api, api.spec.operation(name, name.span)))
        except UserError as fault:
            if any(d.id != "unknown-operation" for d in fault.diagnostics):
                raise
            faults.append(fault)
    if len(found) > 1:
        owners = " and ".join(f"`{api.name}`" for api, _ in found)
        raise error(
            "ambiguous", f"{owners} both have {name}", name.span, f"add `api: {found[0][0].name}`"
        )
    if not found:
        helpful = [f for f in faults if "did you mean" in f.diagnostics[0].fix]
        raise UserError() if None in apis or not faults else (helpful or faults)[0]
    return found[0]


def finish_api(context: Context, api: BoundApi) -> ir.Api:
    syntax, diagnostics = api.syntax, context.diagnostics
    scope = on_whole_reply(context.scope_of(api))
    # These run outside any tool call.
    scope = scope.but(
        symbols={k: v for k, v in scope.symbols.items() if k not in ("caller", "now")}
    )
    failed_when = syntax.failed_when and failure_test(syntax.failed_when, scope)
    message = syntax.error_message and settled(values.value(syntax.error_message, scope)).code
    errors: list[ir.ErrorCase] = []
    for case in syntax.errors:
        with diagnostics.recovering():
            if case.value:
                reason = "a `value` stands in for one call's reply, not for a whole API's"
                raise error("misplaced-key", reason, case.at("value"), "move it to the step")
            errors.append(error_case(case, scope))
    for code in filter(None, [failed_when, message, *(c for e in errors for c in (e.say, e.next))]):
        if build.uses(code, "ctx"):
            fix = "remove `days_since`, or move this to the step"
            diagnostics.error(
                "unknown-name", "an API's own keys cannot use the time", syntax.span, fix
            )
    targets = [Targets(e.operation, e.media_type) for e in api.endpoints.values()]
    for name in syntax.with_:
        is_taken = name.startswith("header.") or any(t.matches(name) for t in targets)
        if targets and not diagnostics.error_count and not is_taken:
            known = {slot.key or "" for target in targets for slot in target.parameters}
            fix = nearest(name, sorted(known), "remove it")
            diagnostics.warn("unused-with", f"no operation in use takes `{name}`", name.span, fix)
    with diagnostics.recovering():
        refuse_unfit_styles(paging_styles(syntax), targets, api.spec)
    auth: list[ir.Credential] = []
    base_url = None
    with diagnostics.recovering():
        if isinstance(syntax.auth, model.Auth):
            auth = written_credentials(api.name, syntax.auth)
        elif syntax.auth is None:
            used = [endpoint.operation for endpoint in api.endpoints.values()]
            auth = derived_credentials(api.name, api.spec, used, api.name.span)
    with diagnostics.recovering():
        base_url = web_address(syntax.base_url) if syntax.base_url else api.spec.base_url
    return ir.Api(
        name=str(api.name),
        syntax=syntax,
        spec=api.spec,
        module=api.module,
        base_url=base_url,
        auth=tuple(auth),
        failed_when=_of_reply(failed_when),
        error_message=_of_reply(message),
        errors=tuple(errors),
        idempotency_header=syntax.idempotency.header if syntax.idempotency else None,
        timeout=syntax.timeout.total_seconds() if syntax.timeout else None,
        concurrency=syntax.concurrency,
        calls=tuple(api.calls),
        records=tuple(api.types.records.values()),
    )


def _of_reply(code: ast.expr | None) -> ast.expr | None:
    return code and build.function("reply", code)
