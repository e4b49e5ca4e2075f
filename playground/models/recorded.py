"""Stands in for the local models in a lesson, with the answers that they once gave."""

import base64
import functools
import re
from collections.abc import AsyncGenerator
from dataclasses import dataclass

import tomli

from playground.files.reading import shipped
from playground.models.local.model import Local
from playground.models.local.weights import BEST
from playground.models.model import OnStatus
from playground.models.protocol import Client, End, ModelError, Odds, Piece, Request, Text, Usage
from playground.session.records import Call
from playground.text import digest

RECORDED = {role: f"recorded:{repo}" for role, repo in BEST.items()}


def _gist(model: str, call: Call | Request) -> str:
    """A prompt without the spacing, marks and letter case that a learner may type otherwise."""
    parts = [model, call.system, call.prefill, *(turn.text for turn in call.messages)]
    return re.sub(r"[\s.,?“”\"]+", "", "|".join(parts).lower())


@functools.cache
def _answers() -> dict[str, Call]:
    from playground.session.reading import load_session

    session = load_session(shipped("lessons/recorded")["answers"])
    return {_gist(call.model.partition(":")[2], call): call for call in session.all(Call)}


def features_key(model: str, call: Call | Request) -> str:
    return digest(_gist(model, call))


@functools.cache
def _features() -> dict[str, str]:
    """In base64. Only the lesson on learning has them."""
    return tomli.loads(shipped("lessons/recorded")["features"].read_text("ascii"))


class Recorded(Local):
    SUGGESTED = ()

    @property
    def name(self) -> str:
        return f"recorded:{self.id}"

    @property
    def download(self) -> str:
        return ""

    @property
    def size_is_unknown(self) -> bool:
        return False

    @property
    def needs_consent(self) -> bool:
        return False

    @property
    def note(self) -> str:
        return "a recording, for the lessons"

    @property
    def caveat(self) -> str:
        return "These answers are a recording of a real model. ctrl+t swaps in a live one."

    def connect(self, status: OnStatus) -> Client:
        if self.id not in BEST.values():
            raise ModelError(f"There is no recording of {self.id}.", fatal=True)
        return _Player(self.id, _answers())


@dataclass
class _Player:
    model: str
    answers: dict[str, Call]

    async def stream(self, request: Request) -> AsyncGenerator[Piece]:
        if not (call := self.answers.get(_gist(self.model, request))):
            raise ModelError(
                "The recording has no answer to this. Use the lesson's own words, or choose a "
                "live model with ctrl+t, or with “Swap the author” (ctrl+p)."
            )
        usage = Usage(call.input_tokens, call.output_tokens)
        features = base64.b64decode(_features().get(features_key(self.model, request), ""))
        for piece in (Text(call.reply), Odds(call.odds, features), usage, End(call.ending)):
            yield piece

    async def names(self) -> list[str]:
        return []

    async def close(self) -> None:
        pass
