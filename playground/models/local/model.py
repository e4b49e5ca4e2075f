"""The local provider: free models that run on this machine."""

import os

from playground.models.local.weights import BEST, SMOLLM2, Weights
from playground.models.model import Model, OnStatus
from playground.models.protocol import Client, Usage

SMALL = 2.3e9  # bytes: about four billion weights. Below that, written reasons are often false


class Local(Model):
    SUGGESTED = tuple(f"local:{repo}" for repo in BEST.values())
    bounds_lists = on_this_machine = True

    @property
    def weights(self) -> Weights:
        return Weights.named(f"local:{self.id}")

    @property
    def name(self) -> str:
        return f"local:{self.id or SMOLLM2}"

    def in_role(self, role: str) -> Model:
        return self if self.id else Local(self.provider, BEST[role], self.config)

    @property
    def is_small(self) -> bool:
        path = self.weights.path
        return bool(self.weights.known) or not os.path.isfile(path) or path.stat().st_size < SMALL

    @property
    def size_is_unknown(self) -> bool:
        return self.weights.needs_download and not self.weights.known

    async def fetch(self, status: OnStatus) -> None:
        from playground.models.local import process

        await process.fetch(self.name, status)

    @property
    def writes(self) -> bool:
        return not self.weights.is_t5

    @property
    def takes_prefill(self) -> bool:
        return self.writes

    @property
    def takes(self) -> tuple[str, ...]:
        return ("temperature", "seed", "max_tokens") if self.writes else ()

    @property
    def revision(self) -> str:
        known = self.weights.known
        return (known.revision or "") if known and known.t5 else ""

    @property
    def caveat(self) -> str:
        if not self.is_small:
            return ""
        skill = (
            "is a weak judge" if self.writes else "checks facts well, and learns the rest from d"
        )
        return f"This small critic {skill}. ctrl+l tests it, and ctrl+t swaps it."

    @property
    def download(self) -> str:
        return self.weights.terms() if self.weights.needs_download else ""

    def exact_download(self) -> str:
        from playground.models.local.fetching import true_terms

        return true_terms(self.weights)

    @property
    def needs_consent(self) -> bool:
        ours = self.weights in (Weights(repo, "") for repo in BEST.values())
        return not ours and (self.weights.needs_download or not self.weights.repo)

    @property
    def note(self) -> str:
        kind = "small, free" if self.writes else "a free critic"
        return f"{kind}, to download" if self.download else kind

    def list_price(self, usage: Usage) -> float | None:
        return 0

    def connect(self, status: OnStatus) -> Client:
        from playground.models.local.llama import LlamaClient
        from playground.models.local.t5 import T5Client

        return (
            LlamaClient(self.name, status, self.is_small)
            if self.writes
            else T5Client(self.name, status)
        )
