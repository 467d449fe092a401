"""The approval page. Subclasses decide how a visitor proves who they are."""

from __future__ import annotations

import secrets
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable
from functools import partial

import msgspec
from starlette.requests import Request
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.routing import BaseRoute, Route

from ..plans import decisions, state
from ..plans.decisions import MAX_REASON, Decider
from ..plans.model import PLAN_ID, StoredPlan, digest
from ..plans.text import inert
from ..plans.view import view_of
from ..store import Database, StoreError, current_store
from .inbox import SHELVES, inbox
from .rendering import Account, Link, notice, render
from .visitor import Visitor

Handler = Callable[[Request], Awaitable[Response]]

# A cookie that lasts from a sign-out until the next sign-in.
SIGNED_OUT = "signed-out"
_SIGNED_OUT_SECONDS = 30 * 24 * 3600
_MAX_FIELD_BYTES = 16 * MAX_REASON


def path_of(plan_id: str) -> str:
    """The plan's page, or the inbox for anything that is not a plan's id."""
    return f"/approvals/{plan_id}" if PLAN_ID.fullmatch(plan_id) else "/approvals"


class Page(ABC):
    def __init__(self, origin: str) -> None:
        self.origin = origin

    @abstractmethod
    async def stranger(self, request: Request) -> Response:
        """The answer to a GET from someone who has no session."""

    @abstractmethod
    async def enter(self, request: Request) -> Response:
        """Where a visitor arrives with their proof."""

    async def session_ended(self, request: Request) -> Response:
        """The answer to a decision from someone who has no session."""
        link = Link("Sign in, and return to the plan", path_of(request.path_params["id"]))
        return notice(403, "Your session has ended", "Nothing was decided.", link)

    def routes(self) -> list[BaseRoute]:
        return [
            Route("/approvals", partial(_guarded, self._inbox)),
            Route("/approvals/enter", partial(_guarded, self.enter)),
            Route("/approvals/sign-out", partial(_guarded, self._sign_out), methods=["POST"]),
            Route("/approvals/{id}", partial(_guarded, self._plan), methods=["GET", "POST"]),
            Route("/approvals/{id}/state", partial(_guarded, self._state)),
        ]

    async def admit(self, visitor: Visitor, path: str, seconds: int) -> Response:
        token = secrets.token_urlsafe()
        await current_store().put(digest(self.origin, token), msgspec.json.encode(visitor), seconds)
        response = RedirectResponse(path, 303)
        scope = path if visitor.only else "/approvals"
        self.set_cookie(response, "approver", token, seconds, scope)
        response.delete_cookie(SIGNED_OUT, "/approvals")
        return response

    def set_cookie(self, response: Response, name: str, value: str, age: int, path: str) -> None:
        secure = self.origin.startswith("https:")
        response.set_cookie(name, value, age, path=path, secure=secure, httponly=True)

    async def visitor_of(self, request: Request) -> Visitor | None:
        token = request.cookies.get("approver")
        session = await current_store().get(digest(self.origin, token)) if token else None
        return msgspec.json.decode(session, type=Visitor) if session else None

    def _is_own_form(self, request: Request, form: dict[str, str], visitor: Visitor) -> bool:
        has_token = secrets.compare_digest(
            form.get("token", "").encode(), visitor.form_token.encode()
        )
        return has_token and request.headers.get("origin", self.origin) == self.origin

    async def _sign_out(self, request: Request) -> Response:
        form = await _form(request)
        path = path_of(form.get("plan", ""))
        if visitor := await self.visitor_of(request):
            if not self._is_own_form(request, form, visitor):
                why = "The request came from an old page, or from another site."
                return notice(
                    403, "You are still signed in", why, Link("Go back", path), _account(visitor)
                )
            await current_store().put(
                digest(self.origin, request.cookies["approver"]), b"", 0, durable=True
            )
        link = Link("Sign in again", path)
        response = notice(200, "You have signed out", "You can close this page.", link)
        if visitor:
            response.delete_cookie("approver", "/approvals")
        self.set_cookie(response, SIGNED_OUT, "1", _SIGNED_OUT_SECONDS, "/approvals")
        return response

    async def _inbox(self, request: Request) -> Response:
        visitor = await self.visitor_of(request)
        if visitor is None or visitor.only:
            return await self.stranger(request)
        shelf, number = (request.query_params.get(key, "") for key in ("list", "page"))
        shelf = shelf if shelf in SHELVES else "waiting"
        page = max(1, int(number)) if number.isdecimal() and len(number) < 7 else 1
        found = await current_store().read(lambda db: inbox(db, visitor, shelf, page))
        values = {"inbox": found, "shelves": SHELVES, "shelf": shelf, "page": page}
        return render("inbox.html", _account(visitor), 200, **values)

    async def _state(self, request: Request) -> Response:
        """What an open page polls, to learn that it is out of date."""
        visitor = await self.visitor_of(request)
        plan = await _visible_plan(request, visitor) if visitor else None
        return PlainTextResponse(_version(plan)) if plan else Response(status_code=403)

    async def _plan(self, request: Request) -> Response:
        is_decision = request.method == "POST"
        if (visitor := await self.visitor_of(request)) is None:
            return await (self.session_ended if is_decision else self.stranger)(request)
        if (plan := await _visible_plan(request, visitor)) is None:
            why = "It may have been removed, or be meant for another account than this one."
            link = None if visitor.only else Link("Go to your inbox", "/approvals")
            return notice(
                404, "No such plan", why, link, _account(visitor, request.path_params["id"])
            )
        if is_decision:
            return await self._decide(request, visitor, plan)
        return await _plan_page(visitor, plan)

    async def _decide(self, request: Request, visitor: Visitor, plan: StoredPlan) -> Response:
        form = await _form(request)
        if not self._is_own_form(request, form, visitor):
            why = "Nothing was decided: the answer came from an old page, or from another site."
            return await _plan_page(visitor, plan, why, 403)
        decision, decider = form.get("decision"), Decider(visitor.person, "page", visitor.name)
        if decision != "reject" and not (decision == "approve" and visitor.may_approve(plan)):
            why = "Nothing was decided: you cannot approve this plan."
            return await _plan_page(visitor, plan, why, 403)

        def decide(db: Database) -> StoredPlan:
            if decision == "reject":
                return decisions.reject(db, plan.id, decider, form.get("reason", ""))
            current = decisions.existing(db, plan.id)
            return decisions.approve(db, current, decider, form.get("stamp", ""))

        try:
            await current_store().write(decide)
        except decisions.NotPossible as error:
            status = 200 if isinstance(error, decisions.Repeated) else 409
            return await _plan_page(visitor, plan, str(error), status)
        return RedirectResponse(path_of(plan.id), 303)


