"""The results of a prompt over a test set."""

from collections import Counter
from collections.abc import Iterator

from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from playground.loop import prompts
from playground.models import names
from playground.session.records import Setup
from playground.test_sets.evaluation import WRAPPED, CaseResult, Comparison, Evaluation, scores
from playground.text import count, one_line, word_diff
from playground.views.figures import figure_words
from playground.views.marks import (
    ACCENT,
    BAD,
    GOOD,
    QUIET,
    WARN,
    brief,
    diff_words,
    gist,
    heading,
    lines,
    plain,
    score,
    table,
)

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
    alike = len(cases) > 1 and len({result.case.task for result in cases}) == 1
    by_context = alike and any(result.case.context for result in cases)
    headings = ["case", "format", "score", "context" if by_context else "task", "why, or the draft"]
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


def _cells(result: CaseResult, given: str) -> list[Text]:
    shown, why = (
        brief(result.verdict),
        f"“{one_line(result.draft.text, 200)}”" if result.draft else "",
    )
    if result.error:
        shown, why = Text("? unjudged", WARN), result.error
    elif result.verdict and result.verdict.misses:
        miss = result.verdict.misses[0]
        why = miss.reason if miss.check else f"Missed: {miss.title}"
    if result.verdict and result.first and len(result.drafts) > 1:
        shown = Text.assemble((f"{score(result.first.score)} → ", QUIET), shown)
    name, task = one_line(result.case.name, 14), one_line(given, 200)
    return [
        plain(name),
        plain(result.case.format, QUIET),
        shown,
        plain(task),
        plain(one_line(why, 200), QUIET),
    ]


def summary(evaluation: Evaluation, cures: str) -> RenderableType:
    """Why cases fail, and the figures. `cures` says how to stop prose around code."""
    parts: list[RenderableType] = []
    for cause, cases in evaluation.causes.items():
        listed = one_line(", ".join(result.case.name for result in cases), 60)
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
    for title, cells in evaluation.confusions.items():
        parts += _confusion(title, cells)
    if evaluation.revisions:
        mended, worse, cost = evaluation.revising
        first = sum(bool(result.first and result.first.passed) for result in evaluation.judged)
        parts.append(
            Text(
                f"\nRevising: {first} passed at first, {mended} mended, {worse} made worse (the "
                f"best draft counts). It took {count(cost.calls, 'call')}, costing {cost}."
            )
        )
    return Group(*parts)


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
            grid.add_row(lines(Text(word, colour), plain(one_line(pair[0].case.task, 120))), *sides)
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
    first = []
    if 10 * len(evaluation.judged) < 9 * len(evaluation.cases):
        first = [plain(f"! {evaluation.error}", f"bold {WARN}")]
    return Group(*first, headline(evaluation), Text(), rows, more, summary(evaluation, cures))
