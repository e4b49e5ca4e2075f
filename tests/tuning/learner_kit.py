"""A scripted checker that judges near chance, but whose features tell what people rate."""

import math
import random
import re
import zlib

import numpy as np

from playground.models.local.model import Local
from playground.models.local.weights import Weights
from playground.models.protocol import End, Odds, Text, Usage
from tests.kit import write_rows

SIZE = 96  # features
NOISE = 0.5  # in each feature, where a word gives 1
QUESTION = "Is it polite?"
POLITE = f'name = "Polite"\n\n[[criteria]]\nquestion = "{QUESTION}"\n'
WORDS = re.findall(r"\w+", "we got your letter about the parcel and will look at it today or soon")
KIND, RUDE = "sorry kindly thanks", "fault never nonsense"


def _random(text):
    return np.random.default_rng(zlib.crc32(text.encode()))


class Checker:
    """Its features are the sum of a fixed vector for each word, and noise.

    Its own odds are noise too, but for a slight lean towards a reply that says sorry.
    Near copies of a prompt get the same noise.
    """

    def __init__(self):
        self.prompts = []

    async def stream(self, request):
        self.prompts.append(prompt := request.messages[-1].text)
        words = re.findall(r"[a-z]+", prompt.lower())
        chance = _random(" ".join(words))
        lean = chance.normal(-0.7, 1) + 0.3 * ("sorry" in words)
        features = sum(_random(word).normal(size=SIZE) for word in sorted(set(words)))
        features = features + chance.normal(0, NOISE, SIZE)
        yes = 1 / (1 + math.exp(-lean))
        yield Text("yes" if yes > 0.5 else "no")
        yield Odds({"yes": yes, "no": 1 - yes}, features.astype("<f2").tobytes())
        yield Usage(len(words), 1)
        yield End("complete")

    async def close(self):
        pass


def scripted_checker(monkeypatch):
    """Answers for every local checker, such as `--critic local`. Nothing is downloaded."""
    checker, connect, needs_download = Checker(), Local.connect, Weights.needs_download.fget
    monkeypatch.setattr(
        Local, "connect", lambda self, status: connect(self, status) if self.writes else checker
    )
    monkeypatch.setattr(
        Weights, "needs_download", property(lambda self: not self.is_t5 and needs_download(self))
    )
    return checker


def letters(number):
    """A word of its own for each number. Answers that differ only in digits are copies."""
    return "zq" + "".join(chr(ord("a") + int(digit)) for digit in str(number))


def rated(size=60, first=0, name="rows.jsonl"):
    """People pass the even rows, which have the kind words, and fail the odd ones."""
    rows = []
    for n in range(first, first + size):
        words = [*random.Random(n).sample(WORDS, 5), RUDE if n % 2 else KIND, letters(n)]
        rows.append(
            {"id": f"r{n}", "answer": " ".join(words), "human": "fail" if n % 2 else "pass"}
        )
    write_rows(name, rows)
    return rows
