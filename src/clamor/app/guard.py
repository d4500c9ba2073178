"""Who may use the app, how much they may send, and what a browser may do with a page."""

import secrets
from dataclasses import dataclass
from ipaddress import ip_address

from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from clamor.read.limits import MB

UPLOAD_BYTES, BODY_BYTES = 500 * MB, 2 * MB
UPLOAD_PATHS = ("/add", "/api/files")
HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' blob:; "
    "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    "Referrer-Policy": "same-origin",  # under no-referrer, a browser would not name our own forms' origin either
    "X-Content-Type-Options": "nosniff",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cross-Origin-Opener-Policy": "same-origin",
}


def is_loopback(host: str) -> bool:
    try:
        return host.lower() == "localhost" or ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return False


def token_for(address: str) -> str | None:
    """A new token, unless only this computer can reach the address."""
    return None if is_loopback(address) else secrets.token_urlsafe(24)


@dataclass(frozen=True)
class Guard:
    """Without a `token`, a request must name this computer: a site whose name was pointed here names itself."""

    app: ASGIApp
    token: str | None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        request = Request(scope)
        limit = UPLOAD_BYTES if scope["path"] in UPLOAD_PATHS else BODY_BYTES
        declared, received = request.headers.get("content-length", ""), 0

        async def limited() -> Message:
            nonlocal received
            if not (declared.isdecimal() and int(declared) > limit):
                message = await receive()
                if (received := received + len(message.get("body", b""))) <= limit:
                    return message
            raise HTTPException(413, f"That is more than {limit // MB} MB, which is the limit.")

        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.update(HEADERS)
                headers.setdefault("Cache-Control", "no-store")
            await send(message)

        return await (self._instead(request) or self.app)(scope, limited, with_headers)

    def _instead(self, request: Request) -> Response | None:
        host, origin = request.headers.get("host", ""), request.headers.get("origin")
        name, colon, port = host.rpartition(":")
        if self.token is None and not is_loopback(name if colon and port.isdecimal() else host):
            return PlainTextResponse("Clamor answers only to localhost and 127.0.0.1.", 403)
        foreign = request.headers.get("sec-fetch-site", "none") not in ("none", "same-origin")
        if origin not in (None, f"http://{host}", f"https://{host}") or (foreign and request.method != "GET"):
            return PlainTextResponse("Clamor takes no requests from other sites' pages.", 403)
        return self._unless_known(request, self.token) if self.token else None

    def _unless_known(self, request: Request, token: str) -> Response | None:
        def right(given: str) -> bool:
            return secrets.compare_digest(given.encode(errors="replace"), token.encode())

        cookie = f"clamor-{request.scope['server'][1]}"  # browsers share a host's cookies among its ports
        if right(request.query_params.get("token", "")):
            welcome = RedirectResponse("/", 303)  # so that the token is in no page's address
            welcome.set_cookie(cookie, token, httponly=True, secure=request.scope["scheme"] == "https")
            return welcome
        bearer = request.headers.get("authorization", "").removeprefix("Bearer ")
        if right(request.cookies.get(cookie, "")) or right(bearer):
            return None
        hint = "Open the link that `clamor serve` printed, or send its token as `Authorization: Bearer TOKEN`."
        return PlainTextResponse(hint, 401, {"WWW-Authenticate": "Bearer"})
