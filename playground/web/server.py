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
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from playground.errors import BadInput
from playground.files.toml import Form
from playground.web.room import NotSaved, Room

LOOPBACK, PORT = "127.0.0.1", 8765  # the same port each time lets a browser keep its name
LONGEST_REQUEST, PATIENCE = 32_000, 10  # bytes, and seconds
# Requests a second, and in a burst. A whole class may share one address.
FOR_A_RATER, FOR_AN_ADDRESS = (10, 60), (50, 600)
FILES = {"": "text/html", "page.css": "text/css", "page.js": "text/javascript"}
HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; "
    "connect-src 'self'; img-src data:; form-action 'none'; frame-ancestors 'none'",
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
    values: dict[str, int] = Field(default_factory=dict)
    note: str = ""


def _refusal(status: int, error: str) -> Response:
    return JSONResponse({"error": error}, status, HEADERS)


class _Page:
    def __init__(self, room: Room) -> None:
        self.room, self.secret = room, secrets.token_urlsafe(16)
        self._allowance: dict[str, tuple[float, float]] = {}  # the requests left, and when

    def _too_fast(self, who: str, rate: int, burst: int) -> bool:
        left, then = self._allowance.get(who, (burst, now := time.monotonic()))
        left = min(burst, left + (now - then) * rate)
        self._allowance[who] = left - (left >= 1), now
        return left < 1

    async def respond(self, request: Request) -> Response:
        secret, slash, what = request.path_params["path"].partition("/")
        if not (
            secrets.compare_digest(secret.encode(errors="replace"), self.secret.encode()) and slash
        ):
            return _refusal(404, "This address is not in use. Ask the host for the new one.")
        if request.method != "POST":
            if what not in FILES:
                return _refusal(404, "There is no such file.")
            file = resources.files("playground.web") / (what or "page.html")
            return Response(file.read_bytes(), headers=HEADERS, media_type=FILES[what])
        body = b""
        try:
            async with asyncio.timeout(PATIENCE):
                async for chunk in request.stream():
                    if len(body := body + chunk) > LONGEST_REQUEST:
                        return _refusal(413, "That is too long.")
            sent = _Sent.model_validate_json(body)
        except (TimeoutError, ClientDisconnect, ValidationError):
            return _refusal(400, "The request could not be read.")
        name, address = self.room.name_of(sent.key), request.client.host if request.client else ""
        if (
            self._too_fast(f"rater {name}", *FOR_A_RATER)
            if name
            else self._too_fast(address, *FOR_AN_ADDRESS)
        ):
            return _refusal(429, "Too many requests.")
        return await self._act(what, sent)

    async def _act(self, what: str, sent: _Sent) -> Response:
        try:
            if what == "join":
                reply = await self.room.join(sent.key, sent.name)
            elif what == "item":
                reply = await self.room.item(sent.key, sent.n)
            elif what == "rate":
                reply = await self.room.rate(sent.key, sent.n, sent.values, sent.note)
            else:
                return _refusal(404, "There is no such action.")
        except BadInput as error:
            return _refusal(400, str(error))
        except NotSaved:
            return _refusal(503, "The host cannot save just now.")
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


def _listen(host: str, port: int | None) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server(
            (host, PORT if port is None else port), family=family, backlog=1024
        )
    except (OSError, UnicodeError, TypeError) as error:
        if port is None:
            return _listen(host, 0)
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
async def serving(room: Room, host: str = LOOPBACK, port: int | None = None) -> AsyncIterator[str]:
    """Gives the page's address. With no `port` it takes the usual one, or else any that is free."""
    if not room.opened.file:
        raise BadInput("Other people's ratings need a saved session.")
    room.opened.file.hold()
    page, listener = _Page(room), _listen(host, port)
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
        yield f"http://{_reached_at(host)}:{listener.getsockname()[1]}/{page.secret}/"
    finally:
        server.should_exit = True
        await asyncio.shield(task)
        listener.close()
