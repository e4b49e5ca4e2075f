"""Which weights a `local` name means, and where they are kept."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

from playground.errors import BadInput
from playground.files.writing import cache_folder

SMOLLM2 = "HuggingFaceTB/SmolLM2-1.7B-Instruct"
FLAN = "google/flan-t5-large"
BEST = {"author": SMOLLM2, "critic": FLAN}  # what a user's `local` means, by role


@dataclass(frozen=True)
class Known:
    """A model that we can convert from its checkpoint. All are under the Apache-2.0 licence."""

    checkpoint: float  # gigabytes
    # The repository, name and revision of the makers' own GGUF file, which needs no converting.
    ready: tuple[str, str, str] | None = None
    ready_size: float = 0
    t5: bool = False
    revision: str | None = None  # pinned: bias corrections and learning hold for these weights


KNOWN = {
    SMOLLM2: Known(
        3.4,
        (
            f"{SMOLLM2}-GGUF",
            "smollm2-1.7b-instruct-q4_k_m.gguf",
            "2d4a76a30b4af41ecd395c35725ac11688d4cfe4",
        ),
        1.1,
        revision="31b70e2e869a7173562077fd711b654946d38674",
    ),
    "HuggingFaceTB/SmolLM2-360M-Instruct": Known(
        0.7, revision="a10cc1512eabd3dde888204e902eca88bddb4951"
    ),
    "HuggingFaceTB/SmolLM2-135M-Instruct": Known(
        0.3, revision="12fd25f77366fa6b3b4b768ec3050bf629380bac"
    ),
    FLAN: Known(3.1, t5=True, revision="0613663d0d48ea86ba8cb3d7a44f0f65dc596a2a"),
    "google/flan-t5-base": Known(1.0, t5=True, revision="7bcac572ce56db69c1ea7c8af255c5d7c9672fc2"),
    "google/flan-t5-small": Known(
        0.3, t5=True, revision="0fc9ddf78a1e988dac52e2dac162b0ede4fd74ab"
    ),
}


@dataclass(frozen=True)
class Weights:
    repo: str  # empty for a file of the user's own
    file: str  # empty where the repository decides

    @classmethod
    def named(cls, name: str) -> "Weights":
        """A bare `local` that a session has stored is SmolLM2, in either role."""
        rest = name.partition(":")[2] or SMOLLM2
        on_hub = re.fullmatch(r"([\w-][\w.-]*/[\w.-]+)(?::(.+\.gguf))?", rest, re.IGNORECASE)
        if rest.lower().endswith(".gguf") and not (on_hub and on_hub[2]):
            return cls("", rest)
        if not on_hub:
            raise BadInput(
                f"'{name}' is not a local model: write local, local:OWNER/REPO, "
                "local:OWNER/REPO:FILE.gguf or local:PATH.gguf."
            )
        return cls(on_hub[1], on_hub[2] or "")

    @property
    def known(self) -> Known | None:
        return None if self.file else KNOWN.get(self.repo)

    @property
    def is_t5(self) -> bool:
        return bool(self.known and self.known.t5)

    @property
    def path(self) -> Path:
        """The finished GGUF file, or a T5's folder. It appears whole or not at all."""
        if not self.repo:
            return Path(os.path.expanduser(self.file))
        stem = re.sub(r"[^\w.-]", "--", f"{self.repo}/{self.file}".removesuffix("/"))
        return cache_folder() / (stem if self.is_t5 else f"{stem.removesuffix('.gguf')}.gguf")

    @property
    def needs_download(self) -> bool:
        return bool(self.repo) and not os.path.exists(self.path)

    def terms(self, size: float | None = None) -> str:
        """What a first use costs. `size` is the hub's own figure in gigabytes, if it was asked."""
        known = self.known
        if known and not size:
            size = known.ready_size or known.checkpoint
        what = f"is a {size:.1f} GB download" if size else "has to be downloaded"
        if known:
            return f"{self.repo} {what} under the Apache-2.0 licence."
        return f"{self.repo} {what}. Its licence is at https://huggingface.co/{self.repo}."
