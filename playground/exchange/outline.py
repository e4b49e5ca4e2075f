"""A session as a plain outline, which Markdown and HTML each write in their own way."""

import itertools
from collections.abc import Iterator, Sequence

from playground.calibration.report import Report
from playground.cases.messages import Message, transcript
from playground.debugging.labels import label_on
from playground.exchange.pieces import Block, Diff, Findings, Heading, Line, Piece, SideBySide
from playground.exchange.set_outline import sets_outline
from playground.models import names
from playground.session.records import (
    Answer,
    Calibration,
    CaseRecord,
    Critique,
    RubricVersion,
    Setup,
    Stop,
)
from playground.session.session import Session
from playground.session.spending import Ledger
from playground.session.verdict import Finding, Verdict
from playground.sets.members import current_sets
from playground.test_sets.evaluation import as_it_was_run, prompts_tried
from playground.test_sets.matrix import Matrix
from playground.test_sets.scored import Scored
from playground.text import count, find_quote, line_diff, word_diff
from playground.views.conversation import ToolUse, folded
from playground.views.evaluation import results_view
from playground.views.marks import outcome
from playground.views.matrix import matrix_view
from playground.views.report import report_view
from playground.views.verdict import as_text, label_line, source, stop_words, summary


def outline(session: Session) -> Iterator[Piece]:
    spending, setup = Ledger(session).spending(), session.setup
    yield Heading(1, session.rubric.name)
    yield Line(
        f"Last author {names.short(setup.author)} · critic {names.short(setup.critic)} · "
        f"{count(spending.total.calls, 'call')} · cost {spending.total}"
    )
    yield from sets_outline(session)
    for n, case in enumerate(session.tasks, 1):
        yield from _task(session, case, f"Task {n}")
    yield Heading(2, "Rubric history")
    earlier = ""
    for version in session.all(RubricVersion):
        text = session.rubric_at(version.id).written
        yield Heading(3, session.version_name(version.id))
        yield Diff([], line_diff(earlier, text)) if earlier else Block(text)
        earlier = text
    for test in {test.collections: test for test in session.all(Calibration)}.values():
        yield Heading(2, "Calibration")
        yield Block(as_text(report_view(Report(session, test)), 110), drawn=True)
    for collection in session.sets(logged=False):
        runs = [as_it_was_run(session, collection, s) for s in prompts_tried(session, collection)]
        if runs[1:]:
            yield Heading(2, f"Test set {collection.name}, run by run")
            yield Block(as_text(matrix_view(Matrix(runs), 110), 110), drawn=True)
        for run in runs:
            yield Heading(2, f"Test set {collection.name}")
            yield Block(as_text(results_view(run, ""), 110), drawn=True)
    for collection in current_sets(session):
        if (scored := Scored(session, (collection.id,))).judged and not scored.agreement:
            yield Heading(2, f"The answers in {collection.name}")
            yield Block(as_text(results_view(scored, ""), 110), drawn=True)


def _turns(messages: Sequence[Message], system: str = "") -> Iterator[Piece]:
    parts = list(folded(messages))
    if system and isinstance(parts[0], ToolUse):
        yield Block(transcript((), system))
        system = ""
    for is_use, same in itertools.groupby(parts, key=lambda part: isinstance(part, ToolUse)):
        if is_use:
            yield from (part for part in same if isinstance(part, ToolUse))
        else:
            yield Block(transcript((part for part in same if isinstance(part, Message)), system))
            system = ""


def _task(session: Session, case: CaseRecord, title: str) -> Iterator[Piece]:
    yield Heading(2, title)
    if case.messages:
        yield from _turns(case.messages, case.system)
    else:
        yield Block(case.task or "(none given)")
    if case.context:
        yield from (Heading(4, "Context"), Block(case.context))
    rounds = session.rounds(case.id)
    for n, draft in enumerate(rounds, 1):
        judges = dict.fromkeys((c.rubric, c.critic) for c in session.of(Critique, draft.id))
        verdicts = filter(None, (session.verdict(draft, *judge) for judge in judges))
        author = draft.setup and names.short(session.get(Setup, draft.setup).author)
        written: list[Piece] = [
            Heading(4, f"Draft by {author}" if author else f"Draft ({draft.origin})"),
            *_turns(draft.steps),
            Block(draft.text),
        ]
        if draft.error:
            written.append(Line(draft.error))
        judged = [piece for verdict in verdicts for piece in _verdict(session, verdict)]
        changed: list[Piece] = []
        if draft.parent:
            parent = session.get(Answer, draft.parent)
            changed = [Heading(4, f"Changes from round {rounds.index(parent) + 1}")]
            if draft.hint:
                changed.append(Line(f"The user's hint: {draft.hint}"))
            changed.append(
                Diff(word_diff(parent.text, draft.text), line_diff(parent.text, draft.text))
            )
        yield Heading(3, f"Round {n}")
        yield SideBySide([written + changed, judged or [Line("Not judged.")]])
    # How a run ended says nothing of a later draft or verdict.
    later = [
        *rounds,
        *(critique for draft in rounds for critique in session.of(Critique, draft.id)),
    ]
    latest = max((record.id for record in later), default=0)
    ending = [stop_words(stop) for stop in session.of(Stop, case.id)[-1:] if stop.id > latest]
    if best := session.best(rounds):
        ending.append(f"The best draft is round {rounds.index(best) + 1}.")
    yield from ([Line(" ".join(ending))] if ending else [])


def _verdict(session: Session, verdict: Verdict) -> Iterator[Piece]:
    yield Heading(4, f"Verdict by {source(session, verdict)}")
    yield Line(f"{outcome(verdict).plain}. {summary(session, verdict).plain}", verdict.passed)
    yield Findings([(f.met, f.title, _said(session, verdict, f)) for f in verdict.findings])


def _said(session: Session, verdict: Verdict, finding: Finding) -> list[str]:
    draft, opinion = session.get(Answer, verdict.critique.answer), finding.opinion
    said = [finding.reason]
    if opinion:
        chance = f" ({opinion.probability:.0%} sure)" if opinion.probability is not None else ""
        said.insert(0, chance if finding.about == "grade" else opinion.value.capitalize() + chance)
        if opinion.quote:
            said.append(
                f"“{opinion.quote}”"
                + (
                    ""
                    if opinion.turn or find_quote(opinion.quote, draft.text)
                    else " (not in the draft)"
                )
            )
        said += [f"{'✗✓'[claim.supported]} {claim.claim}" for claim in opinion.claims]
        if finding.met is False:
            said.append(f"Fix ({finding.severity}): {finding.fix}")
    if label := label_on(session, verdict, finding.about):
        said.append(label_line(label, None).plain.replace("You say", "The user says"))
    return [line for line in said if line]