async def _form(request: Request) -> dict[str, str]:
    async with request.form(max_files=0, max_fields=6, max_part_size=_MAX_FIELD_BYTES) as form:
        return {name: str(value) for name, value in form.items()}


async def _visible_plan(request: Request, visitor: Visitor) -> StoredPlan | None:
    plan = await current_store().read(lambda db: state.find(db, request.path_params["id"]))
    return plan if plan and visitor.may_see(plan) else None


async def _plan_page(
    visitor: Visitor, found: StoredPlan, refusal: str = "", status: int = 200
) -> Response:
    """`refusal` says why the visitor's answer was not recorded."""
    # Read again, since someone else's decision may be the cause of the refusal.
    plan, view = await current_store().read(
        lambda db: (plan := state.find(db, found.id) or found, view_of(db, plan))
    )
    return render(
        "plan.html",
        _account(visitor, plan.id),
        status,
        view=view,
        refusal=refusal,
        can_approve=visitor.is_awaited_by(plan),
        is_requester=visitor.asked_for(plan),
        approver=plan.proposal.approver,
        version=_version(plan) if plan.live else "",
        max_reason=MAX_REASON,
    )


def _version(plan: StoredPlan) -> str:
    return digest(plan.status, plan.expires_at)


def _account(visitor: Visitor, plan_id: str = "") -> Account:
    name = inert(visitor.name or visitor.caller.id)
    return Account(name, visitor.form_token, visitor.only is None, plan_id)


async def _guarded(handler: Handler, request: Request) -> Response:
    try:
        response = await handler(request)
    except StoreError:
        again = Link("Try again", path_of(request.path_params.get("id", "")))
        advice = "If you had just decided, look at the plan to see whether that was recorded."
        response = notice(503, "The server cannot reach its store", advice, again)
    response.headers["Cache-Control"] = "no-store"
    response.headers["Referrer-Policy"] = "same-origin"
    response.headers["X-Content-Type-Options"] = "nosniff"
    return response
