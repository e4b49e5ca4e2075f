"""Which weights a `local` name means, and where they are kept."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

import platformdirs

from playground.errors import BadInput

DEFAULT_REPO = "HuggingFaceTB/SmolLM2-1.7B-Instruct"
# The family that is converted from safetensors, with the size of each download.
SMOLLM2 = {
    DEFAULT_REPO: "3.4 GB",
    "HuggingFaceTB/SmolLM2-360M-Instruct": "0.7 GB",
    "HuggingFaceTB/SmolLM2-135M-Instruct": "0.3 GB",
}


@dataclass(frozen=True)
class Weights:
    repo: str  # empty for a file of the user's own
    file: str  # empty where the repository decides

    @classmethod
    def named(cls, name: str) -> "Weights":
        rest = name.partition(":")[2] or DEFAULT_REPO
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
    def path(self) -> Path:
        """The finished GGUF file. It appears whole or not at all."""
        if not self.repo:
            return Path(os.path.expanduser(self.file))
        cache = os.environ.get("PLAYGROUND_CACHE") or platformdirs.user_cache_dir(
            "critique-playground"
        )
        stem = re.sub(r"[^\w.-]", "--", f"{self.repo}/{self.file}".removesuffix("/"))
        return Path(cache) / f"{stem.removesuffix('.gguf')}.gguf"

    @property
    def needs_download(self) -> bool:
        return bool(self.repo) and not os.path.exists(self.path)

    @property
    def terms(self) -> str:
        """What a first use costs, as far as it is known without the network."""
        if self.repo in SMOLLM2:
            return f"{self.repo} is a {SMOLLM2[self.repo]} download under the Apache-2.0 licence."
        return (
            f"{self.repo} has to be downloaded. Its size and licence are at "
            f"https://huggingface.co/{self.repo}."
        )
