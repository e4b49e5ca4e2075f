"""From files to a test that is ready to run, for the command and the Python API."""

from dataclasses import replace
from pathlib import Path

from playground.bench import Bench
from playground.calibration.comparing import now
from playground.calibration.ratings import Source, take_in
from playground.calibration.report import Report
from playground.errors import BadInput
from playground.records import Calibration
from playground.rubric.form import NO_RUBRIC, Rubric, parse_rubric
from playground.tables import Table


def defaults_of(sources: list[Source]) -> tuple[Rubric, str | None]:
    """The rubric and the critic of the first session among the files, for want of others."""
    sessions = [source[1] for source in sources if not isinstance(source, Table)]
    if not sessions:
        return parse_rubric(NO_RUBRIC), None
    return sessions[0].rubric, sessions[0].setup.critic


def prepare(
    bench: Bench,
    sources: list[Source],
    continuing: bool,
    critic: str | None,
    long_words: int | None,
) -> Calibration:
    session = bench.session
    for table in sources:
        if isinstance(table, Table) and not {"human", "first", "answer_a"} & set(table.columns):
            raise BadInput(
                f"{table.name} has no column human, only: {', '.join(table.columns)}. Map one with "
                "--column human=NAME, or rate the answers in the app."
            )
    if not (critic or continuing) and (theirs := defaults_of(sources)[1]):
        session.add(replace(session.setup, id=0, at=None, critic=theirs))
    here = bench.file.path.resolve() if bench.file else None
    if any(not isinstance(s, Table) and Path(s[0]).resolve() == here for s in sources):
        if len(sources) > 1:
            raise BadInput("The session being continued cannot be mixed with other files.")
        last = session.all(Calibration)[-1:]
        collections = last[0].collections if last else ()
    else:
        collections = tuple(take_in(session, source).id for source in sources)
    test = now(session, collections, recorded=not critic, long_words=long_words)
    report = Report(session, test)
    if report.unrated == len(report.every) and not report.pair_rows:
        raise BadInput(f"There is no rating in {report.name}: the column human is empty.")
    return test
