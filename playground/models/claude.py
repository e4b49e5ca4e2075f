"""Anthropic's models, through their SDK."""

import contextlib
import os
import re
from collections.abc import AsyncGenerator, Iterator
from pathlib import Path
from typing import Any

from playground.errors import note
from playground.models.claude_messages import messages_of, tools_of
from playground.models.faults import Server
from playground.models.model import Model, OnStatus, published_price
from playground.models.protocol import (
    LONGEST_REPLY,
    BatchService,
    Client,
    End,
    ModelError,
    Piece,
    Request,
    Text,
    Thought,
    Usage,
)
from playground.models.proxies import direct_routes, unusable_proxy
from playground.text import one_line

STRONG, CHEAP = "claude-sonnet-5-6", "claude-haiku-5-5"
# How a gateway to Bedrock or Vertex refuses `output_config`, or one part of it.
_NOT_PERMITTED = re.compile(r"output_config(?:\.(format|effort))?: Extra inputs")


class Claude(Model):
    KEY_VARIABLES = ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN")
    SUGGESTED = ("claude-opus-5-6", STRONG, CHEAP, "claude-haiku-4-5")
    USUAL = STRONG, CHEAP
    trims_prefill = takes_batches = fetches_images = True

    @property
    def takes_tool_history(self) -> bool:
        return True

    @property
    def takes_images(self) -> bool:
        return True

    @property
    def keeps_cap(self) -> bool:
        return True

    @property
    def takes(self) -> tuple[str, ...]:
        """The API refuses a temperature, and Haiku 4.5 and older models take no effort."""
        return (
            ("max_tokens",)
            if self.takes_prefill and "opus-4-5" not in self.id
            else ("effort", "max_tokens")
        )

    @classmethod
    def has_key(cls) -> bool:
        return has_anthropic_credentials()

    @property
    def name(self) -> str:
        return self.id if self.id.startswith("claude-") else super().name

    @property
    def address(self) -> str:
        """A profile may name an address of its own."""
        given = (os.environ.get(f"ANTHROPIC_{name}", "") for name in ("BASE_URL", "PROFILE"))
        return " ".join(filter(None, given))

    @property
    def takes_prefill(self) -> bool:
        return bool(re.match(r"claude-(3|[a-z]+-4(-[0-5])?(-\d{8})?$)", self.id))

    @property
    def note(self) -> str:
        return "" if has_anthropic_credentials() else "needs ANTHROPIC_API_KEY"

    def list_price(self, usage: Usage) -> float | None:
        return published_price(self, usage)

    def connect(self, status: OnStatus) -> Client:
        if not has_anthropic_credentials():
            raise self.missing_key("ANTHROPIC_API_KEY")
        return _Client(self.id, self.config.timeout)


def has_anthropic_credentials() -> bool:
    """Looks for credentials as the SDK does, without importing it, which takes seconds."""
    env = os.environ
    ways = ("API_KEY", "AUTH_TOKEN", "PROFILE", "FEDERATION_RULE_ID")
    if any(env.get(f"ANTHROPIC_{way}") for way in ways):
        return True
    windows = os.name == "nt" and env.get("APPDATA")
    usual = Path(windows, "Anthropic") if windows else Path.home() / ".config" / "anthropic"
    folder = Path(env.get("ANTHROPIC_CONFIG_DIR") or usual)
    return any(os.path.exists(folder / file) for file in ("active_config", "configs/default.json"))


def _workspace_header() -> dict[str, str]:
    """A key that spans workspaces needs it. The SDK reads the variable only when it has no key."""
    workspace = os.environ.get("ANTHROPIC_WORKSPACE_ID", "").strip()
    keyed = any(map(os.environ.get, Claude.KEY_VARIABLES))
    return {"anthropic-workspace-id": workspace} if workspace and keyed else {}


