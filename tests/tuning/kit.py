"""Rated answers with a planted rule, and an author that reads what it is shown."""

import json
import random
import re
from collections import defaultdict

from tests.kit import write

FILLER = [
    "we",
    "got",
    "your",
    "letter",
    "about",
    "the",
    "parcel",
    "and",
    "will",
    "look",
    "at",
    "it",
    "today",
]


def planted(size=80, seed=0, group=2, name="rows.jsonl"):
    """People pass an answer that says sorry and has no “fault”. Their notes say so."""
    chance, rows = random.Random(seed), []
    for n in range(size):
        sorry, blames = n % 4 != 3, n % 4 == 2
        words = [*chance.sample(FILLER, 5), *["sorry"] * sorry, *["fault"] * blames, f"marker{n}x"]
        note = "" if sorry and not blames else f"It {'has fault' if blames else 'lacks sorry'}"
        rows.append(
            {
                "id": f"r{n}",
                "task": f"Answer letter {n}.",
                "answer": " ".join(words),
                "human": "fail" if note else "pass",
                "note": note and f"{note} (note{n}x)",
                "group": f"g{n // group}",
            }
        )
    write(name, "\n".join(map(json.dumps, rows)))
    return rows


def edits(*proposed):
    blank = dict.fromkeys(("reason", "target", "text", "second"), "") | {"expect": "yes"}
    return json.dumps({"edits": [blank | each for each in proposed]})


def kinds(seen):
    numbers = defaultdict(list)
    for n, how, word in re.findall(r'(?m)^(\d+)\. "It (has|lacks) (\w+) \(', seen.prompt):
        numbers[how, word].append(n)
    found = [
        {
            "name": f"It {how} {word}",
            "question": f"Does it say {word}?",
            "expect": "no" if how == "has" else "yes",
            "notes": ", ".join(notes),
        }
        for (how, word), notes in numbers.items()
    ]
    return json.dumps({"kinds": found})


def from_notes(seen):
    if '{"kinds"' in seen.prompt:
        return kinds(seen)
    found = dict.fromkeys(re.findall(r"It (has|lacks) (\w+) \(", seen.prompt))
    return edits(
        *(
            {
                "action": "add",
                "text": f"Does it say {word}?",
                "expect": "no" if how == "has" else "yes",
                "reason": f"People note that it {how} {word}.",
            }
            for how, word in found
        )
    )
