"""What a critic has learned from ratings, as a rubric's file carries it: numbers and digests."""

import base64
import contextlib
import re
import struct
from functools import cached_property
from typing import TYPE_CHECKING, Self

from pydantic import Field, ModelWrapValidatorHandler, model_validator

from playground.files.toml import Form

if TYPE_CHECKING:
    from playground.probe import Vector

HEADING = "# What the critic has learned from ratings. Delete these tables to unlearn it."
SECTION = re.compile(
    rf"(?:\r?\n)?(?:^{HEADING}\r?\n)?^\[\[learned\]\][ \t\r]*$(?:\n\w+ *=.*)*\n?", re.MULTILINE
)
_ROW = struct.Struct("<6sh")  # an answer's digest, and a thousand times its log odds


class Learned(Form):
    """Log odds of yes, from the critic's own, the answer's length and the critic's features."""

    model: str  # with the revision of its weights
    prompts: str  # a digest of what we wrap a question in
    wording: str  # a digest of the criterion or, for whole answers, of all the criteria
    ratings: int = Field(ge=0)
    odds_weight: float
    length_weight: float
    bias: float
    weights: str  # a byte for each feature, in base64
    weight_step: float
    centre: str  # the rated answers' mean features, in the same form
    centre_step: float
    spread: float = Field(ge=0)  # their mean squared distance from that centre
    rows: str  # for each rated answer: its log odds by a fit that had not seen it

    @model_validator(mode="wrap")
    @classmethod
    def _is_whole(cls, given: object, read: ModelWrapValidatorHandler[Self]) -> Self:
        """Nobody can fix these numbers by hand, so every fault has the same cure."""
        with contextlib.suppress(ValueError):
            found = read(given)
            packs = found.weights, found.centre, found.rows
            weights, centre, rows = (base64.b64decode(x, validate=True) for x in packs)
            if weights and len(weights) == len(centre) and not len(rows) % _ROW.size:
                return found
        raise ValueError("it is damaged: delete it, and run `playground align` again")

    def __eq__(self, other: object) -> bool:
        """By the fields alone: pydantic would compare the arrays that are cached beside them."""
        return isinstance(other, Learned) and self.model_dump() == other.model_dump()

    def __hash__(self) -> int:
        return hash((self.wording, self.weights))

    @property
    def belongs_to(self) -> tuple[str, str]:
        return f"{self.model} {self.prompts}", self.wording

    @cached_property
    def vector(self) -> "Vector":
        return unpacked(self.weights, self.weight_step)

    @cached_property
    def rated(self) -> dict[str, float]:
        """The rows, by `Session.row_key`."""
        return {
            key.hex(): lean / 1000 for key, lean in _ROW.iter_unpack(base64.b64decode(self.rows))
        }

    @cached_property
    def unseen(self) -> dict[str, float]:
        """The same, and by the key's first part alone, which near copies share."""
        return {key[:8]: lean for key, lean in self.rated.items()} | self.rated

    def lean(self, own: float, length: float, features: "Vector") -> float:
        plain = self.odds_weight * own + self.length_weight * length
        return plain + self.bias + float(self.vector @ features)


def packed(vector: "Vector") -> tuple[str, float]:
    step = float(f"{abs(vector).max() / 126:.4g}") or 1.0
    return base64.b64encode((vector / step).round().astype("int8").tobytes()).decode(), step


def unpacked(text: str, step: float) -> "Vector":
    import numpy as np

    whole = np.frombuffer(base64.b64decode(text), "int8")
    return np.asarray(whole * np.float32(step), "float32")


def packed_rows(leans: dict[str, float]) -> str:
    def thousandths(lean: float) -> int:
        return max(-30_000, min(30_000, round(lean * 1000) or (1 if lean > 0 else -1)))

    rows = (_ROW.pack(bytes.fromhex(key), thousandths(lean)) for key, lean in sorted(leans.items()))
    return base64.b64encode(b"".join(rows)).decode()


def section_of(learned: tuple[Learned, ...]) -> str:
    import tomli_w

    tables = (f"[[learned]]\n{tomli_w.dumps(each.model_dump())}" for each in learned)
    return f"\n{HEADING}\n" + "\n".join(tables) if learned else ""
