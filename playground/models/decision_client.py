"""Sends questions to OpenAI's `/v1/decisions` or Ollama's `/v1/systemone`, through the openai SDK.

A request's `schema` holds its questions by name. Each has `instructions` and, unless it is a yes or
no question, `levels` (lowest first) or `choices`: a description for each option. The reply is JSON:
for each name, the probability of each option, or null where the model refused.
"""

import json
import re
from collections.abc import AsyncGenerator
from typing import Any

import openai

from playground.models.compatible import Compatible
from playground.models.images import image_data
from playground.models.model import Model
from playground.models.protocol import Client, End, ModelError, Piece, Request, Text, Usage

_TOO_LONG = re.compile(r"prompt \d+ has \d+ tokens")
_WAIT = openai.Timeout(None, connect=10)  # the engine times the silence


class DecisionClient:
    """A model that does not decide is passed on to the chat client."""

    def __init__(self, model: Model, chat: Client, of_openai: bool) -> None:
        assert isinstance(chat, Compatible)
        self._model, self._chat, self._of_openai = model, chat, of_openai
        self._sdk, self._server = chat.connection
        if of_openai:
            self._decisions = self._sdk.decisions  # imports its types, so not on the event loop

    def stream(self, request: Request) -> AsyncGenerator[Piece]:
        return self._decide(request) if self._model.decides else self._chat.stream(request)

    async def _decide(self, request: Request) -> AsyncGenerator[Piece]:
        questions = request.schema or {}
        ask = self._ask_openai if self._of_openai else self._ask_ollama
        with self._server.explaining():
            reply = await ask(request, questions)
            if counted := reply.get("usage"):
                yield _usage(counted)
            try:
                odds = _read(reply["answers"], questions)
            except (LookupError, TypeError, ValueError, AttributeError):
                raise ModelError(
                    f"{self._model.name} did not answer every question with probabilities: "
                    "check the server's address, and try again.",
                    retry=True,
                ) from None
        yield Text(json.dumps(odds))
        yield End("complete")

    async def _ask_openai(self, request: Request, questions: dict[str, Any]) -> Any:
        text = request.messages[0].text
        parts = [{"type": "input_text", "text": text}]
        parts += [{"type": "input_image", "image_url": image} for image in request.images]
        shown: Any = [{"role": "user", "content": parts}] if request.images else text
        reply = await self._decisions.with_raw_response.create(
            model=self._model.id,
            input=shown,
            questions=[_for_openai(*each) for each in questions.items()],
            timeout=_WAIT,
        )
        return json.loads(reply.content)

    async def _ask_ollama(self, request: Request, questions: dict[str, Any]) -> Any:
        body: dict[str, Any] = {
            "model": self._model.id,
            "state": request.messages[0].text,
            "questions": {name: _for_ollama(question) for name, question in questions.items()},
        }
        if request.images:
            body["images"] = [data[1] for data in map(image_data, request.images) if data]
        try:
            return await self._sdk.post(
                "/systemone", body=body, cast_to=object, options={"timeout": _WAIT}
            )
        except openai.BadRequestError as error:
            if _TOO_LONG.search(str(error.body)):
                raise self._server.refusal(413, error.body) from None
            raise

    async def names(self) -> list[str]:
        return [] if self._of_openai else await self._chat.names()

    async def close(self) -> None:
        await self._chat.close()


def _for_openai(name: str, question: dict[str, Any]) -> Any:
    asked = {"type": "predicate", "name": name, "instructions": question["instructions"]}
    if levels := question.get("levels"):
        listed = [{"label": label, "description": text} for label, text in levels.items()]
        return asked | {"type": "score", "levels": listed}
    if choices := question.get("choices"):
        listed = [{"value": value, "description": text} for value, text in choices.items()]
        return asked | {"type": "choice", "choices": listed}
    return asked


def _for_ollama(question: dict[str, Any]) -> dict[str, Any]:
    asked = {"type": "noul", "instructions": question["instructions"]}
    if levels := question.get("levels"):
        return asked | {"type": "score", "criteria": list(levels.values())}
    if choices := question.get("choices"):
        return asked | {"type": "choice", "criteria": choices}
    return asked


def _usage(counted: dict[str, Any]) -> Usage:
    details = counted.get("input_tokens_details") or {}
    read, written = (int(details.get(n) or 0) for n in ("cached_tokens", "cache_write_tokens"))
    return Usage(
        int(counted["input_tokens"]), int(counted.get("output_tokens") or 0), read, written
    )


def _read(answers: Any, questions: dict[str, Any]) -> dict[str, dict[str, float] | None]:
    """OpenAI lists its answers in the order of the questions, and Ollama gives them by name."""
    if isinstance(answers, list):
        given = zip(questions, answers, strict=True)
        answers = {answer.get("name") or name: answer for name, answer in given}
    return {name: _odds(answers[name], question) for name, question in questions.items()}


def _odds(answer: dict[str, Any], question: dict[str, Any]) -> dict[str, float] | None:
    if answer["type"] == "refusal":
        return None
    if options := question.get("levels") or question.get("choices"):
        given = answer["probabilities"]
        if isinstance(given, list):
            given = {str(each["value"]): each["probability"] for each in given}
        keys = map(str, range(len(options))) if "levels" in question else options
        named = dict(zip(keys, options, strict=True))
        odds = {named[key]: float(chance) for key, chance in given.items()}
    else:
        yes = float(answer["noul" if answer["type"] == "noul" else "probability"])
        odds = {"yes": yes, "no": 1 - yes}
    if not (any(odds.values()) and all(0 <= chance <= 1 for chance in odds.values())):
        raise ValueError("These are no probabilities.")
    return {option: round(chance, 6) for option, chance in odds.items()}
