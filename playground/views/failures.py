"""How much of a set passes, and what is wrong with the rest."""

from collections.abc import Iterator

from rich.console import RenderableType
from rich.table import Table
from rich.text import Text

from playground.session.verdict import Finding
from playground.statistics import Figure
from playground.test_sets.results import Aspect, CaseResult, Results
from playground.text import find_quote, one_line
from playground.views.figures import copies_words, figure_words
from playground.views.marks import (
    ACCENT,
    BAD,
    GOOD,
    QUIET,
    WARN,
    bar,
    gist,
    lines,
    listed,
    plain,
    score,
    table,
)
from playground.views.verdict import unlike_warning

ASPECTS, EXAMPLES = 8, 3  # that are shown with examples, and so many of each


def rate_lines(results: Results) -> Iterator[Text]:
    mean, passed = results.figures
    if results.judged:
        rate, interval = figure_words("share", passed)
        yield Text.assemble(
            (f"{rate} pass", f"bold {GOOD if passed.value == 1 else ACCENT}"),
            f": {round((passed.value or 0) * passed.n, 1):,g} of {passed.n:,}",
            (f" (95% interval {interval}). Mean score {score(mean.value)}.", QUIET),
        )
    yield from unlike_warning(
        results.session, results.session.version, (r.verdict for r in results.judged)
    )
    if results.copies:
        yield Text(copies_words(results.copies, "case"), QUIET)
    if left := results.unchecked:
        said = f"– {len(left):,} unchecked, since no criterion or check applies: "
        yield Text(said, WARN) + listed(result.name for result in left)
    if left := results.unjudged:
        yield plain(f"! {results.error} ", f"bold {WARN}") + listed(r.name for r in left)


def aspects_view(results: Results, cures: str) -> list[RenderableType]:
    if not results.aspects:
        return []
    rows = table("failing", "", "", "", right=(1, 2))
    for column in rows.columns[:3]:
        column.no_wrap = True
    for aspect in results.aspects:
        failing = 1 - (aspect.met.value or 0)
        rows.add_row(
            bar(failing, BAD),
            Text(
                figure_words("share", Figure(failing, aspect.met.n))[0],
                "bold" if failing else QUIET,
            ),
            Text(f"{round(failing * aspect.met.n, 1):,g} of {aspect.met.n:,}", QUIET),
            plain(_title(results, aspect), "" if failing else QUIET),
        )
    checks = (miss.check for aspect in results.aspects for _, miss in aspect.misses if miss.check)
    wrapped = sum(check.cause == "wrapped" for check in checks)
    said = f"{wrapped:,} have prose or a fence around good code. {cures}".strip()
    parts: list[RenderableType] = [*([plain(said, ACCENT)] if wrapped else []), Text(), rows]
    if vetoed := sum(
        bool(r.verdict and r.verdict.vetoed and r.verdict.rubric.asks_critic)
        for r in results.judged
    ):
        parts.append(
            Text(f"{vetoed:,} failed a check, so the critic was not asked about them.", QUIET)
        )
    for aspect in [each for each in results.aspects if each.misses][:ASPECTS]:
        parts.append(Text("\n✗ ", f"bold {BAD}") + plain(_title(results, aspect), "bold"))
        parts.append(_examples(aspect))
    return parts


def _title(results: Results, aspect: Aspect) -> str:
    """A question alone does not say which answer fails."""
    rubric = results.session.rubric
    twice = sum(each.title == aspect.title for each in results.aspects) > 1
    about = rubric.criterion_ids.get(aspect.id)
    wanted = f" (should be {rubric.questions[about].expect})" if about else ""
    return (f"{aspect.id}: " if twice else "") + one_line(aspect.title, 120) + wanted


def _sureness(miss: Finding) -> float:
    if not (opinion := miss.opinion):
        return 0
    return max(
        [opinion.probability or 0, *(c.probability or 0 for c in opinion.claims if not c.supported)]
    )


def _examples(aspect: Aspect) -> RenderableType:
    """The surest misses, and no two that read the same."""
    shown: dict[str, tuple[CaseResult, Finding]] = {}
    for result, miss in sorted(aspect.misses, key=lambda each: -_sureness(each[1])):
        shown.setdefault(result.draft.text if result.draft else "", (result, miss))
        if len(shown) == EXAMPLES:
            break
    rows = Table.grid(padding=(0, 2), pad_edge=True)
    rows.add_column(no_wrap=True)
    rows.add_column(overflow="fold")
    for result, miss in shown.values():
        rows.add_row(plain(one_line(result.name, 24), QUIET), lines(*_said(aspect, result, miss)))
    return rows


def _said(aspect: Aspect, result: CaseResult, miss: Finding) -> Iterator[Text]:
    """The words that fail, why, and what they were judged against."""
    text, opinion = result.draft.text if result.draft else "", miss.opinion
    claims = [claim.claim for claim in opinion.claims if not claim.supported] if opinion else []
    quote = opinion.quote if opinion and find_quote(opinion.quote, text) else ""
    if shown := one_line(" … ".join(claims) or quote or text, 220):
        yield plain(f"“{shown}”")
    if miss.title != aspect.title:
        yield plain(one_line(miss.title), WARN)
    if miss.reason and not claims:
        yield plain(one_line(miss.reason), WARN)
    name, given = (
        ("Context", result.case.context)
        if claims and result.case.context
        else ("Task", gist(result.case))
    )
    if given:
        yield plain(f"{name}: {one_line(given, 220 if claims else 100)}", QUIET)
