"""Decision models: they answer many closed questions in one call, with probabilities alone."""

import json
import os
import time
from dataclasses import dataclass, field, replace

from playground.models.hosted import Ollama, OpenAI, ollama_url
from playground.models.model import DecisionLimits, Model, OnStatus, published_price
from playground.models.protocol import Client, Request, Usage

LOOK_UP_TIMEOUT = 5  # seconds
LOOK_UP_AGAIN = 10  # seconds after a look-up that failed: the model may have been pulled since


def _with_decisions(model: Model, chat: Client) -> Client:
    from playground.models.decision_client import DecisionClient

    return DecisionClient(model, chat, of_openai=isinstance(model, OpenAI))


class Decisions(OpenAI):
    """OpenAI's decisions endpoint."""

    SUGGESTED = ("decisions:gpt-6-luna",)  # type: ignore[assignment]
    USUAL = ()  # type: ignore[assignment]
    takes_batches = False

    @property
    def decides(self) -> DecisionLimits:
        return DecisionLimits(questions=400, choices=255)

    @property
    def takes(self) -> tuple[str, ...]:
        return ()

    @property
    def keeps_cap(self) -> bool:
        return True  # it writes nothing

    def list_price(self, usage: Usage) -> float | None:
        return published_price(replace(self, provider="openai-decisions"), usage)

    def connect(self, status: OnStatus) -> Client:
        return _with_decisions(self, super().connect(status))


@dataclass
class _Listing:
    abilities: list[object] = field(default_factory=list)
    holds_until: float = 0


@dataclass(frozen=True)
class AnyOllama(Ollama):
    """A chat model, unless its server lists it as a decision model."""

    _listing: _Listing = field(default_factory=_Listing, compare=False, repr=False)

    @property
    def needs_look_up(self) -> bool:
        return time.monotonic() >= self._listing.holds_until

    def look_up(self) -> None:
        import http.client
        import urllib.request

        if not self.needs_look_up:
            return
        try:
            request = urllib.request.Request(
                f"{ollama_url(self.address).removesuffix('/v1')}/api/show",
                json.dumps({"model": self.id}).encode(),
                {"Content-Type": "application/json"},
            )
            if key := os.environ.get("OLLAMA_API_KEY", "").strip():
                request.add_unredirected_header("Authorization", f"Bearer {key}")
            with urllib.request.urlopen(request, timeout=LOOK_UP_TIMEOUT) as reply:
                self._listing.abilities = list(json.load(reply).get("capabilities") or ())
            self._listing.holds_until = float("inf")
        except (OSError, ValueError, TypeError, AttributeError, http.client.HTTPException):
            # The call that follows meets the same trouble, and explains it.
            self._listing.holds_until = time.monotonic() + LOOK_UP_AGAIN

    @property
    def decides(self) -> DecisionLimits | None:
        if "decision" not in self._listing.abilities:
            return None
        return DecisionLimits(questions=64, choices=26, size=64 << 10, size_with_images=32 << 20)

    @property
    def takes(self) -> tuple[str, ...]:
        return () if self.decides else super().takes

    @property
    def takes_images(self) -> bool:
        return "vision" in self._listing.abilities if self.decides else super().takes_images

    def cut_prompt(self, request: Request, usage: Usage) -> str:
        """For a decision, Ollama refuses a prompt that is too long."""
        return "" if self.decides else super().cut_prompt(request, usage)

    def warning(self, request: Request) -> str:
        return "" if self.decides else super().warning(request)

    def connect(self, status: OnStatus) -> Client:
        return _with_decisions(self, super().connect(status))
