"""A request's metric, log line and span. They name its operation and template, never an argument."""

from __future__ import annotations

import logging
import time
from collections.abc import Awaitable
from functools import cache
from types import ModuleType
from typing import TYPE_CHECKING, Any

from ..core import metrics
from .failures import Fault
from .reply import Response

if TYPE_CHECKING:
    from opentelemetry.trace import Span

_log = logging.getLogger(__name__)


async def observed(
    sending: Awaitable[Response], api: str, operation: str, method: str, template: str
) -> Response:
    span, started = _start_span(method, template), time.monotonic()
    response, error, level = None, None, logging.DEBUG
    try:
        response = await sending
        if response.status >= 400:
            error = str(response.status)
            level = logging.WARNING if response.status >= 500 else level
        return response
    except Fault as fault:
        error = type(fault.__cause__).__name__ if fault.__cause__ else fault.code
        level = logging.WARNING
        raise
    finally:
        seconds = time.monotonic() - started
        outcome = str(response.status) if response else error or "cancelled"
        metrics.record_request(api, operation, outcome, seconds)
        if span or _log.isEnabledFor(level):
            fields: dict[str, Any] = {
                "upstream.api": api,
                "upstream.operation": operation,
                "http.request.method": method,
                "url.template": template,
                **_outcome_fields(response, error),
                "duration_ms": round(seconds * 1000, 1),
            }
            _log.log(level, "upstream request", extra={"fields": fields})
            if span:
                _end_span(span, fields, failed=bool(error))


def _outcome_fields(response: Response | None, error: str | None) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    if response:
        fields["http.response.status_code"] = response.status
        fields["http.response.body.size"] = len(response.content)
    return fields | ({"error.type": error} if error else {})


@cache
def _trace() -> ModuleType:
    # Imported here to keep it out of the start.
    from opentelemetry import trace

    return trace


def _start_span(method: str, template: str) -> Span | None:
    trace = _trace()
    if not trace.get_current_span().is_recording():
        return None
    tracer = trace.get_tracer(__name__)
    span: Span = tracer.start_span(f"{method} {template}", kind=trace.SpanKind.CLIENT)
    return span


def _end_span(span: Span, fields: dict[str, Any], *, failed: bool) -> None:
    span.set_attributes(fields)
    if failed:
        span.set_status(_trace().StatusCode.ERROR)
    span.end()
