"""Critique Playground: a debugger for LLM rubrics. The names in `__all__` are the whole API."""

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from playground.api import (
        align,
        align_sync,
        assert_passes,
        calibrate,
        calibrate_sync,
        evaluate,
        evaluate_sync,
        improve,
        improve_sync,
        judge,
        judge_sync,
        run,
        run_sync,
        score,
        score_sync,
    )
    from playground.calibration.report import Report
    from playground.errors import BadInput
    from playground.loop.rounds import Run
    from playground.rubric.rubric import Rubric, load_rubric
    from playground.session.reading import load_session
    from playground.session.session import Session
    from playground.session.verdict import Verdict
    from playground.test_sets.outcome import EvalResult, Outcome, ScoreResult
    from playground.tuning.results import Aligned, Improved

__version__ = "0.1.0"
__all__ = [
    "Aligned",
    "BadInput",
    "EvalResult",
    "Improved",
    "Outcome",
    "Report",
    "Rubric",
    "Run",
    "ScoreResult",
    "Session",
    "Verdict",
    "align",
    "align_sync",
    "assert_passes",
    "calibrate",
    "calibrate_sync",
    "evaluate",
    "evaluate_sync",
    "improve",
    "improve_sync",
    "judge",
    "judge_sync",
    "load_rubric",
    "load_session",
    "run",
    "run_sync",
    "score",
    "score_sync",
]

_HOMES = {
    "BadInput": "errors",
    "Rubric": "rubric.rubric",
    "load_rubric": "rubric.rubric",
    "Session": "session.session",
    "load_session": "session.reading",
    "Verdict": "session.verdict",
    "Run": "loop.rounds",
    "Report": "calibration.report",
    "EvalResult": "test_sets.outcome",
    "ScoreResult": "test_sets.outcome",
    "Outcome": "test_sets.outcome",
    "Aligned": "tuning.results",
    "Improved": "tuning.results",
}


def __getattr__(name: str) -> object:
    # Imported on demand, so that the child processes and `--help` start quickly.
    if name not in __all__:
        raise AttributeError(f"module 'playground' has no attribute '{name}'")
    return getattr(importlib.import_module(f"playground.{_HOMES.get(name, 'api')}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
