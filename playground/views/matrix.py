"""Runs side by side: cases down and runs across, two in detail, and one against a baseline."""

from collections.abc import Iterator

from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from playground.session.records import Setup
from playground.session.spending import Cost
from playground.test_sets.gate import Gate
from playground.test_sets.matrix import Contest, Matrix
from playground.test_sets.results import CaseResult, compare
from playground.text import count, one_line, word_diff
from playground.views.evaluation import result_mark, reuse_line, trim_shared_start
from playground.views.figures import figure_words
from playground.views.marks import (
    ACCENT,
    BAD,
    GOOD,
    QUIET,
    SYMBOL,
    WARN,
    diff_words,
    gist,
    heading,
    lines,
    listed,
    plain,
    table,
)

MOST_LISTED = 200  # cases, outside the app


def letter(position: int) -> str:
    return chr(ord("A") + position) if position < 26 else str(position + 1)


def matrix_rows(
    names: list[str], rows: list[list[CaseResult]], width: int
) -> tuple[list[str], list[list[Text]]]:
    """The headings, and for each case its name, its task, and each run's mark and draft."""
    first = min(14, max(4, *(len(row[0].name) for row in rows)))
    each = max(6, (width - first - 2) // (len(names) + 1) - 2)
    cells = []
    for row in rows:
        found = [plain(one_line(row[0].name, first)), plain(one_line(gist(row[0].case)))]
        for result in row:
            draft = one_line(result.error or (result.draft.text if result.draft else ""), each)
            found.append(Text.assemble(result_mark(result), plain(f" {draft}", QUIET)))
        cells.append(found)
    trim_shared_start([found[1] for found in cells], each)
    for cell in (cell for found in cells for cell in found[1:]):
        cell.truncate(each, overflow="ellipsis", pad=True)
    headings = (one_line(f"{letter(n)} {name}", each) for n, name in enumerate(names))
    return ["case", "task", *headings], cells


def contest_words(matrix: Matrix, contest: Contest) -> Text:
    ahead, behind = letter(contest.ahead), letter(contest.behind)
    tally = f"ahead on {contest.won:,}, behind on {contest.lost:,}, p = {contest.chance:.2g}"
    if contest.proved:
        return Text.assemble(
            (f"{ahead} is better than {behind}", f"bold {GOOD}"), (f" ({tally}).", QUIET)
        )
    return Text(f"{ahead} is not proved better than {behind} ({tally}).", QUIET)


def runs_view(matrix: Matrix) -> RenderableType:
    """The runs, best first, which are proved better, and their misses by criterion."""
    rows = table("", "run", "pass", "95% interval", "n", "cost", "a draft", right=(2, 4, 5, 6))
    for column in rows.columns[2:]:
        column.no_wrap = True
    for n, run in sorted(enumerate(matrix.runs), key=lambda each: -(each[1].pass_rate or 0)):
        rate, interval = figure_words("share", run.figures[1]) if run.judged else ("–", "")
        seconds = [call.seconds for call in run.calls if call.role == "author"]
        rows.add_row(
            Text(letter(n), f"bold {ACCENT}"),
            plain(matrix.names[n]),
            Text(rate, "bold"),
            Text(interval, QUIET),
            str(len(run.judged)),
            str(Cost.of(run.calls)),
            f"{sum(seconds) / len(seconds):.1f} s" if seconds else "–",
        )
    proved = [contest_words(matrix, contest) for contest in matrix.contests if contest.proved]
    pairs = count(len(matrix.contests), "pair")
    none = Text(f"No run is proved better than another, in a paired test of {pairs}.", QUIET)
    misses = table(
        "missed", *map(letter, range(len(matrix.runs))), right=range(1, len(matrix.runs) + 1)
    )
    for title in dict.fromkeys(title for own in matrix.misses for title in own):
        counts = (len(own.get(title, ())) for own in matrix.misses)
        misses.add_row(
            plain(one_line(title, 60)), *(Text(str(n), BAD if n else QUIET) for n in counts)
        )
    return Group(rows, *(proved or [none]), Group(Text(), misses) if misses.rows else Group())


def matrix_view(matrix: Matrix, width: int = 100) -> RenderableType:
    rows = [list(row) for row in zip(*(r.cases[:MOST_LISTED] for r in matrix.runs), strict=True)]
    headings, cells = matrix_rows(matrix.names, rows, width)
    grid = table(*headings)
    for row in cells:
        grid.add_row(*row)
    first = matrix.runs[0]
    more = len(first.cases) - len(rows)
    return Group(
        *([plain(f"! {matrix.error}", f"bold {WARN}")] if matrix.error else []),
        plain(f"{first.collection.name} · {count(len(matrix.runs), 'run')}\n", "bold"),
        runs_view(matrix),
        reuse_line(matrix.runs),
        Text(),
        grid,
        *([Text(f"… and {more:,} more, which --json lists", QUIET)] if more else []),
    )


def comparison_view(
    matrix: Matrix, first: int, second: int, *, drafts: bool = True
) -> RenderableType:
    before, after = matrix.runs[first], matrix.runs[second]
    found = compare(before, after, by_score=True)
    if not found.pairs:
        return Text("No case has been judged under both.", WARN)
    ends = " to ".join(f"{10 * end:+.2f}" for end in found.gain.interval or (-1, 1))
    moved = f"{10 * (found.after - found.before):+.2f} (95% interval {ends})"
    said = Text.assemble(
        (f"{len(found.better)} better", GOOD), ", ", (f"{len(found.worse)} worse", BAD),
        f", {len(found.unchanged)} unchanged. The mean score moved by {moved}.",
    )  # fmt: skip
    contest = next(c for c in matrix.contests if {c.ahead, c.behind} == {first, second})
    titles = [f"{letter(n)} {matrix.names[n]}" for n in (first, second)]
    said = lines(said, contest_words(matrix, contest))
    if not drafts:
        named = (
            Text(f"{word}: ", QUIET) + listed(pair[0].name for pair in pairs)
            for word, pairs in (("Worse", found.worse), ("Better", found.better))
            if pairs
        )
        return Group(heading(f"{titles[1]}, against {titles[0]}"), said, *named)
    grid = Table.grid(padding=(0, 2, 1, 0), expand=True)
    for ratio in (2, 3, 3):
        grid.add_column(ratio=ratio, overflow="fold")
    grid.add_row("", *(plain(title, "bold") for title in titles))
    groups = (
        ("▼ worse", BAD, found.worse),
        ("▲ better", GOOD, found.better),
        ("= unchanged", QUIET, found.unchanged),
    )
    for word, colour, pairs in groups:
        for pair in pairs[:100]:
            case = lines(
                plain(f"{word}  {pair[0].name}", colour),
                plain(one_line(gist(pair[0].case), 120)),
            )
            grid.add_row(case, *side_by_side(*pair))
        if pairs[100:]:
            grid.add_row(Text(f"… and {len(pairs) - 100:,} more", QUIET))
    return Group(said, *_prompt_changes(before.setup, after.setup), Text(), grid)


def side_by_side(before: CaseResult, after: CaseResult) -> list[Text]:
    """Each draft under its mark, with the words that only it has standing out."""
    steps = word_diff(*(one_line(r.draft.text, 600) if r.draft else "" for r in (before, after)))
    return [
        lines(result_mark(result), diff_words([step for step in steps if step[0] != other]))
        for result, other in ((before, "added"), (after, "removed"))
    ]


def _prompt_changes(before: Setup, after: Setup) -> Iterator[Text]:
    for part in ("author", "system", "template", "prefill"):
        if (old := getattr(before, part)) != (new := getattr(after, part)):
            yield plain(f"{part.title()}: ", QUIET) + diff_words(word_diff(old, new))


def gate_view(gate: Gate, run: str = "") -> RenderableType:
    lead = f"{run}, against" if run else "Against"
    parts = [heading(f"{lead} the baseline {gate.baseline.name}")]
    if gate.by_rates:
        parts.append(
            Text(
                f"{len(gate.matched):,} of these cases are in it, so the rates are compared too.",
                QUIET,
            )
        )
        for fall in gate.falls:
            said = f"✗ Fell from {fall.before:.0%} to {fall.now:.0%} (p = {fall.chance:.2g}): "
            parts.append(Text(said, f"bold {BAD}") + plain(one_line(fall.title)))
        if not gate.falls:
            parts.append(Text("✓ No rate fell by more than chance.", GOOD))
        if not gate.matched:
            return Group(*parts)
    if gate.judged_again:
        again = count(gate.judged_again, "draft")
        parts.append(
            Text(f"{again} of it were judged again, by the current rubric and critic.", QUIET)
        )
    if not (gate.by_rates or any(any(old.passes) for old in gate.matched.values())):
        parts.append(Text("! No case of it passes, so none can regress.", WARN))
    regressed, new = gate.regressions, [] if gate.by_rates else gate.new
    parts.append(
        Text(f"✗ {len(regressed):,} regressed", f"bold {BAD}")
        if regressed
        else Text("No regression is confirmed.", WARN)
        if gate.unconfirmed
        else Text("✓ No case regressed.", GOOD)
    )
    for result in regressed[:MOST_LISTED]:
        missed = ", ".join(miss.title for miss in result.verdict.misses) if result.verdict else ""
        parts.append(
            plain(f"  {one_line(result.name, 40)}")
            + plain(f"  Fails on: {one_line(missed, 70)}", QUIET)
        )
    for what, names in (
        ("failed now, and not confirmed", [result.name for result in gate.unconfirmed]),
        (
            "unstable, which failed and also passed",
            [f"{r.name} (at try {n})" for r, n in zip(gate.unstable, gate.tries, strict=True)],
        ),
        ("fixed", [result.name for result in gate.fixed]),
        (
            "new",
            [f"{SYMBOL[r.verdict.passed if r.verdict else None]} {r.name}" for r in new],
        ),
        ("missing now", [old.name for old in gate.missing]),
        ("with no verdict in the baseline", [result.name for result in gate.uncompared]),
    ):
        if names:
            parts.append(Text(f"{len(names):,} {what}: ") + listed(names, 1000))
    return Group(*parts)
