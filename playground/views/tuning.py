"""A search as it goes, and what it proved."""

from collections.abc import Iterator

from rich.text import Text

from playground.engine.jobs import Price
from playground.rubric.learned import SECTION
from playground.test_sets.results import CaseResult
from playground.text import count, line_diff, one_line, word_count
from playground.tuning.improvement import Improvement
from playground.tuning.search import Search, Step
from playground.views.evaluation import result_mark
from playground.views.figures import points
from playground.views.marks import ACCENT, BAD, GOOD, QUIET, WARN, diff_lines, gist, lines, plain

BARS = "▁▂▃▄▅▆▇█"


def estimate(search: Search, price: Price) -> str:
    subject = search.subject
    if subject.cross_validated:
        rows = f"{len(subject.units):,} {subject.UNIT}"
        return f"The critic reads {rows}, and learns from them all. That takes at most {price}."
    return (
        f"{subject.caution} It learns from {len(subject.tuning):,} {subject.UNIT}, and holds out "
        f"{len(subject.holdout.held):,} to test the result. That takes at most {price}."
    ).strip()


def chart(scores: list[float], width: int = 40) -> Text:
    """The best score after each candidate."""
    if not scores:
        return Text()
    low, high = min(scores), max(*scores, min(scores) + 0.1)
    bars = "".join(BARS[round((value - low) / (high - low) * 7)] for value in scores[-width:])
    return Text.assemble(
        (f"{scores[0]:.0%} ", QUIET), (bars, ACCENT), (f" {scores[-1]:.0%}", "bold")
    )


def step_line(step: Step) -> Text:
    gain = round((step.after - step.before) * 100)
    return Text.assemble(
        ("✓ ", f"bold {GOOD}") if step.taken else ("· ", QUIET),
        (f"{gain:+3} ", GOOD if gain > 0 else BAD if gain else QUIET),
        plain(one_line(step.edit.summary, 160), "" if step.taken else QUIET),
    )


def changes(old: str, new: str) -> Text:
    """The lines that differ, each with the line before it."""
    old, new = (SECTION.sub("", text) for text in (old, new))
    steps = [step for step in line_diff(old, new) if step[1].strip()]
    changed = {n for n, (change, _) in enumerate(steps) if change != "same"}
    return diff_lines([step for n, step in enumerate(steps) if {n, n + 1} & changed])


def step_view(search: Search, step: Step) -> Text:
    said = f"{search.subject.MEASURE.capitalize()} on {step.rows} tuning rows: "
    said += f"{step.before:.0%} → {step.after:.0%}. {step.why_not}"
    listed = [
        Text.assemble(
            (f"{word} {len(names)}", colour), plain(f"  {one_line(', '.join(names), 300)}", QUIET)
        )
        for word, colour, names in (("Fixed", GOOD, step.fixed), ("Broke", BAD, step.broken))
    ]
    if step.edit.kind == "add":
        explains = f"It explains {count(len(step.fixed), 'row')} that people failed."
        listed.insert(0, Text(explains))
    reason = plain(step.edit.reason, "italic")
    return lines(reason, Text(), changes(step.base, step.text), Text(), Text(said), *listed)


def proof_view(search: Search) -> Text:
    subject, proof = search.subject, search.proof
    said = [plain(f"! {search.error}", WARN)] if search.error else []
    said += [plain(subject.caution, QUIET)] if proof and subject.caution else []
    if not proof or proof.text != search.best:
        untested = f"This {subject.NOUN} has not met the held-out rows, so no gain is proved."
        return lines(*said, Text(untested, WARN))
    unseen = (
        "rows, each scored by a fit that had not seen it"
        if subject.cross_validated
        else "held-out rows"
    )
    held = f"{len(subject.holdout.held):,} {unseen}"
    if proof.text == subject.start:
        kept = f"No edit was taken. {subject.MEASURE.capitalize()} on {held} is {proof.before:.0%}."
        return lines(*said, Text(kept, f"bold {WARN}"))
    head = ("✓ Improved", f"bold {GOOD}") if proof.improved else ("Not proved", f"bold {WARN}")
    moved = f"  On {held}, {subject.MEASURE} went from {proof.before:.0%} to {proof.after:.0%}: "
    said.append(Text.assemble(head, moved + f"{points(proof.gain)}."))
    if proof.gain.interval and proof.gain.interval[1] < 0:
        said.append(Text(f"It is worse there. Keep the {subject.NOUN} that you had."))
    elif not (proof.improved or proof.incomplete):
        more = proof.more_needed(len(subject.units))
        said.append(
            Text(f"That could be chance. About {more:,} more {subject.UNIT} would settle it.")
        )
    if proof.unjudged:
        lost = "One that had a verdict before the edits counts as a miss."
        said.append(Text(f"{proof.unjudged:,} had no verdict. {lost}", QUIET))
    if proof.other_candidates:
        others = count(proof.other_candidates, "other candidate")
        again = f"These held-out rows are used again, after {others}. Each use makes luck likelier."
        said.append(Text(f"! {again}", WARN))
    elif proof.repeated:
        again = (
            "These held-out rows are used again, for the same candidate: this is no new evidence."
        )
        said.append(Text(again, QUIET))
    if isinstance(subject, Improvement):
        said += _drafts(subject.before_and_after(proof.text))
    return lines(*said)


def _drafts(pairs: list[tuple[CaseResult, CaseResult]]) -> Iterator[Text]:
    """A few held-out drafts before and after, since a prompt can learn to please a critic."""

    def text(result: CaseResult) -> str:
        return result.draft.text if result.draft else ""

    if not pairs:
        return
    before, after = (sum(word_count(text(pair[n])) for pair in pairs) / len(pairs) for n in (0, 1))
    yield Text(f"Drafts went from {before:.0f} to {after:.0f} words on average. Read a few:")
    ranked = sorted(pairs, key=lambda pair: pair[0].passing - pair[1].passing)
    for pair in [*ranked[:2], *ranked[2:][-1:]]:  # two that gained most, and one that gained least
        yield plain(f"{pair[0].case.name}  {one_line(gist(pair[0].case), 160)}", "bold")
        for word, result in zip(("before", "after "), pair, strict=True):
            yield Text.assemble(
                (f"  {word} ", QUIET), result_mark(result), plain(f" {one_line(text(result), 240)}")
            )


def result_view(search: Search) -> Text:
    start, best = search.subject.start, search.best
    tried = f"{count(len(search.steps), 'edit')} tried in {count(search.calls, 'call')}. "
    return lines(
        Text.assemble(("On the tuning rows: ", QUIET), chart(search.scores))
        if search.scores and not search.subject.cross_validated
        else None,
        None
        if search.subject.cross_validated
        else plain(tried + ("" if search.error else search.ended), QUIET),
        *([Text(), changed] if (changed := changes(start, best)).plain else []),
        Text(),
        proof_view(search),
    )
