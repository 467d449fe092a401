"""A plan's answer: worked out once after its writes, stored, and given to every later apply."""

from __future__ import annotations

from contextlib import suppress
from typing import Any

from ..core.context import Context
from ..core.errors import ToolError
from ..core.lanes import fairly
from ..language.values import File, base64_text, encode_json, to_json
from ..tools.results import portable
from ..upstream.receipts import unheeded_signs
from .declared import Plan
from .faults import as_tool_error
from .journal import without_result
from .model import StoredPlan

# For each field that is quoted in a failure's message.
_MOST_BYTES = 4000
_MOST_WRITES_NAMED = 10


async def result_of(
    declared: Plan[Any], ctx: Context, plan_id: str
) -> tuple[dict[str, Any], list[File]]:
    """The action's result as JSON, with a mark in place of each file."""
    files: list[File] = []

    def set_aside(value: bytes | File) -> Any:
        if not isinstance(value, File):
            return base64_text(value)
        files.append(value)
        return {plan_id: len(files) - 1}

    try:
        result = portable(to_json(await fairly(declared.result()), set_aside))
    except Exception as error:
        result = without_result(as_tool_error(error).message)
    if not declared.writes:
        ctx.warnings.append("There was nothing to change, so nothing was sent to the API.")
    ctx.warnings += _unheeded_failures(declared)
    if ctx.warnings:
        result["warnings"] = [*ctx.warnings, *result.get("warnings", ())]
    return result, files


def _unheeded_failures(declared: Plan[Any]) -> list[str]:
    """A payment can be made as a record and have failed, and the result may show only its id."""
    found = [
        f"`{signs[0]}` of {write.label}"
        for write in declared.writes
        if write.received and (signs := unheeded_signs(write.call, write.received))
    ]
    if not found:
        return []
    more = len(found) - _MOST_WRITES_NAMED
    places = ", ".join(found[:_MOST_WRITES_NAMED]) + f" and {more:,} more" * (more > 0)
    return [
        f"The API took the change, but its reply shows a failure in {places}. "
        "Check the record before telling the user that it worked."
    ]


def results_so_far(declared: Plan[Any]) -> dict[str, Any]:
    """The result's fields that can be made from the writes that are done."""
    results = {}
    for name, compute in declared.partial_results.items():
        # A field fails here if it needs the reply to a write that was not made.
        with suppress(Exception):
            value = portable(to_json(compute(), lambda file: "(a file)"))
            if value is not None:
                is_short = len(encode_json(value)) <= _MOST_BYTES
                results[name] = value if is_short else "(too long to show)"
    return results


def answer(plan: StoredPlan, plan_tool: str) -> dict[str, Any]:
    """What a plan says when an apply can take it no further."""
    if plan.progress.failure:
        raise plan.progress.failure.error()
    if plan.expired:
        raise ToolError(
            "PLAN_EXPIRED",
            "The plan has expired. Nothing was changed.",
            next=f"Call {plan_tool} again if the change is still wanted.",
        )
    if plan.state != "finished":
        raise in_progress(plan.proposal.tool, "The plan is not finished.")

    def with_files(value: Any) -> Any:
        if isinstance(value, list):
            return [with_files(item) for item in value]
        if not isinstance(value, dict):
            return value
        if plan.id in value:
            return plan.progress.files[value[plan.id]]
        return {key: with_files(item) for key, item in value.items()}

    return dict(with_files(plan.progress.result))


def in_progress(tool: str, message: str, seconds: float = 2) -> ToolError:
    when = "in a few seconds" if seconds < 10 else f"in {seconds:.0f} seconds"
    return ToolError(
        "IN_PROGRESS",
        message,
        next=f"Make the same call to {tool} again {when}.",
        retryable=True,
        retry_after_ms=round(seconds * 1000),
    )
