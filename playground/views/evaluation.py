"""The results of a prompt over a test set."""

from collections import Counter
from collections.abc import Iterator

from rich.console import Group, RenderableType
from rich.text import Text

from playground.calibration.holdout import holdout_of
from playground.loop import prompts
from playground.loop.rounds import models_for
from playground.models import names
from playground.session.records import CandidateSetup, Setup
from playground.test_sets.correction import Correction, correction
from playground.test_sets.evaluation import Evaluation
from playground.test_sets.results import CaseResult, Results, scores
from playground.test_sets.scored import Scored
from playground.text import count, one_line, shared_start
from playground.views.failures import aspects_view, rate_lines
from playground.views.figures import figure_words
from playground.views.marks import (
    ACCENT,
    BAD,
    COLOUR,
    GOOD,
    QUIET,
    SYMBOL,
    WARN,
    brief,
    gist,
    heading,
    listed,
    plain,
    score,
    table,
)
from playground.views.report import agreement_view

FEW_CASES = 30  # so many are all listed
MOST_LABELS = 12  # in a confusion table


def prompt_name(setup: Setup) -> str:
    parts = [names.short(setup.author)]
    rest = one_line(setup.template.replace(prompts.CODE_ALONE, "+ code alone"), 36)
    if setup.system:
        parts.append(f"system “{one_line(setup.system, 24)}”")
    if setup.template != "{{task}}":
        parts.append(rest)
    if setup.prefill:
        parts.append(f"prefill {one_line(setup.prefill, 16)}")
    return " · ".join(parts if parts[1:] else [*parts, "plain prompt"])


def title_of(results: Results) -> Text:
    written = " (model-written)" if any(each.model_written for each in results.sets) else ""
    said = plain(f"{results.name}{written}", "bold")
    said.append(f" · {len(results.judged):,} of {len(results.cases):,} judged", f"not bold {QUIET}")
    return said


def headline(evaluation: Evaluation) -> Text:
    said, (mean, passed) = title_of(evaluation), evaluation.figures
    if evaluation.judged:
        said.append(
            f" · mean {score(mean.value)} · {figure_words('share', passed)[0]} pass", ACCENT
        )
    return said.append_text(plain(f" · {prompt_name(evaluation.setup)}"))


