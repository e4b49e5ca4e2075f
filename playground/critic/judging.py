"""Judges a draft: checks first, then whatever the critic has not been asked before."""

import asyncio
from dataclasses import replace

from playground.bench import Bench, require_context
from playground.critic import small, structured
from playground.critic.questions import Findings, Hearing, NoAnswer, Question, questions_of
from playground.events import Judging
from playground.models import names
from playground.records import CheckResult, Critique, Draft, Ending, Task
from playground.rubric.checks import run_check
from playground.rubric.form import NO_RUBRIC, Rubric
from playground.verdict import Verdict


async def run_checks(rubric: Rubric, draft: Draft, task: Task) -> tuple[CheckResult, ...]:
    def run() -> tuple[CheckResult, ...]:
        return tuple(run_check(check, draft.text, task.format) for check in rubric.checks)

    return await asyncio.to_thread(run) if rubric.checks else ()


async def hear(
    bench: Bench, hearing: Hearing, questions: list[Question], found: Findings, fresh: bool = False
) -> None:
    """Fills in the answers: from the session where it has them, else from the critic."""
    asking = questions if fresh else hearing.unanswered(bench.session, questions)
    for question in questions:
        if not fresh and (earlier := hearing.earlier(bench.session, question)):
            found.answers[question.about] = replace(earlier, about=question.about, reused=True)
    if asking:
        found.changed()
        asker = small if names.is_local(hearing.critic) else structured
        await asker.ask(bench, hearing, asking, found)
    for question in asking:
        answer = found.answers[question.about]
        found.answers[question.about] = replace(answer, key=hearing.keys(question)[0])


class _Live(Findings):
    def __init__(self, bench: Bench, critique: Critique) -> None:
        super().__init__()
        self._bench, self._start = bench, critique
        self._shown: Judging | None = None

    @property
    def critique(self) -> Critique:
        return replace(self._start, answers=tuple(self.answers.values()), calls=tuple(self.calls))

    def changed(self, thinking: bool = False) -> None:
        if (event := Judging(self.critique, thinking)) != self._shown:
            self._shown = event
            self._bench.emit(event)


async def judge_draft(
    bench: Bench,
    draft: Draft,
    *,
    critic: str = "",
    version: int = 0,
    fresh: bool = False,
    advice: bool = True,
) -> Verdict:
    """Judges by the rubric and the critic in force as it starts, unless others are named."""
    session = bench.session
    version, critic = version or session.version, critic or session.setup.critic
    rubric, task = session.rubric_at(version), session.task_of(draft)
    require_context(rubric, task)
    if rubric.text == NO_RUBRIC:
        bench.notice("This session has no rubric, so only the claims are checked.")
    checks = await run_checks(rubric, draft, task)
    found = _Live(bench, Critique(draft=draft.id, rubric=version, critic=critic, checks=checks))

    def record(ending: Ending = "complete", error: str = "") -> Verdict:
        # Half a critique is no verdict, so its answers are not kept either.
        critique = replace(found.critique, ending=ending, error=error)
        return session.verdict_of(bench.add(replace(critique, answers=()) if error else critique))

    # A variant is there to test the critic, so the critic sees it even after a veto.
    if Verdict(rubric, found.critique).vetoed and draft.origin != "variant":
        return record()
    if unchecked := [check.message for check in checks if check.cause == "unchecked"]:
        return record("error", unchecked[0])
    questions = [q if advice else replace(q, wants_advice=False) for q in questions_of(rubric)]
    hearing = Hearing(critic, rubric.persona, task, draft.text, bench.config)
    try:
        await hear(bench, hearing, questions, found, fresh)
    except NoAnswer as failure:
        return record(failure.ending, str(failure))
    except asyncio.CancelledError:
        record("cancelled", "Stopped before the critic finished.")
        raise
    return record()


def stands(bench: Bench, verdict: Verdict) -> bool:
    """Whether there is no need to judge its draft again by that rubric and that critic."""
    critique, session = verdict.critique, bench.session
    draft = session.get(Draft, critique.draft)
    task, answers = session.task_of(draft), {answer.about: answer for answer in critique.answers}
    hearing = Hearing(critique.critic, verdict.rubric.persona, task, draft.text, bench.config)
    asked = (question for question in questions_of(verdict.rubric) if question.about in answers)
    return not (verdict.error or any(hearing.outdates(answers[q.about], q) for q in asked))


async def verdict_in_force(
    bench: Bench, draft: Draft, *, fresh: bool = False, advice: bool = True
) -> Verdict:
    """The draft's verdict by the rubric and the critic in force, judged only if it has none."""
    verdict = bench.session.verdict(draft)
    if fresh or verdict is None or not stands(bench, verdict):
        verdict = await judge_draft(bench, draft, fresh=fresh, advice=advice)
    while not verdict.error and bench.session.verdict(draft) is not verdict:
        verdict = await judge_draft(bench, draft, advice=advice)  # one of them changed meanwhile
    return verdict


async def calls_needed(bench: Bench, drafts: list[Draft]) -> tuple[int, int]:
    """How many calls it would take to judge these drafts now, and about how many prompt tokens."""
    session, calls, tokens = bench.session, 0, 0
    rubric, critic = session.rubric, session.setup.critic
    for draft in drafts:
        task = session.task_of(draft)
        hearing = Hearing(critic, rubric.persona, task, draft.text, bench.config)
        if not (asking := hearing.unanswered(session, questions_of(rubric))):
            continue
        checks = await run_checks(rubric, draft, task)
        if not Verdict(rubric, Critique(draft=0, rubric=0, critic="", checks=checks)).vetoed:
            calls += small.calls_needed(hearing, asking) if names.is_local(critic) else 1
            tokens += structured.build_request(hearing, asking).estimated_tokens
    return calls, tokens
