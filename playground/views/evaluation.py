"""The results of a prompt over a test set."""

from collections.abc import Iterator

from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from playground.loop import prompts
from playground.models import names
from playground.session.records import Setup
from playground.test_sets.evaluation import WRAPPED, CaseResult, Comparison, Evaluation, scores
from playground.text import count, one_line, word_diff
from playground.views.marks import (
    ACCENT,
    BAD,
    GOOD,
    QUIET,
    WARN,
    brief,
    diff_words,
    lines,
    plain,
    score,
    table,
)
from playground.views.report import figure_words, heading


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


def headline(evaluation: Evaluation) -> Text:
    mean, passed = scores(evaluation.cases)
    written = " (model-written)" if evaluation.collection.model_written else ""
    said = plain(f"{evaluation.collection.name}{written}", "bold")
    said.append(
        f" · {len(evaluation.judged)} of {len(evaluation.cases)} judged", f"not bold {QUIET}"
    )
    if evaluation.judged:
        rate = figure_words("share", passed)[0]
        said.append(f" · mean {score(mean.value)} · {rate} pass", ACCENT)
    return said.append_text(plain(f" · {prompt_name(evaluation.setup)}"))


def case_rows(cases: list[CaseResult], width: int) -> tuple[list[str], list[list[Text]]]:
    """The headings and a row for each case, with the task and the cause cut to fit the width."""
    alike = len(cases) > 1 and len({case.task.text for case in cases}) == 1
    by_context = alike and any(case.task.context for case in cases)
    headings = ["case", "format", "score", "context" if by_context else "task", "why, or the draft"]
    rows = [_cells(case, case.task.context if by_context else case.task.text) for case in cases]
    if not any(case.task.format for case in cases):
        del headings[1]
        rows = [[name, *rest] for name, _, *rest in rows]
    *fixed, task, why = (
        max(len(name), *(row[n].cell_len for row in rows)) for n, name in enumerate(headings)
    )
    room = max(16, width - sum(fixed) - 2 * len(headings))
    why = min(why, max(room // 2, room - task))
    # Where the tasks are cut, the words that they all begin with are the first to go.
    tasks = [row[-2].plain for row in rows]
    pairs = enumerate(zip(min(tasks), max(tasks), strict=False))
    shared = tasks[0].rfind(" ", 0, next((n for n, (a, b) in pairs if a != b), 0))
    for row in rows:
        if task > room - why and shared > (room - why) // 2:
            row[-2] = Text("…") + row[-2][shared:]
        row[-2].truncate(room - why, overflow="ellipsis")
        row[-1].truncate(why, overflow="ellipsis")
    return headings, rows


def _cells(case: CaseResult, given: str) -> list[Text]:
    result, why = brief(case.verdict), f"“{one_line(case.draft.text, 200)}”" if case.draft else ""
    if case.error:
        result, why = Text("? unjudged", WARN), case.error
    elif case.verdict and case.verdict.misses:
        miss = case.verdict.misses[0]
        why = miss.reason if miss.check else f"Missed: {miss.title}"
    if case.verdict and case.first and len(case.drafts) > 1:
        result = Text.assemble((f"{score(case.first.score)} → ", QUIET), result)
    name, task = one_line(case.task.name, 14), one_line(given, 200)
    return [
        plain(name),
        plain(case.task.format, QUIET),
        result,
        plain(task),
        plain(one_line(why, 200), QUIET),
    ]


def summary(evaluation: Evaluation, cures: str) -> RenderableType:
    """Why cases fail, and the figures. `cures` says how to stop prose around code."""
    parts: list[RenderableType] = []
    for cause, cases in evaluation.causes.items():
        listed = one_line(", ".join(case.task.name for case in cases), 60)
        parts.append(
            Text.assemble(
                (f"{len(cases)} × ", f"bold {BAD}"), plain(cause), plain(f"  {listed}", QUIET)
            )
        )
        if cause == WRAPPED:
            parts.append(plain(f"    {cures}", ACCENT))
    parts = [plain("Why cases fail", "bold"), *parts, Text()] if parts else []
    rows = table("", "mean", "95% interval", "pass", "95% interval", "n", right=(1, 3, 5))
    for column in rows.columns[1:]:
        column.no_wrap = True
    for name, cases in ({"All cases": evaluation.cases} | evaluation.by_format).items():
        mean, passed = scores(cases)
        spread = " to ".join(f"{end:.1f}" for end in mean.interval or ())
        rate, interval = figure_words("share", passed)
        rows.add_row(
            plain(name),
            score(mean.value),
            Text(spread, QUIET),
            rate,
            Text(interval, QUIET),
            str(mean.n),
        )
    for title, met in evaluation.by_criterion.items():
        rate, interval = figure_words("share", met)
        rows.add_row(
            plain(one_line(title, 80), QUIET), "", "", rate, Text(interval, QUIET), str(met.n)
        )
    parts.append(rows)
    if evaluation.revisions:
        mended, worse, cost = evaluation.revising
        first = sum(bool(case.first and case.first.passed) for case in evaluation.judged)
        parts.append(
            Text(
                f"\nRevising: {first} passed at first, {mended} mended, {worse} made worse (the "
                f"best draft counts). It took {count(cost.calls, 'call')}, costing {cost}."
            )
        )
    return Group(*parts)


def comparison_view(
    before: Evaluation, after: Evaluation, *, drafts: bool = True
) -> RenderableType:
    found = Comparison.of(before, after)
    if found.difference.value is None:
        return Text("No case has been judged under both.", WARN)
    value, interval = figure_words("gap", found.difference)
    low, high = found.difference.interval or (0, 0)
    sure = f"95% interval {interval}" + (", so it could be chance" if low <= 0 <= high else "")
    said = Text.assemble(
        (f"{len(found.better)} better", GOOD), ", ", (f"{len(found.worse)} worse", BAD),
        f", {len(found.unchanged)} unchanged. The mean score moved by {value} "
        f"({sure if interval else 'the same in every case'}).",
    )  # fmt: skip
    if not drafts:
        return Group(heading(f"Against {prompt_name(before.setup)}"), said)
    grid = Table.grid(padding=(0, 2, 1, 0), expand=True)
    for ratio in (2, 3, 3):
        grid.add_column(ratio=ratio, overflow="fold")
    grid.add_row(
        "", *(plain(prompt_name(evaluation.setup), "bold") for evaluation in (before, after))
    )
    groups = (
        ("▼ worse", BAD, found.worse),
        ("▲ better", GOOD, found.better),
        ("= unchanged", QUIET, found.unchanged),
    )
    for word, colour, pairs in groups:
        for pair in pairs[:100]:
            sides = (
                lines(
                    brief(c.verdict), plain(one_line(c.draft.text if c.draft else "", 240), QUIET)
                )
                for c in pair
            )
            grid.add_row(lines(Text(word, colour), plain(one_line(pair[0].task.text, 120))), *sides)
    return Group(said, *_prompt_changes(before.setup, after.setup), Text(), grid)


def _prompt_changes(before: Setup, after: Setup) -> Iterator[Text]:
    for part in ("author", "system", "template", "prefill"):
        if (old := getattr(before, part)) != (new := getattr(after, part)):
            yield plain(f"{part.title()}: ", QUIET) + diff_words(word_diff(old, new))


def evaluation_view(evaluation: Evaluation, cures: str) -> RenderableType:
    headings, cells = case_rows(evaluation.cases[:200], 100)
    rows = table(*headings)
    for row in cells:
        rows.add_row(*row)
    more = plain(
        f"… and {len(evaluation.cases) - 200} more, which --json lists\n"
        if len(evaluation.cases) > 200
        else "",
        QUIET,
    )
    return Group(headline(evaluation), Text(), rows, more, summary(evaluation, cures))
