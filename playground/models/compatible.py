"""Any server that speaks OpenAI's chat protocol, through the openai SDK."""

import math
import os
import re
from collections.abc import AsyncGenerator, Iterator
from dataclasses import replace
from functools import partial
from typing import Any, Literal
from urllib.parse import parse_qsl, urlsplit

import openai

from playground.cases.messages import Message, in_openai_shape
from playground.errors import note
from playground.models.faults import Server
from playground.models.protocol import (
    LONGEST_REPLY,
    BatchService,
    End,
    Odds,
    Piece,
    Request,
    Text,
    Thought,
    Usage,
)
from playground.models.proxies import direct_routes, unusable_proxy
from playground.models.settings import settings_words
from playground.session.records import Ending, Settings

LOCAL_TEMPERATURE = 0.3  # for the local author; the local critic takes the likeliest token

# What a server may refuse, and how its refusal is recognised. We then do without.
_OPTIONAL = {
    "stream_options": r"stream_options|include_usage",
    "max_tokens": r"max_completion_tokens",
    "temperature": r"temperature",
    "seed": r"\bseed\b",
    "prompt_cache_options": r"prompt_cache",
    "reasoning_effort": r"reasoning.effort|support thinking|output_config\.effort",
    "response_format": r"response.?format|schema|structured|grammar|guided|json|output_config",
}
# A reply with no cap gets ours, since a model can repeat itself without end. A server that finds
# ours too high has a lower limit of its own, and is then sent none.
_OUR_CAP = "our cap"
_CAP_TOO_HIGH = re.compile(
    r"max_(completion_|new_)?tokens|in the (completion|output)|tokens per minute"
)
_ENDINGS: dict[str, Ending] = {
    **dict.fromkeys(("stop", "eos", "eos_token", "end_turn", "stop_sequence"), "complete"),
    **dict.fromkeys(("length", "max_tokens", "model_length"), "cut off"),
    "content_filter": "refused",
}
_PASSING = ("insufficient_system_resource", "aborted", "abort", "error")


