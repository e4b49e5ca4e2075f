"""An app may have changed since its last run, so each run drafts anew, unless it resumes one."""

import contextlib
from collections.abc import Iterator, Sequence

from playground.engine.engine import Engine
from playground.session.records import DraftRun
from playground.test_sets.evaluation import Evaluation, marks_of


def starts_anew(engine: Engine, run: Evaluation) -> bool:
    if engine.model(run.setup.author).reuses_drafts:
        return False
    last = next(marks_of(engine.session, run.collection.id, run.setup), None)
    return not last or last.ended


def _mark(engine: Engine, run: Evaluation, ended: bool) -> None:
    engine.add(DraftRun(collection=run.collection.id, setup=run.setup.id, ended=ended))


def set_aside_drafts(engine: Engine, run: Evaluation) -> None:
    """For work that is never resumed as a run."""
    if not engine.model(run.setup.author).reuses_drafts:
        _mark(engine, run, ended=False)
        _mark(engine, run, ended=True)


@contextlib.contextmanager
def renewing(engine: Engine, runs: Sequence[Evaluation], fresh: bool) -> Iterator[None]:
    """A run that is interrupted, killed or out of budget stays open, and the next resumes it."""
    engine.session.run_began = len(engine.session.records)
    changing = [run for run in runs if not engine.model(run.setup.author).reuses_drafts]
    for run in changing:
        if fresh or starts_anew(engine, run):
            _mark(engine, run, ended=False)
    yield
    if not (engine.halt and engine.halt.ending == "budget"):
        for run in changing:
            _mark(engine, run, ended=True)
