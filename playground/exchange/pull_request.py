"""A short summary of the runs in Markdown, for a pull request. Outside text is shown as code."""

import re
from collections.abc import Iterator, Mapping

from playground.test_sets.gate import Gate
from playground.test_sets.outcome import Outcome
from playground.text import one_line, printable

MOST_SHOWN = 5  # regressions, with their answers
MOST_NAMED = 20
LONGEST = 600  # characters of an answer


def _ticks(text: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])


def _code(text: str, width: int = 80) -> str:
    text = one_line(text, width).replace("|", "¦") or "…"  # a bar would end a table's cell
    return f"{_ticks(text, 1)} {text} {_ticks(text, 1)}"


def _block(text: str) -> str:
    text = printable(text if len(text) <= LONGEST else text[:LONGEST] + "…")
    return f"{_ticks(text, 3)}text\n{text}\n{_ticks(text, 3)}"


def _named(what: str, names: list[str]) -> Iterator[str]:
    if names:
        more = ", …" if names[MOST_NAMED:] else ""
        yield f"**{what} ({len(names):,}):** {', '.join(map(_code, names[:MOST_NAMED]))}{more}"


def _rates(outcome: Outcome) -> str:
    gate, run = outcome.gate, outcome.run
    rows = [("All cases", gate.baseline.passes if gate else None, run.pass_rate, "")]
    for aspect in run.aspects[:MOST_NAMED]:
        was = gate.baseline.rates.get(aspect.id) if gate else None
        rows.append((_code(aspect.title), was, aspect.met.value, aspect.id))
    if not (gate and gate.same_judge):  # another rubric's rates say nothing of these
        lines = [f"| {title} | {now or 0:.0%} |" for title, _, now, _ in rows]
        return "\n".join(["| | Pass rate |", "|---|--:|", *lines])
    lines, fell = ["| | Before | Now | Change |", "|---|--:|--:|--:|"], gate.falls
    for title, was, now, criterion in rows:
        before = f"{was[0] / was[1]:.0%}" if was else ""
        change = f"{round(((now or 0) - was[0] / was[1]) * 100):+}" if was else "new"
        mark = " ✗" if any(fall.criterion == criterion for fall in fell) else ""
        lines.append(f"| {title} | {before} | {now or 0:.0%} | {change}{mark} |")
    return "\n".join(lines)


def _changes(gate: Gate) -> Iterator[str]:
    for what, results in (
        ("Regressed", gate.regressions),
        ("Failed now, and not confirmed", gate.unconfirmed),
        ("Unstable", gate.unstable),
        ("Fixed", gate.fixed),
        ("New", gate.new),
    ):
        yield from _named(what, [result.name for result in results])
    yield from _named("Missing", [old.name for old in gate.missing])
    for n in sorted(gate.confirmations.regressed)[:MOST_SHOWN]:
        now = gate.run.cases[n]
        misses = now.verdict.misses[:3] if now.verdict else ()
        yield f"### {_code(now.name)}"
        yield f"Task: {_code(now.case.task, 200)}"
        yield f"Fails on: {', '.join(_code(miss.title) for miss in misses)}"
        yield from ("Before:", _block(gate.matched[n].draft or ""))
        yield from ("Now:", _block(now.draft.text if now.draft else ""))


def summary_in_markdown(outcomes: Mapping[str, Outcome]) -> str:
    parts = []
    for name, outcome in outcomes.items():
        mark = {True: "✓", False: "✗", None: "?"}[outcome.passed]
        parts += [f"## {mark} {_code(outcome.run.name)} · {_code(name)}", outcome.why]
        parts += [_code(outcome.error, 300)] if outcome.error else []
        parts += [_rates(outcome)] if outcome.run.judged else []
        if outcome.gate:
            parts += _changes(outcome.gate)
        else:
            parts += _named("Failed", [r.name for r in outcome.run.judged if r.passing < 1])
    return "\n\n".join(parts) + "\n"
