"""What a request must pass before a route sees it: who sent it, how large it is, and whether it is JSON."""

import hmac
import re

from fastapi import HTTPException, Request
from pydantic_core import from_json
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from mapper.api.problems import response_to
from mapper.api.settings import BODY_BYTES, Settings, is_loopback
from mapper.support.errors import InputError

_OPEN_PATHS = ("/", "/health")


class Guard:
    """ASGI middleware that refuses a request unless it passes the checks below."""

    def __init__(self, app: ASGIApp, settings: Settings) -> None:
        self.app, self.settings = app, settings

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        request = Request(scope, receive)
        try:
            self._admit(request)
            body = await _bounded_body(request)
            _require_json(request, body)
        except (HTTPException, InputError) as error:
            return await response_to(error)(scope, receive, send)
        except ClientDisconnect:
            return None
        return await self.app(scope, _replaying(body, receive), send)

    def _admit(self, request: Request) -> None:
        if self.settings.token:
            if request.scope["path"] not in _OPEN_PATHS:
                _require_token(request, self.settings.token)
        elif not self.settings.allow_anyone:
            _require_local_name(request)


def _require_token(request: Request, token: str) -> None:
    scheme, _, given = request.headers.get("authorization", "").partition(" ")
    if scheme.lower() != "bearer" or not given.strip():
        cause = "this server needs its token, in the header 'Authorization: Bearer TOKEN'"
        raise HTTPException(401, cause, {"WWW-Authenticate": "Bearer"})
    if not hmac.compare_digest(given.strip().encode(), token.encode()):
        raise HTTPException(401, "the token is wrong", {"WWW-Authenticate": "Bearer"})


def _require_local_name(request: Request) -> None:
    """Refuse a Host header that is not loopback, which is the sign of a DNS rebinding attack by a web page."""
    host = re.sub(r":\d*$", "", request.headers.get("host", "localhost")).strip("[]")
    if not is_loopback(host):
        raise HTTPException(403, "under a name other than localhost, the server needs --token or --allow-anyone")


async def _bounded_body(request: Request) -> bytes:
    too_large = HTTPException(413, f"the body is over the limit of {BODY_BYTES} bytes")
    if int(request.headers.get("content-length", 0)) > BODY_BYTES:
        raise too_large
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > BODY_BYTES:
            raise too_large
    return bytes(body)


def _require_json(request: Request, body: bytes) -> None:
    """Refuse a body that is not strict JSON. Python's parser would accept NaN, lone surrogates and any nesting."""
    if not body:
        return
    if request.headers.get("content-type", "").partition(";")[0].strip().lower() != "application/json":
        raise InputError("send it as JSON, with the header 'Content-Type: application/json'", "body")
    try:
        from_json(body, allow_inf_nan=False)
    except ValueError as error:
        cause, _, place = str(error).partition(" at line ")
        cause = cause.replace("recursion limit exceeded", "its nesting is over the limit of 200")
        line, column = map(int, place.split(" column ")) if place else (0, 0)
        raise InputError(f"not valid JSON: {cause}", "body", line, column) from None


def _replaying(body: bytes, receive: Receive) -> Receive:
    """Give a `receive` that delivers the body once more, since the guard has consumed it."""
    unread: list[Message] = [{"type": "http.request", "body": body}]

    async def replay() -> Message:
        return unread.pop() if unread else await receive()

    return replay