class Compatible:
    def __init__(
        self, name: str, server: Server, timeout: float, kind: Literal["openai", "local", "other"]
    ) -> None:
        self._name, self._server, self._kind = name, server, kind
        self._refused: set[str] = (
            {"max_tokens"} if server.url.startswith("https://api.openai.com/") else set()
        )
        # From gpt-5.6 on, a prompt is cached whole, at a higher price, unless we mark what recurs.
        version = re.match(r"gpt-(5\.([6-9]|\d\d)|[6-9])", name)
        self._marks_cache = kind == "openai" and bool(version)
        address = urlsplit(server.url)
        query = dict(parse_qsl(address.query))
        headers: dict[str, Any] = {}
        if kind != "openai":
            # The SDK would send OpenAI's key, organisation and custom headers to any server.
            custom = os.environ.get("OPENAI_CUSTOM_HEADERS", "").split("\n")
            names = [line.partition(":")[0].strip() for line in custom if ":" in line]
            headers = dict.fromkeys([*names, "OpenAI-Organization", "OpenAI-Project"], openai.omit)
            headers = {key: omit for key, omit in headers.items() if key.lower() != "authorization"}
            headers["Authorization"] = f"Bearer {server.key or 'none'}"
        if "api-version" in query and server.key:  # Azure
            headers["api-key"] = server.key
        if server.url.startswith("http://"):
            # llama.cpp hangs up after a stream without saying so, and the next call would fail.
            headers["Connection"] = "close"
        try:
            http = openai.DefaultAsyncHttpxClient(trust_env=kind != "local", mounts=direct_routes())
        except Exception:
            raise unusable_proxy() from None
        self._client = openai.AsyncOpenAI(
            base_url=address._replace(query="").geturl(),
            default_query=query,
            api_key=server.key or "none",
            default_headers=headers,
            max_retries=0,
            timeout=openai.Timeout(timeout, connect=min(timeout, 10)),
            http_client=http,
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
        """A refusal is remembered only if it was no server error, and doing without helped."""
        refused, lasting = set(self._refused), set[str]()
        # The engine times the silences of a reply, since it knows when one waits in a queue.
        timeout = openai.Timeout(None, connect=10) if self._kind != "local" else openai.not_given
        while True:
            parameters = self._parameters(request, refused)
            try:
                chunks = await self._chat.create(stream=True, timeout=timeout, **parameters)
            except openai.APIStatusError as error:
                if error.status_code not in (400, 404, 413, 422, 500, 501) or (
                    self._server.explain(error).fatal and error.status_code != 404
                ):
                    raise
                said = str(error.body)
                named = (o for o, sign in _OPTIONAL.items() if re.search(sign, said, re.IGNORECASE))
                option = next((option for option in named if option in parameters), None)
                if not (option or request.max_tokens or _OUR_CAP in refused):
                    option = _OUR_CAP if _CAP_TOO_HIGH.search(said) else None
                if option:
                    refused.add(option)
                    lasting |= {option} if error.status_code != 500 else set()
                elif (request.max_tokens or 0) > 2000 and re.search(
                    "max_(completion_)?tokens", said
                ):
                    request = replace(request, max_tokens=(request.max_tokens or 0) // 2)
                else:
                    raise
            else:
                chosen = settings_words(request.settings)
                for option in lasting - self._refused:
                    if option.removeprefix("reasoning_") in chosen and option != "max_tokens":
                        note(f"{self._server.model} refuses the setting {option}, so none is sent.")
                self._refused |= lasting
                return chunks

    def _parameters(self, request: Request, refused: set[str]) -> dict[str, Any]:
        system = [{"role": "system", "content": request.system}] if request.system else []
        messages: list[dict[str, Any]] = [*system, *map(_message, request.messages)]
        parameters: dict[str, Any] = {"model": self._name, "messages": messages}
        if self._marks_cache and "prompt_cache_options" not in refused:
            parameters["prompt_cache_options"] = {"mode": "explicit"}
            if request.shared:
                _mark_shared(messages[len(system)], request.shared)
        if request.prefill:
            messages.append({"role": "assistant", "content": request.prefill})
            if self._kind != "local":  # vLLM needs telling
                continuing = {"continue_final_message": True, "add_generation_prompt": False}
                parameters["extra_body"] = continuing
        if request.stop_at:
            parameters["stop"] = [request.stop_at]
        if cap := request.max_tokens or (None if _OUR_CAP in refused else LONGEST_REPLY):
            renamed = "max_tokens" in refused
            parameters["max_completion_tokens" if renamed else "max_tokens"] = cap
        if "stream_options" not in refused:
            parameters["stream_options"] = {"include_usage": True}
        # The prompt describes the reply's shape too, so a server without schemas still works.
        if request.schema and "response_format" not in refused:
            shape = {"name": "reply", "schema": request.schema, "strict": True}
            parameters["response_format"] = {"type": "json_schema", "json_schema": shape}
        if request.odds:
            parameters |= {"logprobs": True, "top_logprobs": 20}
        settings = request.settings or Settings()
        sampling = {
            "temperature": settings.temperature,
            "seed": settings.seed,
            "reasoning_effort": settings.effort or None,
        }
        if self._kind == "local" and settings.temperature is None:
            sampling["temperature"] = LOCAL_TEMPERATURE if request.creative else 0
        return parameters | {
            k: v for k, v in sampling.items() if v is not None and k not in refused
        }

    @property
    def connection(self) -> tuple[openai.AsyncOpenAI, Server]:
        """For the same server's other endpoints."""
        return self._client, self._server

    def batch_service(self) -> BatchService:
        from playground.models.openai_batches import OpenAIBatches

        # A batch cannot ask again with a lower cap, and OpenAI's models have limits of their own.
        parameters = partial(self._parameters, refused={"stream_options", "max_tokens", _OUR_CAP})
        return OpenAIBatches(self._client, self._server, parameters, _pieces)

    async def names(self) -> list[str]:
        try:
            return sorted([model.id async for model in self._client.models.list()])
        except Exception as error:
            raise self._server.explain(error) from None

    async def close(self) -> None:
        await self._client.close()


def _message(turn: Message) -> dict[str, object]:
    """The protocol has no mark for a tool that failed, so the result says it."""
    if turn.failed:
        turn = replace(turn, text=f"[The call failed] {turn.text}", failed=False)
    return in_openai_shape(turn)


def _mark_shared(message: dict[str, Any], length: int) -> None:
    content = message["content"]
    text, images = (content, []) if isinstance(content, str) else (content[0]["text"], content[1:])
    mark = {"prompt_cache_breakpoint": {"mode": "explicit"}}
    rest = [{"type": "text", "text": text[length:]}] if text[length:] else []
    message["content"] = [{"type": "text", "text": text[:length], **mark}, *rest, *images]


def _content(content: Any, kind: type[Text | Thought] = Text) -> Iterator[Piece]:
    """Text, or a list of parts in which thinking is a list of its own."""
    for part in content if isinstance(content, list) else [content]:
        if isinstance(part, str) and part:
            yield kind(part)
        elif isinstance(part, dict) and part.get("type") in ("thinking", "reasoning"):
            yield from _content(part.get("thinking") or part.get("text"), Thought)
        elif isinstance(part, dict):
            yield from _content(part.get("text"), kind)


def _pieces(chunk: Any) -> Iterator[Piece]:
    """Of a chunk of a stream, or of a whole reply."""
    for choice in (chunk.choices or [])[:1]:
        delta = getattr(choice, "delta", None) or getattr(choice, "message", None)
        thought = getattr(delta, "reasoning", "") or getattr(delta, "reasoning_content", "")
        yield from _content(thought, Thought)
        if choice.logprobs and choice.logprobs.content:
            likeliest = choice.logprobs.content[0].top_logprobs
            yield Odds({token.token: round(math.exp(token.logprob), 6) for token in likeliest})
        yield from _content(getattr(delta, "content", ""))
        if refusal := getattr(delta, "refusal", ""):
            yield Text(refusal)
            yield End("refused", "refusal")
        if reason := str(choice.finish_reason or "").lower():
            yield End(_ENDINGS.get(reason, "error"), reason, reason in _PASSING)
    if (usage := chunk.usage) and usage.prompt_tokens is not None:
        prompt, output = int(usage.prompt_tokens), usage.completion_tokens
        if (usage.total_tokens or 0) > prompt + (output or 0):  # thinking is counted apart
            output = usage.total_tokens - prompt
        details = usage.prompt_tokens_details
        read, written = (
            int(getattr(details, n, 0) or 0) for n in ("cached_tokens", "cache_write_tokens")
        )
        yield Usage(prompt, output, read, written, _stated_cost(usage))


def _stated_cost(usage: Any) -> float | None:
    """With the user's own provider key, OpenRouter's `cost` is only its fee."""
    parts: list[Any] = [getattr(usage, "cost", None)]
    if getattr(usage, "is_byok", False):
        parts.append((getattr(usage, "cost_details", None) or {}).get("upstream_inference_cost"))
    known = all(isinstance(part, int | float) and 0 <= part < math.inf for part in parts)
    return float(sum(parts)) if known else None