class _Client:
    def __init__(self, name: str, timeout: float) -> None:
        import anthropic

        self._name, self._status_error = name, anthropic.APIStatusError
        self._refused: set[str] = set()  # parts of `output_config`
        try:
            http = anthropic.DefaultAsyncHttpxClient(mounts=direct_routes())
        except Exception:
            raise unusable_proxy() from None
        try:
            # Retries are ours, so that they can be seen and cancelled.
            self._client = anthropic.AsyncAnthropic(
                max_retries=0,
                timeout=anthropic.Timeout(timeout, connect=min(timeout, 10)),
                default_headers=_workspace_header(),
                http_client=http,
            )
        except Exception:
            raise ModelError(
                "The Anthropic profile or address cannot be used: set ANTHROPIC_API_KEY, "
                "and check ANTHROPIC_PROFILE and ANTHROPIC_BASE_URL.",
                fatal=True,
            ) from None
        by_token = self._client.auth_token and not os.environ.get("ANTHROPIC_API_KEY")
        self._server = Server(
            name,
            str(self._client.base_url),
            "ANTHROPIC_AUTH_TOKEN" if by_token else "ANTHROPIC_API_KEY",
            self._client.api_key or self._client.auth_token or "",
        )
        self._events = anthropic.AsyncStream.raw_events
        # This imports the SDK's types, so it is not done on the event loop.
        self._messages = self._client.messages.with_streaming_response

    async def stream(self, request: Request) -> AsyncGenerator[Piece]:
        try:
            async with contextlib.AsyncExitStack() as stack:
                raw = await self._open(request, stack)
                # Plain JSON, since the SDK's typed replies are slow to build.
                if "json" in raw.headers.get("content-type", ""):
                    for piece in pieces_of(await raw.json()):
                        yield piece
                    return
                usage = Usage(0, None)
                async for sent in self._events(raw.http_response):
                    event = sent.json() if sent.data else {}
                    match sent.event:
                        case "content_block_delta" if event["delta"]["type"] == "text_delta":
                            yield Text(event["delta"]["text"])
                        case "content_block_delta" if event["delta"]["type"] == "thinking_delta":
                            yield Thought(event["delta"]["thinking"])
                        case "content_block_start" if "thinking" in event["content_block"]["type"]:
                            yield Thought()
                        case "message_start":
                            yield (usage := _usage(event["message"], usage, final=False))
                        case "message_delta":
                            yield _usage(event, usage, final=True)
                            if reason := event["delta"].get("stop_reason"):
                                yield _end(reason, event["delta"].get("stop_details"))
                        case "error":
                            raise self._status_error(
                                sent.data, response=raw.http_response, body=event
                            )
        except Exception as error:
            raise self._server.explain(error) from None

    async def _open(self, request: Request, stack: contextlib.AsyncExitStack) -> Any:
        """Does without what a gateway refuses. The prompt describes the reply's shape too."""
        while True:
            parameters = self._parameters(request)
            try:
                return await stack.enter_async_context(
                    self._messages.create(stream=request.streamed, **parameters)
                )
            except self._status_error as error:
                found = _NOT_PERMITTED.search(str(error.body))
                sent = parameters.get("output_config", ())
                parts = [part for part in sent if found and found[1] in (part, None)]
                if error.status_code != 400 or not parts:
                    raise
                if parts[0] == "effort" and "effort" not in self._refused:
                    note(f"{self._name} refuses the setting effort, so none is sent.")
                self._refused.add(parts[0])

    def _parameters(self, request: Request) -> dict[str, Any]:
        messages = messages_of(request)
        if request.prefill.strip():
            messages.append({"role": "assistant", "content": request.prefill.rstrip()})
        parameters: dict[str, Any] = {
            "model": self._name,
            "messages": messages,
            "max_tokens": request.max_tokens or LONGEST_REPLY,
            **tools_of(request),
        }
        if request.system.strip():
            parameters["system"] = request.system
        if request.stop_at:
            parameters["stop_sequences"] = [request.stop_at]
        shape = request.schema and {"type": "json_schema", "schema": request.schema}
        output = {"format": shape, "effort": request.settings.effort if request.settings else ""}
        if output := {k: v for k, v in output.items() if v and k not in self._refused}:
            parameters["output_config"] = output
        return parameters

    def batch_service(self) -> BatchService:
        from playground.models.claude_batches import ClaudeBatches

        return ClaudeBatches(self._client, self._server, self._parameters, pieces_of)

    async def names(self) -> list[str]:
        try:
            return [model.id async for model in self._client.models.list(limit=1000)]
        except Exception as error:
            raise self._server.explain(error) from None

    async def close(self) -> None:
        await self._client.close()


def pieces_of(message: Any) -> Iterator[Piece]:
    """A reply that came whole."""
    for block in message["content"]:
        if block["type"] == "text":
            yield Text(block["text"])
        elif "thinking" in block["type"]:
            yield Thought(block.get("thinking", ""))
    if message.get("usage"):
        yield _usage(message, Usage(0, None), final=True)
    if reason := message.get("stop_reason"):
        yield _end(reason, message.get("stop_details"))


def _usage(event: dict[str, Any], earlier: Usage, *, final: bool) -> Usage:
    counts = event.get("usage") or {}
    read = counts.get("cache_read_input_tokens") or earlier.cache_read
    written = counts.get("cache_creation_input_tokens") or earlier.cache_write
    uncached = counts.get("input_tokens")
    total = uncached + read + written if uncached else max(earlier.input, read + written)
    return Usage(total, counts.get("output_tokens") if final else None, read, written)


def _end(reason: str, details: dict[str, Any] | None) -> End:
    if reason in ("end_turn", "stop_sequence"):
        return End("complete")
    if reason in ("max_tokens", "model_context_window_exceeded"):
        return End("cut off", reason)
    if reason == "refusal":
        why = (
            str(said) for key in ("category", "explanation") if (said := (details or {}).get(key))
        )
        return End("refused", one_line(": ".join(why), 300).rstrip(".") or reason)
    return End("error", reason, reason == "schema_enforcement_failed")
