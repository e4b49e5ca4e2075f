"""Serves a room's page at an address that cannot be guessed."""

import asyncio
import contextlib
import ipaddress
import secrets
import socket
import time
from collections.abc import AsyncIterator, Generator
from importlib import resources

import uvicorn
from pydantic import Field, ValidationError
from starlette.applications import Starlette
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, RedirectResponse, Response
from starlette.routing import Route

from playground.errors import BadInput
from playground.files.toml import Form
from playground.web.address import Address, address_file, keep, recall
from playground.web.room import NotSaved, Room

LOOPBACK, PORT = "127.0.0.1", 8765  # the same port each time lets a browser keep its name
LONGEST_REQUEST, PATIENCE = 32_000, 10  # bytes, and seconds
# Requests a second, and in a burst. A whole class may share one address.
FOR_A_RATER, FOR_AN_ADDRESS = (10, 60), (50, 600)
FILES = {
    "": "text/html",
    "page.css": "text/css",
}
FILES |= dict.fromkeys(("page.js", "draw.js", "host.js"), "text/javascript")
HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; "
    "connect-src 'self'; img-src data:; form-action 'none'; frame-ancestors 'none'; "
    "base-uri 'none'",
    "Cache-Control": "no-store",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}
UNENCRYPTED = (
    "The page is open to your network, and is not encrypted: whoever can watch that network can "
    "read the answers, the ratings and the address."
)


class _Sent(Form):
    key: str = Field(min_length=8, max_length=100)
    name: str = ""
    n: int = 0
    stamp: str = Field(default="", max_length=30)  # in place of `n`
    after: int | None = None
    values: dict[str, int | None] = Field(default_factory=dict)
    note: str | None = None


def _refusal(status: int, error: str) -> Response:
    return JSONResponse({"error": error}, status, HEADERS)


class _Page:
    def __init__(self, room: Room, secret: str) -> None:
        self.room, self.secret = room, secret
        self._allowance: dict[str, tuple[float, float]] = {}  # the requests left, and when

    def _too_fast(self, who: str, rate: int, burst: int) -> bool:
        left, then = self._allowance.get(who, (burst, now := time.monotonic()))
        left = min(burst, left + (now - then) * rate)
        self._allowance[who] = left - (left >= 1), now
        return left < 1

    def _file(self, name: str, kind: str, status: int = 200) -> Response:
        text = (resources.files("playground.web") / name).read_text("utf-8")
        return Response(text.replace("{{room}}", self.room.id), status, HEADERS, kind)

    async def respond(self, request: Request) -> Response:
        secret, slash, what = request.path_params["path"].partition("/")
        known = secrets.compare_digest(secret.encode(errors="replace"), self.secret.encode())
        if request.method != "POST":
            if known and not slash:
                return RedirectResponse(f"/{self.secret}/", headers=HEADERS)
            if known and what in FILES:
                return self._file(what or "page.html", FILES[what])
            if secret == "page.css":  # for the page below
                return self._file(secret, FILES[secret])
            return self._file("gone.html", "text/html", 404)
        if not known:
            return _refusal(404, "This address is not in use. Ask the host for the new one.")
        body = b""
        try:
            async with asyncio.timeout(PATIENCE):
                async for chunk in request.stream():
                    if len(body := body + chunk) > LONGEST_REQUEST:
                        return _refusal(413, "That is too long.")
            sent = _Sent.model_validate_json(body)
        except (TimeoutError, ClientDisconnect, ValidationError):
            return _refusal(400, "The request could not be read.")
        name, address = self.room.names.of(sent.key), request.client.host if request.client else ""
        if (
            self._too_fast(f"rater {name}", *FOR_A_RATER)
            if name
            else self._too_fast(address, *FOR_AN_ADDRESS)
        ):
            return _refusal(429, "Too many requests. Trying again…")
        return await self._act(what, sent)

    async def _act(self, what: str, sent: _Sent) -> Response:
        try:
            if what == "join":
                reply = await self.room.join(sent.key, sent.name)
            elif what == "item":
                reply = self.room.item(sent.key, sent.n)
            elif what == "next":
                reply = self.room.next(sent.key, sent.after)
            elif what == "overview":
                reply = self.room.overview(sent.key)
            elif what == "rate":
                n = self.room.place_of(sent.stamp) if sent.stamp else sent.n
                reply = await self.room.rate(sent.key, n, sent.values, sent.note)
            else:
                return _refusal(404, "There is no such action.")
        except BadInput as error:
            return _refusal(400, str(error))
        except NotSaved:
            return _refusal(503, "The host cannot save just now. Trying again…")
        return JSONResponse(reply, headers=HEADERS)


class _Server(uvicorn.Server):
    @contextlib.contextmanager
    def capture_signals(self) -> Generator[None]:
        yield  # the app and the command handle them


def is_private(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _listen(host: str, port: int, *others: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family, backlog=1024)
    except (OSError, UnicodeError, TypeError) as error:
        if others:
            return _listen(host, *others)
        raise BadInput(f"Cannot listen on {host}: {error}.") from None


def _reached_at(host: str) -> str:
    """For "every address", this machine's own on its network. No packet is sent to find it."""
    if host not in ("0.0.0.0", "::"):
        return f"[{host}]" if ":" in host else host
    with contextlib.suppress(OSError), socket.socket(type=socket.SOCK_DGRAM) as probe:
        probe.connect(("192.0.2.1", 9))
        return str(probe.getsockname()[0])
    return socket.gethostname()


@contextlib.asynccontextmanager
async def serving(
    room: Room, host: str = LOOPBACK, port: int | None = None, renew: bool = False
) -> AsyncIterator[str]:
    """Gives the page's address. It is the same as last time, unless it is to be renewed.

    With no `port` it takes the last one, or the usual one, or else any that is free.
    """
    if not room.opened.file:
        raise BadInput("Other people's ratings need a saved session.")
    room.opened.file.hold()
    last = recall(file := address_file(room.opened.file.path, room.id))
    listener = _listen(host, *((last.port or PORT, PORT, 0) if port is None else (port,)))
    address = Address(secret=(Address() if renew else last).secret, port=listener.getsockname()[1])
    if port is None and last.port not in (0, address.port):
        room.opened.notice(f"Port {last.port} is taken, so the address has changed.")
    try:
        keep(file, address)
    except BadInput as error:
        room.opened.notice(f"{error} So the next start will have another address.")
    page = _Page(room, address.secret)
    app = Starlette(routes=[Route("/{path:path}", page.respond, methods=["GET", "POST"])])
    config = uvicorn.Config(
        app,
        lifespan="off",
        ws="none",
        log_config=None,
        log_level="critical",
        access_log=False,
        proxy_headers=False,
        server_header=False,
        limit_concurrency=2000,
        timeout_graceful_shutdown=2,
    )
    task = asyncio.create_task((server := _Server(config)).serve([listener]))
    try:
        yield f"http://{_reached_at(host)}:{address.port}/{address.secret}/"
    finally:
        server.should_exit = True
        await asyncio.shield(task)
        listener.close()
