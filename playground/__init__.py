"""Critique Playground: a debugger for LLM rubrics. The names in `__all__` are the whole API."""

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from playground.api import align, assert_passes, calibrate, evaluate, improve, judge, run, score
    from playground.errors import BadInput
    from playground.rubric.rubric import load_rubric
    from playground.session.reading import load_session

__all__ = [
    "BadInput",
    "align",
    "assert_passes",
    "calibrate",
    "evaluate",
    "improve",
    "judge",
    "load_rubric",
    "load_session",
    "run",
    "score",
]

_HOMES = {"BadInput": "errors", "load_rubric": "rubric.rubric", "load_session": "session.reading"}


def __getattr__(name: str) -> object:
    # Imported on demand, so that the child processes and `--help` start quickly.
    if name not in __all__:
        raise AttributeError(f"module 'playground' has no attribute '{name}'")
    return getattr(importlib.import_module(f"playground.{_HOMES.get(name, 'api')}"), name)