def case_rows(cases: list[CaseResult], width: int) -> tuple[list[str], list[list[Text]]]:
    """The headings and a row for each case, with the task and the cause cut to fit the width."""
    alike = len(cases) > 1 and len({result.case.task for result in cases}) == 1
    by_context = alike and any(result.case.context for result in cases)
    headings = [
        "case",
        "format",
        "score",
        "context" if by_context else "task",
        "why, and the draft",
    ]
    rows = [
        _cells(result, result.case.context if by_context else gist(result.case)) for result in cases
    ]
    if not any(result.case.format for result in cases):
        del headings[1]
        rows = [[name, *rest] for name, _, *rest in rows]
    *fixed, task, why = (
        max(len(name), *(row[n].cell_len for row in rows)) for n, name in enumerate(headings)
    )
    room = max(16, width - sum(fixed) - 2 * len(headings))
    why = min(why, max(room // 2, room - task))
    trim_shared_start([row[-2] for row in rows], room - why)
    for row in rows:
        row[-2].truncate(room - why, overflow="ellipsis")
        row[-1].truncate(why, overflow="ellipsis")
    return headings, rows


def trim_shared_start(cells: list[Text], room: int) -> None:
    """Where texts must be cut, the words that they all begin with are the first to go."""
    texts = [cell.plain for cell in cells]
    shared = shared_start(texts)
    if max(map(len, texts)) > room and shared > room // 2:
        for cell in cells:
            cell.plain = f"… {cell.plain[shared:]}"


def result_mark(result: CaseResult) -> Text:
    if result.error:
        return Text("– unchecked" if result.unchecked else "? unjudged", WARN)
    if not result.repeats:
        return brief(result.verdict)
    passes = f"{round(result.passing * len(result.repeats))}/{len(result.repeats)}"
    return (
        Text(f"~ {passes}", WARN)
        if result.unstable
        else Text(f"{SYMBOL[result.passing == 1]} {passes}", COLOUR[result.passing == 1])
    )


def _cells(result: CaseResult, given: str) -> list[Text]:
    shown, why = (
        brief(result.verdict),
        f"“{one_line(result.draft.text, 200)}”" if result.draft else "",
    )
    if result.error:
        shown, why = result_mark(result), result.error
    elif result.verdict and result.verdict.misses:
        miss = result.verdict.misses[0]
        why = f"{one_line(miss.reason if miss.check else f'Fails on: {miss.title}', 90)} {why}"
    if result.repeats:
        shown = result_mark(result)
    elif result.verdict and result.first and len(result.drafts) > 1:
        shown = Text.assemble((f"{score(result.first.score)} → ", QUIET), shown)
    name, task = one_line(result.name, 14), one_line(given, 200)
    return [
        plain(name),
        plain(result.case.format, QUIET),
        shown,
        plain(task),
        plain(one_line(why, 200), QUIET),
    ]


def summary(results: Results, cures: str) -> RenderableType:
    """The pass rate, and what fails. `cures` says how to stop prose around code."""
    parts: list[RenderableType] = [
        *rate_lines(results),
        *_remarks(results),
        *aspects_view(results, cures),
    ]
    if results.by_format:
        rows = table("format", "mean", "pass", "95% interval", "n", right=(1, 2, 4))
        for name, cases in results.by_format.items():
            mean, passed = scores(cases)
            rate, interval = figure_words("share", passed)
            rows.add_row(plain(name), score(mean.value), rate, Text(interval, QUIET), str(mean.n))
        parts += [Text(), rows]
    for title, cells in results.confusions.items():
        parts += _confusion(title, cells)
    if isinstance(results, Evaluation) and results.revisions:
        fixed, worse, cost = results.revising
        first = sum(bool(result.first and result.first.passed) for result in results.judged)
        parts.append(
            Text(
                f"\nRevising: {first} passed at first, {fixed} fixed, {worse} made worse (the "
                f"best draft counts). It took {count(cost.calls, 'call')}, costing {cost}."
            )
        )
    return Group(*parts)


def reuse_line(runs: list[Evaluation]) -> Text:
    """Empty for a session that was only opened, since no record says where its last run began."""
    if not runs[0].session.run_began:
        return Text(end="")
    reused, drafts = sum(run.reused for run in runs), sum(len(run.drafts) for run in runs)
    return Text(f"{reused:,} of {count(drafts, 'draft')} reused from an earlier run.", QUIET)


def _basis(corrected: Correction) -> str:
    if not corrected.sample:
        return f"This rests on {corrected.source}, and holds if these drafts are like those."
    if more := corrected.sample.to_halve:
        return f"This rests on {corrected.source}. About {more:,} more would halve the interval."
    return f"This rests on {corrected.source}. To halve the interval, the set needs more answers."


def _remarks(evaluation: Results) -> Iterator[Text]:
    if isinstance(evaluation, Evaluation):
        yield reuse_line([evaluation])
    if (corrected := correction(evaluation)) and corrected.why_not:
        yield plain(f"The pass rate is not corrected: {corrected.why_not}.", WARN)
    elif corrected:
        (raw, _), (rate, interval) = (
            figure_words("share", figure) for figure in (evaluation.figures[1], corrected.figure)
        )
        yield plain(
            f"{raw} pass the critic. Corrected for its errors: {rate} ({interval}).", ACCENT
        ) + plain(f" {_basis(corrected)}", QUIET)
        if corrected.sample and (undrawn := corrected.sample.undrawn):
            yield plain(
                f"The sample leaves out {count(undrawn, 'answer')} rated in another way. The "
                "corrected rate holds if the critic errs on those as it does on the rest.",
                WARN,
            )
    if evaluation.repeats > 1:
        unstable = [result.name for result in evaluation.cases if result.unstable]
        said = f"Unstable over {evaluation.repeats} repeats: {count(len(unstable), 'case')}. "
        yield Text.assemble((said, WARN if unstable else GOOD), listed(unstable))
    session, ids = evaluation.session, {case.id for case in evaluation.members}
    searched = any(s.system == evaluation.prompt["system"] for s in session.all(CandidateSetup))
    if searched and (holdout := holdout_of(session, ids)) and (tuned := ids & set(holdout.tuning)):
        yield Text(
            f"The prompt was tuned on {len(tuned):,} of these cases, which flatters it.", WARN
        )


def _confusion(title: str, cells: Counter[tuple[str, str]]) -> list[RenderableType]:
    """Expected values down, and what the author gave across. Free text has too many to show."""
    spelled = {expected.casefold(): expected for expected, _ in cells}
    labels = sorted(spelled.values(), key=str.casefold)
    if len(labels) > MOST_LABELS:
        wrong = Counter({pair: n for pair, n in cells.items() if pair[0] != pair[1]})
        rows = table("expected", "got", "cases", right=[2])
        for (expected, got), n in wrong.most_common(10):
            rows.add_row(plain(one_line(expected, 40)), plain(one_line(got, 40), BAD), str(n))
        return [heading(f"Commonest confusions: {title}"), rows] if wrong else []
    counts: Counter[tuple[str, str | None]] = Counter()
    for (expected, got), n in cells.items():
        counts[spelled[expected.casefold()], spelled.get(got.casefold())] += n
    across: list[str | None] = (
        [*labels, None] if any(got is None for _, got in counts) else [*labels]
    )
    names = ("(other)" if label is None else one_line(label, 12) for label in across)
    rows = table("expected ↓  got →", *names, right=range(1, len(across) + 1))
    for label in labels:
        found = ((counts[label, got], got == label) for got in across)
        rows.add_row(
            plain(one_line(label, 24)),
            *(Text(str(n), QUIET if not n else GOOD if same else BAD) for n, same in found),
        )
    return [heading(f"Confusion table: {title}"), rows]


def results_view(results: Results, cures: str) -> RenderableType:
    """The report of `eval` and `score`."""
    session, title = results.session, title_of(results)
    if isinstance(results, Evaluation):
        title.append_text(plain(f" · {prompt_name(results.setup)}", "not bold"))
    if models_for(session, results.members)[1:]:
        title.append_text(plain(f" · judged by {names.short(session.setup.critic)}", "not bold"))
    parts = [title, Text(), summary(results, cures)]
    if isinstance(results, Scored) and results.agreement:
        parts += agreement_view(results.agreement)
    if len(results.cases) <= FEW_CASES:
        headings, cells = case_rows(results.cases, 100)
        rows = table(*headings)
        for row in cells:
            rows.add_row(*row)
        parts += [Text(), rows]
    return Group(*parts)
