"""OpenAI's `/v1/decisions`, and Ollama's `/v1/systemone` and `/api/show`, as they are documented.

The model is sound and simple, like the chat critic. It refuses a question about a secret.
"""

import json
import re

ABILITIES = {"nimble": ["decision", "tools"], "clef": ["decision", "vision"]}
TOKENS = 1000


def part(text, name):
    return "\n".join(m[2] for m in re.finditer(rf"<({name}-\w{{12}})>\n(.*?)\n</\1>", text, re.S))


def chance_of_yes(instructions, text):
    if claim := instructions.partition("\nThe sentence: ")[2]:
        return 0.9 if json.loads(claim) in part(text, "context") else 0.1
    draft = (part(text, "draft") or part(text, "assistant")).lower()
    word = re.findall(r"\w+", instructions.splitlines()[0])[-1].lower()
    return 0.9 if word in draft else 0.55 if "perhaps" in draft else 0.1


def chances(options, text):
    """The answer that says good, or the draft's number as a position from 1."""
    number = re.search(r"\d+", part(text, "draft"))
    best = int(number[0]) - 1 if number else int("good" in part(text, "answer-B"))
    return [0.8 if n == best else 0.2 / (len(options) - 1) for n in range(len(options))]


def for_openai(question, text):
    answer = {"type": question["type"], "name": question["name"]}
    if "secret" in question["instructions"]:
        return answer | {"type": "refusal"}
    if question["type"] == "predicate":
        return answer | {"probability": chance_of_yes(question["instructions"], text)}
    levels = question.get("levels")
    assert not levels or 2 <= len(levels) <= 10
    values = range(len(levels)) if levels else [each["value"] for each in question["choices"]]
    odds = zip(values, chances(values, text), strict=True)
    return answer | {"probabilities": [{"value": v, "probability": p} for v, p in odds]}


def for_ollama(question, text):
    if (kind := question["type"]) == "noul":
        return {"type": kind, "noul": chance_of_yes(question["instructions"], text)}
    options = question["criteria"]
    assert 2 <= len(options) <= (10 if kind == "score" else 26)
    keys = options if kind == "choice" else map(str, range(len(options)))
    return {"type": kind, "probabilities": dict(zip(keys, chances(options, text), strict=True))}


class DecisionService:
    def __init__(self):
        self.requests = []
        self.instead = None  # a status and a body

    def post(self, path, data):
        """The status and the text of the reply, or None for another service's path."""
        if path.endswith("/api/show"):
            listed = ABILITIES.get(json.loads(data)["model"], ["completion"])
            return 200, json.dumps({"capabilities": listed})
        if not path.endswith(("/v1/decisions", "/v1/systemone")):
            return None
        self.requests.append(body := json.loads(data))
        status, reply = self.instead or self.reply(body, len(data))
        return status, json.dumps(reply)

    def reply(self, body, size):
        questions, usage = body["questions"], {"input_tokens": TOKENS, "output_tokens": 3}
        if "input" in body:
            assert 1 <= len(questions) <= 400
            shown = body["input"]
            text = shown if isinstance(shown, str) else shown[0]["content"][0]["text"]
            return 200, {"answers": [for_openai(q, text) for q in questions], "usage": usage}
        if size > 64 << 10 and not body.get("images"):
            return 413, {"error": "request body too large"}
        assert 1 <= len(questions) <= 64
        answers = {name: for_ollama(q, body["state"]) for name, q in questions.items()}
        return 200, {"answers": answers, "usage": usage}
