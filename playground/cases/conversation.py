"""The turns of a conversation."""

from dataclasses import dataclass
from typing import Literal

from playground.files.toml import Part


@dataclass(frozen=True, kw_only=True, slots=True)
class Message(Part):
    role: Literal["user", "assistant"]
    text: str
