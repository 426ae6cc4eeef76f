"""Decides who gets in, ahead of every route and the websocket."""

import hmac
import secrets
from base64 import b64decode
from collections.abc import Callable
from dataclasses import dataclass
from ipaddress import ip_address
from urllib.parse import urlsplit

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from .remote import PATH as OPERATIONS_PATH

_OWNER_PREFIX = "pagefault-owner-"
_HEADERS = {
    # Whatever a conversation's text might make a page ask for, the browser fetches nothing from another origin.
    "Content-Security-Policy": (
        "default-src 'self' blob: data:; script-src 'self' blob: 'unsafe-inline' 'wasm-unsafe-eval'; "
        "style-src 'self' blob: 'unsafe-inline'; frame-ancestors 'none'; base-uri 'self'; form-action 'self'"
    ),
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def new_owner_token() -> str:
    return _OWNER_PREFIX + secrets.token_urlsafe()


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def _hostname(authority: str) -> str:
    try:
        return urlsplit(f"//{authority}").hostname or ""
    except ValueError:
        return ""


def _same(given: str, secret: str | None) -> bool:
    return secret is not None and hmac.compare_digest(given.encode(), secret.encode())


def _presented_token(connection: HTTPConnection) -> str:
    """Exporters send a bearer token. Browsers ask for a password, and any user name will do."""
    scheme, _, value = connection.headers.get("authorization", "").partition(" ")
    if scheme.lower() != "basic":
        return value.strip()
    try:
        return b64decode(value).decode().partition(":")[2]
    except ValueError:
        return ""


@dataclass
class Guard:
    app: ASGIApp
    token: str | None
    """What users must present, if anything."""
    owner_token: str
    """Known only to those who can read the store's folder. Nothing else may erase data or write files."""
    public_url: str
    on_refusal: Callable[[int], None]

    def __post_init__(self) -> None:
        # Cookies are shared by every port of a host, so this one holds a derived value that is no use as a token.
        self._pass = hmac.digest(self.token.encode(), b"cookie", "sha256").hex() if self.token else None
        self._public = urlsplit(self.public_url)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self.app(scope, receive, send)
        connection = HTTPConnection(scope)
        if refusal := self._refusal(connection):
            self.on_refusal(refusal.status_code)
            if scope["type"] == "websocket":
                return await send({"type": "websocket.close", "code": 1008})
            return await refusal(scope, receive, send)
        if scope["type"] == "websocket":
            # Streamlit would check the origin again, and looks up this machine's public address when in doubt.
            del MutableHeaders(scope=scope)["origin"]
        signs_in = _same(_presented_token(connection), self.token)

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.update(_HEADERS)
                if signs_in:  # some browsers leave the password off a websocket
                    headers.append("Set-Cookie", f"pagefault={self._pass}; Path=/; HttpOnly; SameSite=Lax")
            await send(message)

        return await self.app(scope, receive, send_with_headers)

    def _refusal(self, connection: HTTPConnection) -> PlainTextResponse | None:
        host, origin, path = (
            connection.headers.get("host", ""),
            connection.headers.get("origin"),
            connection.scope["path"],
        )
        if origin is not None and origin.partition("://")[2].lower() not in (host.lower(), self._public.netloc.lower()):
            return PlainTextResponse("requests from other sites are refused", 403)
        presented = _presented_token(connection)
        if _same(presented, self.owner_token):
            return None
        if presented.startswith(_OWNER_PREFIX):
            # The sender means a server that had this port before, and its spans belong in that one's store.
            return PlainTextResponse("this is another store's server", 401)
        if path.startswith(OPERATIONS_PATH):
            return PlainTextResponse("only the pagefault command on the server's machine may do this", 403)
        if self.token is None:
            # A name that a stranger's site has pointed at this machine must not work. A token defeats that by itself.
            if is_loopback(_hostname(host)) or _hostname(host) == self._public.hostname:
                return None
            return PlainTextResponse("unknown Host; start the server with --public-url to use another name", 403)
        if (
            path == "/healthz"
            or _same(presented, self.token)
            or _same(connection.cookies.get("pagefault", ""), self._pass)
        ):
            return None
        challenge = {"WWW-Authenticate": 'Basic realm="pagefault", charset="UTF-8"'}
        return PlainTextResponse("send the server's token as a bearer token, or as the password", 401, challenge)
