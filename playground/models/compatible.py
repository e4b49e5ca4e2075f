"""Any server that speaks OpenAI's chat protocol, through the openai SDK."""

import math
import os
import re
from collections.abc import AsyncGenerator, Iterator
from typing import Any, Literal

import openai

from playground.models.faults import Server
from playground.models.protocol import End, Odds, Piece, Request, Text, Thought, Usage

LOCAL_TEMPERATURE = 0.3  # for the local author; the local critic takes the likeliest token

# What a server may refuse, and how its refusal is recognised. We then do without.
_OPTIONAL = {
    "stream_options": r"stream_options|include_usage",
    "max_tokens": r"max_completion_tokens",
    "response_format": r"response.?format|schema|structured|grammar|guided|json",
}


class Compatible:
    def __init__(
        self, name: str, server: Server, timeout: float, kind: Literal["openai", "local", "other"]
    ) -> None:
        self._name, self._server, self._kind = name, server, kind
        self._refused: set[str] = set()
        headers: dict[str, Any] = {}
        if kind != "openai":
            # The SDK would send OpenAI's key, organisation and custom headers to any server.
            custom = os.environ.get("OPENAI_CUSTOM_HEADERS", "").split("\n")
            names = [line.partition(":")[0].strip() for line in custom if ":" in line]
            headers = dict.fromkeys([*names, "OpenAI-Organization", "OpenAI-Project"], openai.omit)
            headers = {key: omit for key, omit in headers.items() if key.lower() != "authorization"}
            headers["Authorization"] = f"Bearer {server.key or 'none'}"
        if server.url.startswith("http://"):
            # llama.cpp hangs up after a stream without saying so, and the next call would fail.
            headers["Connection"] = "close"
        self._client = openai.AsyncOpenAI(
            base_url=server.url,
            api_key=server.key or "none",
            default_headers=headers,
            max_retries=0,
            timeout=openai.Timeout(timeout, connect=min(timeout, 10)),
            # No proxy stands between us and our own child process.
            http_client=openai.DefaultAsyncHttpxClient(trust_env=kind != "local"),
        )
        self._chat = self._client.chat.completions  # imports its types, so not on the event loop

    async def stream(self, request: Request) -> AsyncGenerator[Piece]:
        try:
            async with await self._open(request) as chunks:
                async for chunk in chunks:
                    for piece in _pieces(chunk):
                        yield piece
        except Exception as error:
            raise self._server.explain(error) from None

    async def _open(self, request: Request) -> Any:
        while True:
            parameters = self._parameters(request)
            try:
                return await self._chat.create(stream=True, **parameters)
            except openai.APIStatusError as error:
                refused = [
                    option
                    for option, sign in _OPTIONAL.items()
                    if option in parameters and re.search(sign, str(error.body), re.IGNORECASE)
                ]
                if error.status_code not in (400, 404, 422, 500, 501) or not refused:
                    raise
                self._refused.add(refused[0])

    def _parameters(self, request: Request) -> dict[str, Any]:
        messages = [{"role": "system", "content": request.system}] if request.system else []
        messages += [{"role": turn.role, "content": turn.text} for turn in request.messages]
        parameters: dict[str, Any] = {"model": self._name, "messages": messages}
        if request.prefill:
            messages.append({"role": "assistant", "content": request.prefill})
            if self._kind != "local":  # vLLM needs telling
                continuing = {"continue_final_message": True, "add_generation_prompt": False}
                parameters["extra_body"] = continuing
        if request.stop_at:
            parameters["stop"] = [request.stop_at]
        if request.max_tokens:
            renamed = "max_tokens" in self._refused
            parameters["max_completion_tokens" if renamed else "max_tokens"] = request.max_tokens
        if "stream_options" not in self._refused:
            parameters["stream_options"] = {"include_usage": True}
        # The prompt describes the reply's shape too, so a server without schemas still works.
        if request.schema and "response_format" not in self._refused:
            shape = {"name": "reply", "schema": request.schema, "strict": True}
            parameters["response_format"] = {"type": "json_schema", "json_schema": shape}
        if request.odds:
            parameters |= {"logprobs": True, "top_logprobs": 20}
        if self._kind == "local":
            parameters["temperature"] = LOCAL_TEMPERATURE if request.creative else 0
        return parameters

    async def names(self) -> list[str]:
        try:
            return sorted([model.id async for model in self._client.models.list()])
        except Exception as error:
            raise self._server.explain(error) from None

    async def close(self) -> None:
        await self._client.close()


def _pieces(chunk: Any) -> Iterator[Piece]:
    for choice in (chunk.choices or [])[:1]:
        delta = choice.delta
        if thought := getattr(delta, "reasoning", "") or getattr(delta, "reasoning_content", ""):
            yield Thought(str(thought))
        if choice.logprobs and choice.logprobs.content:
            likeliest = choice.logprobs.content[0].top_logprobs
            yield Odds({token.token: round(math.exp(token.logprob), 6) for token in likeliest})
        if text := getattr(delta, "content", ""):
            yield Text(text)
        if refusal := getattr(delta, "refusal", ""):
            yield Text(refusal)
            yield End("refused", "refusal")
        if choice.finish_reason in ("stop", "eos", "end_turn"):
            yield End("complete")
        elif choice.finish_reason == "length":
            yield End("cut off", "length")
        elif reason := choice.finish_reason:
            yield End("refused" if reason == "content_filter" else "error", str(reason))
    if (usage := chunk.usage) and usage.prompt_tokens is not None:
        cached = getattr(usage.prompt_tokens_details, "cached_tokens", 0) or 0
        cost = getattr(usage, "cost", None)
        stated = float(cost) if isinstance(cost, int | float) and 0 <= cost < math.inf else None
        yield Usage(int(usage.prompt_tokens), usage.completion_tokens, int(cached), cost=stated)
