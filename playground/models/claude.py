"""Anthropic's models, through their SDK."""

import os
from collections.abc import AsyncGenerator
from typing import Any

import anthropic

from playground.models.faults import Server
from playground.models.protocol import (
    LONGEST_REPLY,
    End,
    ModelError,
    Piece,
    Request,
    Text,
    Thought,
    Usage,
)


class Claude:
    def __init__(self, name: str, timeout: float) -> None:
        self._name = name
        try:
            # Retries are ours, so that they can be seen and cancelled.
            self._client = anthropic.AsyncAnthropic(
                max_retries=0, timeout=anthropic.Timeout(timeout, connect=min(timeout, 10))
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
        self._messages = self._client.messages  # imports its types, so not on the event loop

    async def stream(self, request: Request) -> AsyncGenerator[Piece]:
        try:
            events = await self._messages.create(stream=True, **self._parameters(request))
            async with events:
                usage = Usage(0, None)
                async for event in events:
                    if event.type == "message_start":
                        yield (usage := _usage(event.message.usage, usage, final=False))
                    elif event.type == "content_block_start":
                        if "thinking" in event.content_block.type:
                            yield Thought()
                    elif event.type == "content_block_delta":
                        if event.delta.type == "text_delta":
                            yield Text(event.delta.text)
                        elif event.delta.type == "thinking_delta":
                            yield Thought(event.delta.thinking)
                    elif event.type == "message_delta":
                        yield _usage(event.usage, usage, final=True)
                        if event.delta.stop_reason:
                            yield _end(event.delta.stop_reason)
        except Exception as error:
            raise self._server.explain(error) from None

    def _parameters(self, request: Request) -> dict[str, Any]:
        messages: list[dict[str, Any]] = [
            {"role": message.role, "content": message.text} for message in request.messages
        ]
        if request.shared:
            text = request.messages[0].text
            shared, rest = text[: request.shared], text[request.shared :]
            cached = {"type": "text", "text": shared, "cache_control": {"type": "ephemeral"}}
            messages[0]["content"] = [cached, {"type": "text", "text": rest}]
        if request.prefill.strip():
            messages.append({"role": "assistant", "content": request.prefill.rstrip()})
        parameters: dict[str, Any] = {
            "model": self._name,
            "messages": messages,
            "max_tokens": request.max_tokens or LONGEST_REPLY,
        }
        if request.system.strip():
            parameters["system"] = request.system
        if request.stop_at:
            parameters["stop_sequences"] = [request.stop_at]
        if request.schema:
            shape = {"type": "json_schema", "schema": request.schema}
            parameters["output_config"] = {"format": shape}
        return parameters

    async def names(self) -> list[str]:
        try:
            return [model.id async for model in self._client.models.list(limit=1000)]
        except Exception as error:
            raise self._server.explain(error) from None

    async def close(self) -> None:
        await self._client.close()


def _usage(counts: Any, earlier: Usage, *, final: bool) -> Usage:
    read = getattr(counts, "cache_read_input_tokens", 0) or earlier.cache_read
    written = getattr(counts, "cache_creation_input_tokens", 0) or earlier.cache_write
    uncached = getattr(counts, "input_tokens", 0)
    total = uncached + read + written if uncached else max(earlier.input, read + written)
    return Usage(total, getattr(counts, "output_tokens", None) if final else None, read, written)


def _end(reason: str) -> End:
    if reason in ("end_turn", "stop_sequence"):
        return End("complete")
    if reason in ("max_tokens", "model_context_window_exceeded"):
        return End("cut off", reason)
    return End("refused" if reason == "refusal" else "error", reason)
