"""The providers that speak OpenAI's protocol: OpenAI, Ollama and the config file's endpoints."""

import os
import re
from typing import Literal

from playground.models.faults import Server
from playground.models.model import Model, OnStatus, published_price
from playground.models.protocol import Client, ModelError, Request, Usage
from playground.session.records import Settings

OPENAI = "https://api.openai.com/v1"
OLLAMA_CONTEXT = 4096
# No server says which of its models think, so their names have to tell.
_THINKERS = re.compile(
    r"(^|/)o\d|gpt-([5-9]|oss)|gemini-(2\.5|[3-9])|claude-[a-z]+-[5-9]|qwq|magistral"
    r"|qwen-?3(?!.*(instruct|coder))|deepseek-r\d|(?<!non-)(thinking|reason(er|ing))",
    re.IGNORECASE,
)


def _connect(model: Model, url: str, variable: str, *, needs_key: bool) -> Client:
    from playground.models.compatible import Compatible

    key = os.environ.get(variable, "").strip() if variable else ""
    if needs_key and not key:
        raise model.missing_key(variable)
    server = Server(model.name, url, variable or "the variable that api_key_env names", key)
    kind: Literal["openai", "other"] = "openai" if isinstance(model, OpenAI) else "other"
    try:
        return Compatible(model.id, server, model.config.timeout, kind)
    except ModelError:
        raise
    except Exception:
        raise ModelError(
            f"The address for {model.name} is not valid: correct it.", fatal=True
        ) from None


class _Hosted(Model):
    def thinks_with(self, settings: Settings | None) -> bool:
        if settings and settings.effort:
            return settings.effort != "none"
        return bool(_THINKERS.search(self.id))

    def list_price(self, usage: Usage) -> float | None:
        return published_price(self, usage, self.address)


class OpenAI(_Hosted):
    KEY_VARIABLES = ("OPENAI_API_KEY",)
    SUGGESTED = USUAL = "openai:gpt-6-sol", "openai:gpt-6-luna"
    lets_assistant_open = takes_batches = fetches_images = True

    @property
    def takes_tool_history(self) -> bool:
        return True

    @property
    def takes_images(self) -> bool:
        return True  # one of its models that takes none refuses the request

    @property
    def keeps_cap(self) -> bool:
        return self.address == OPENAI

    @property
    def takes(self) -> tuple[str, ...]:
        """Its reasoning models refuse a temperature."""
        reasons = re.match(r"o\d|gpt-([5-9]|\d\d)", self.id)
        return tuple(name for name in super().takes if not (reasons and name == "temperature"))

    @property
    def address(self) -> str:
        return os.environ.get("OPENAI_BASE_URL") or OPENAI

    def list_price(self, usage: Usage) -> float | None:
        """A gateway with no prices of its own is taken to charge OpenAI's."""
        there = None if self.address == OPENAI else super().list_price(usage)
        return published_price(self, usage) if there is None else there

    def connect(self, status: OnStatus) -> Client:
        return _connect(self, self.address, "OPENAI_API_KEY", needs_key=self.address == OPENAI)


class Ollama(_Hosted):
    KEY_VARIABLES = ("OLLAMA_API_KEY",)
    lets_assistant_open = queues = True

    @property
    def address(self) -> str:
        return os.environ.get("OLLAMA_HOST", "").strip()

    def cut_prompt(self, request: Request, usage: Usage) -> str:
        """Ollama does not say when it cuts a prompt, but its count of tokens shows it.

        Some versions cut to the size of the context, and others to half of it plus two or three
        tokens. Old turns may also be dropped whole.
        """
        filled = usage.input > 0 and usage.input % 2048 == 0
        halved = usage.input % 256 in (2, 3) and request.estimated_tokens > 2 * usage.input > 1000
        words = sum(len(turn.text.split()) for turn in request.messages)  # each is a token or more
        too_few = request.estimated_tokens > OLLAMA_CONTEXT / 2 and words > usage.input > 0
        if filled or halved or too_few:
            return (
                f"Ollama cut the prompt for {self.name} to {usage.input:,} tokens: raise "
                "OLLAMA_CONTEXT_LENGTH on its server."
            )
        return ""

    def warning(self, request: Request) -> str:
        if request.estimated_tokens <= OLLAMA_CONTEXT:
            return ""
        return (
            f"A prompt for {self.name} may exceed Ollama's default context of {OLLAMA_CONTEXT:,} "
            "tokens, and Ollama cuts in silence: raise OLLAMA_CONTEXT_LENGTH on its server."
        )

    def list_price(self, usage: Usage) -> float | None:
        """Its cloud charges for tokens, at prices that are not listed."""
        in_cloud = re.match(r"\w+://([\w.-]+\.)?ollama\.com[:/]", ollama_url(self.address))
        return None if in_cloud or self.id.endswith("cloud") else 0

    def connect(self, status: OnStatus) -> Client:
        url = ollama_url(self.address)
        return _connect(self, url, "OLLAMA_API_KEY", needs_key=False)


def ollama_url(setting: str) -> str:
    """Reads OLLAMA_HOST as Ollama does."""
    scheme, _, rest = setting.strip().strip("\"'").strip().rpartition("://")
    place, _, path = rest.partition("/")
    if place == "ollama.com":
        scheme = scheme or "https"
    if place.count(":") > 1 and not place.startswith("["):
        place = f"[{place}]"
    host, colon, port = place.rpartition(":")
    if not colon or "]" in port:
        host, port = place, ""
    host = {"": "127.0.0.1", "0.0.0.0": "127.0.0.1", "[::]": "[::1]"}.get(host, host)
    port = port or ("" if scheme else "11434")
    path = f"/{path}".rstrip("/").removesuffix("/v1")
    return f"{scheme or 'http'}://{host}{':' if port else ''}{port}{path}/v1"


class AtEndpoint(_Hosted):
    @property
    def address(self) -> str:
        return self.config.endpoints[self.provider].base_url

    @property
    def takes_prefill(self) -> bool:
        return self.config.endpoints[self.provider].prefill

    @property
    def takes_tool_history(self) -> bool:
        return self.config.endpoints[self.provider].tools

    @property
    def takes_images(self) -> bool:
        return self.config.endpoints[self.provider].images

    @property
    def reuses_drafts(self) -> bool:
        return self.config.endpoints[self.provider].reuse

    def connect(self, status: OnStatus) -> Client:
        variable = self.config.endpoints[self.provider].api_key_env
        return _connect(self, self.address, variable, needs_key=bool(variable))
