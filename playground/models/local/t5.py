"""Runs a flan-t5 model on CTranslate2: the odds of one token, for many prompts at once."""

import asyncio
import os
from collections.abc import AsyncGenerator
from dataclasses import dataclass
from pathlib import Path

from playground.models.local import process
from playground.models.local.weights import Weights
from playground.models.model import OnStatus
from playground.models.protocol import End, ModelError, Odds, Piece, Request, Text, Usage

LONGEST_PROMPT = 2048  # tokens: it was trained on no more
BATCH = 400  # tokens that a core takes together. A batch that has begun cannot be stopped
# The features are some logits of the first token, and of the tokens after these. Each step looks at
# the answer anew and costs little. Changing either needs a new `checker.FEATURES`.
OPENING, FEATURES = ["▁The", "▁reply", "▁is"], slice(200, 200 + 62 * 512, 62)
CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class _Runtime:
    def __init__(self, folder: Path) -> None:
        os.environ.setdefault("CT2_USE_EXPERIMENTAL_PACKED_GEMM", "1")  # quicker on Intel
        import ctranslate2
        import tokenizers

        self._tokenizer = tokenizers.Tokenizer.from_file(str(folder / "tokenizer.json")).compile()
        self._model = ctranslate2.Translator(str(folder), inter_threads=CORES, intra_threads=1)

    def tokens(self, prompt: str) -> list[str]:
        ids = self._tokenizer.encode(prompt, encode_special_tokens=True).ids
        return [self._tokenizer.id_to_token(id) or "<unk>" for id in ids]

    def odds(self, prompts: list[list[str]]) -> list[Odds]:
        import numpy as np

        found = []
        for result in self._model.translate_batch(
            prompts,
            beam_size=1,
            max_input_length=0,
            target_prefix=[OPENING] * len(prompts),
            max_decoding_length=len(OPENING) + 1,
            min_decoding_length=0,
            return_logits_vocab=True,
        ):
            steps = np.array([np.array(step) for step in result.logits[0]])
            logits = steps[0]
            chances = np.exp(logits - logits.max())
            chances /= chances.sum()
            likeliest = {
                self._tokenizer.id_to_token(int(id)) or "": chances[id]
                for id in np.argsort(-chances)[:10]
            }
            odds = {token.replace("▁", " "): round(float(p), 6) for token, p in likeliest.items()}
            features = steps[:, FEATURES] - steps[:, FEATURES].mean(1, keepdims=True)
            found.append(Odds(odds, features.astype("<f2").tobytes()))
        return found


@dataclass
class _Job:
    tokens: list[str]
    odds: asyncio.Future[Odds]


class T5Client:
    def __init__(self, name: str, status: OnStatus) -> None:
        self._name, self._status = name, status
        self._runtime: _Runtime | None = None
        self._loading = asyncio.Lock()
        self._known: dict[str, Odds] = {}  # a revision keeps most of its sentences
        self._waiting: list[_Job] = []
        self._workers: set[asyncio.Task[None]] = set()

    async def _load(self) -> _Runtime:
        weights = Weights.named(self._name)
        if weights.needs_download:
            await process.fetch(self._name, self._status)
        self._status("Loading the local critic")
        try:
            return await asyncio.to_thread(_Runtime, weights.path)
        except ImportError:
            cause = "The local critic's runtime cannot load: install the ctranslate2 package"
        except Exception:
            cause = f"{weights.path} does not load as a model: free some memory, or delete it"
        finally:
            self._status("")
        raise ModelError(f"{cause}, or choose a hosted model.", fatal=True)

    async def stream(self, request: Request) -> AsyncGenerator[Piece]:
        if not request.odds:
            raise ModelError(
                f"{self._name} only judges, and cannot write: choose another model.", fatal=True
            )
        async with self._loading:
            runtime = self._runtime = self._runtime or await self._load()
        tokens = runtime.tokens(prompt := request.messages[-1].text)
        if "<unk>" in tokens or len(tokens) > LONGEST_PROMPT:
            why = "holds a character that it does not know" if "<unk>" in tokens else "is too long"
            raise ModelError(
                f"{self._name} cannot read this text, which {why}: choose another critic."
            )
        odds = self._known[prompt] = self._known.get(prompt) or await self._ask(runtime, tokens)
        for piece in (
            Text(next(iter(odds.tokens)).strip()),
            odds,
            Usage(len(tokens), 1),
            End("complete"),
        ):
            yield piece

    async def _ask(self, runtime: _Runtime, tokens: list[str]) -> Odds:
        self._waiting.append(job := _Job(tokens, asyncio.get_running_loop().create_future()))
        self._workers = {worker for worker in self._workers if not worker.done()}
        if len(self._workers) < CORES:
            self._workers.add(asyncio.create_task(self._work(runtime)))
        return await job.odds

    def _next_batch(self) -> list[_Job]:
        """The oldest prompts, leaving their share to the other cores."""
        self._waiting = [job for job in self._waiting if not job.odds.done()]  # not cancelled
        room = min(BATCH, sum(len(job.tokens) for job in self._waiting) / CORES)
        batch = []
        while self._waiting and room > 0:
            batch.append(self._waiting.pop(0))
            room -= len(batch[-1].tokens)
        return batch

    async def _work(self, runtime: _Runtime) -> None:
        while batch := self._next_batch():
            try:
                found = await asyncio.to_thread(runtime.odds, [job.tokens for job in batch])
            except (RuntimeError, MemoryError):
                found = [Odds({})] * len(batch)
            for job, odds in zip(batch, found, strict=True):
                if odds.tokens and not job.odds.done():
                    job.odds.set_result(odds)
                elif not job.odds.done():
                    job.odds.set_exception(ModelError("The local critic failed: free some memory."))

    async def names(self) -> list[str]:
        return []

    async def close(self) -> None:
        for worker in self._workers:
            worker.cancel()
        self._runtime = None
