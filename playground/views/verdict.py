"""A verdict, line by line."""

from collections.abc import Iterable

from rich.console import Group, RenderableType
from rich.text import Text

from playground.debugging.labels import label_on, said
from playground.models import names
from playground.rubric.points import GRADE, LEARNED, PASS, Point
from playground.session.records import Answer, Claim, Label, Opinion, Stop
from playground.session.session import Session
from playground.session.taught import unlike_rated
from playground.session.verdict import Finding, Verdict
from playground.statistics import log_odds
from playground.text import count, find_quote, one_line, printable
from playground.views.marks import (
    ACCENT,
    BAD,
    GOOD,
    QUIET,
    SYMBOL,
    WARN,
    hanging,
    lines,
    mark,
    outcome,
    plain,
)

UNSURE = 0.6  # an answer with a lower probability is near even odds


def is_unsure(probability: float | None) -> bool:
    return probability is not None and probability < UNSURE


def near_even(verdict: Verdict, finding: Finding) -> bool:
    if (lean := verdict.lean(finding.about)) is not None:
        return abs(lean) < log_odds(UNSURE)
    return bool(finding.opinion and is_unsure(finding.opinion.probability))


def odds_words(probability: float) -> str:
    return f"({probability:.0%} sure)"


def source(session: Session, verdict: Verdict) -> str:
    """Which rubric version and which critic gave it."""
    asked = verdict.rubric.asks_critic and not verdict.vetoed
    who = names.short(verdict.critique.critic) if asked else "checks alone"
    return f"{session.version_name(verdict.critique.rubric)} · {who}"


def label_words(about: Point, value: float | None) -> str:
    if about == "grade":
        return f"grade {value or 0:g}"
    return ("fail", "pass")[bool(value)]


def label_line(label: Label, said: int | None) -> Text:
    agrees = "" if said is None else " = critic" if said == label.value else " ≠ critic"
    note = f": {label.note}" if label.note else ""
    return plain(f"⚑ You say {label_words(label.about, label.value)}{agrees}{note}", "magenta")


def answer_words(finding: Finding) -> str:
    """The critic's yes or no, and whether that passes. A ✓ alone would read as yes."""
    opinion = finding.opinion
    if not (opinion and opinion.value and finding.about.kind in ("criterion", LEARNED)):
        return ""
    result = {True: ", so it passes", False: ", so it fails", None: ""}[finding.met]
    return f"Answer: {opinion.value}{result}"


def finding_view(
    session: Session, verdict: Verdict, finding: Finding, *, waiting: bool = False
) -> RenderableType:
    draft = session.get(Answer, verdict.critique.answer)
    opinion, missed = finding.opinion, finding.met is False
    tags = (
        ["veto" if missed and finding.severity == "critical" else "code"] if finding.check else []
    )
    tags += [finding.severity] if missed and not finding.check else []
    tags += ["↺ reused"] if opinion and opinion.reused else []
    tags += ["? unsure"] if near_even(verdict, finding) else []
    threshold = verdict.threshold(finding.about)
    if threshold is not None and verdict.lean(finding.about) is not None:
        tags.append(f"yes from {threshold:.0%}")
    if opinion and opinion.ratings:
        tags.append(f"learned from {count(opinion.ratings, 'rating')}")
    title = plain(finding.title, "bold" if missed else QUIET if finding.met is None else "")
    parts = [title.append(f"  {' · '.join(tags)}" if tags else "", f"not bold {QUIET}")]

    answer = answer_words(finding)
    why = f"{answer}. {finding.reason}".strip() if answer else finding.reason
    if opinion and answer and (yes := opinion.odds_of_yes) is not None:
        why = f"{why.removesuffix('.')} (chance of yes: {yes:.0%})"
    elif opinion and opinion.probability is not None:
        why = f"{why.removesuffix('.')} {odds_words(opinion.probability)}"
    if why and (missed or not finding.check or finding.met is None):
        parts.append(plain(why, "" if missed else QUIET))
        parts[-1].stylize(f"not dim {BAD if missed else GOOD}", 0, len(answer))
    if opinion and opinion.quote:
        parts.append(_quote(session, verdict, opinion))
    if opinion and opinion.votes:
        parts += _split(opinion, verdict.threshold(finding.about))
    context = session.case_of(draft).sources(draft.steps)
    claims = sorted(opinion.claims if opinion else (), key=lambda claim: claim.supported)
    parts += [_claim(claim, context) for claim in claims]
    if missed and finding.fix and finding.advised and not finding.check:
        parts.append(plain(f"Fix: {finding.fix}", ACCENT))
    if (label := label_on(session, verdict, finding.about)) and not label.implied:
        parts.append(label_line(label, verdict.grade if finding.about == "grade" else finding.met))

    symbol = mark(finding.met)
    if finding.met is None:
        symbol = Text("…" if waiting and not finding.check else "–", QUIET)
    return hanging(symbol, lines(*parts))


def _quote(session: Session, verdict: Verdict, opinion: Opinion, most: int = 200) -> Text:
    quote = plain(f"“{one_line(opinion.quote, most)}”", f"italic {QUIET}")
    if not (opinion.turn or find_quote(opinion.quote, session.answer_of(verdict).text)):
        quote.append(" ! not in the draft", f"not italic bold {WARN}")
    return quote


def _split(opinion: Opinion, threshold: float | None) -> list[Text]:
    """Who said what, where a jury is not of one mind."""
    votes = [vote.at(threshold) for vote in opinion.votes]
    if len({vote.ballot for vote in votes}) == 1:
        return []
    said = (
        f"⚖ {names.short(vote.critic)}: {vote.ballot}. {one_line(vote.reason)}" for vote in votes
    )
    return [plain(line.strip(), WARN) for line in said]


def _claim(claim: Claim, context: str) -> Text:
    from playground.evidence import is_quoted_from

    line = mark(claim.supported) + plain(f" {claim.claim}", QUIET if claim.supported else "")
    if claim.probability is not None:
        line.append(f" {odds_words(claim.probability)}", f"not bold {QUIET}")
    if is_unsure(claim.probability):
        line.append(" ? unsure", f"not bold {WARN}")
    made_up = claim.evidence and not is_quoted_from(claim.evidence, context)
    if claim.evidence and (claim.supported or made_up):
        line.append_text(plain(f"\n  ↳ “{one_line(claim.evidence)}”", f"italic {QUIET}"))
    if made_up:
        line.append(" ! not a fair quote of the context", f"bold {WARN}")
    return Text().append_text(line)


def summary(session: Session, verdict: Verdict) -> Text:
    """The verdict as a whole: why it is what it is, and what the user said of it."""
    rubric = verdict.rubric
    if verdict.error:
        why = verdict.error
    elif verdict.vetoed:
        why = "Vetoed by a check" + (
            ", so the critic was not asked." if rubric.asks_critic else "."
        )
    elif verdict.severity == "critical":
        why = "A critical miss fails at any score."
    elif verdict.whole:
        why = "Ratings of whole answers decide, beside the checks."
    elif verdict.passed:
        why = f"Worst miss: {verdict.severity}." if verdict.misses else "Everything holds."
    elif any(miss.about == "grade" for miss in verdict.misses):
        why = f"A pass needs grade {rubric.pass_grade}."
    else:
        why = f"A pass needs {rubric.pass_score:g}. Worst miss: {verdict.severity}."
    parts = [plain(why, WARN if verdict.error else QUIET)]
    if label := label_on(session, verdict, PASS):
        parts.append(label_line(label, verdict.passed))
    if session.awaits_sign_off(verdict):
        parts.append(Text("◆ Waiting for your sign-off", f"bold {WARN}"))
    elif verdict.passed and (decision := session.sign_off(verdict)):
        said = ("◆ You approved" if decision.approved else "◆ You rejected") + " this draft"
        said += f": {decision.note}" if decision.note else ""
        parts.append(plain(said, GOOD if decision.approved else BAD))
    return lines(*parts)


def verdict_view(session: Session, verdict: Verdict) -> RenderableType:
    heading = Text.assemble(outcome(verdict), "  ", plain(source(session, verdict), QUIET))
    findings = [finding_view(session, verdict, finding) for finding in verdict.findings]
    return Group(heading, *findings, summary(session, verdict))


def short_verdict(session: Session, verdict: Verdict, *, roomy: bool) -> RenderableType:
    """For a small box: what a label disputes comes first, then what fails, then what passes.

    Only a `roomy` one gives the reasons for a pass.
    """
    if verdict.error:
        return plain(verdict.error, WARN)

    def disputed(finding: Finding) -> bool:
        label = label_on(session, verdict, finding.about)
        return bool(label and label.value != said(verdict, finding.about))

    def row(finding: Finding) -> RenderableType:
        opinion, missed = finding.opinion, finding.met is False
        if finding.about == GRADE or (missed and not answer_words(finding)):
            return finding_view(session, verdict, finding)
        line = plain(finding.title, "bold" if missed else "")
        if answer := answer_words(finding).removeprefix("Answer: "):
            line.append(f" {answer.capitalize()}.", f"not bold {BAD if missed else GOOD}")
        line.append(" (unsure)" * near_even(verdict, finding), f"not bold {QUIET}")
        if disputed(finding):
            line.append(
                f" ⚑ The label says that it {'passes' if missed else 'fails'}.", "not bold magenta"
            )
        parts = [line]
        if opinion and (roomy or missed or disputed(finding)):
            parts += [plain(finding.reason, QUIET)] if finding.reason else []
            parts += [_quote(session, verdict, opinion, 160)] if opinion.quote else []
        return hanging(mark(finding.met), lines(*parts))

    asked = [finding for finding in verdict.findings if finding.met is not None]
    asked.sort(key=lambda finding: (not disputed(finding), finding.met))
    return Group(*map(row, asked))


def stop_words(stop: Stop) -> str:
    return {
        "passed": "Passed.",
        "revisions": "No revisions left in this run.",
        "stalled": "Stalled: the author repeated a draft.",
        "cancelled": "Stopped.",
    }.get(stop.reason, stop.error)


def as_text(view: RenderableType, width: int = 100) -> str:
    """A view without its styles, for the clipboard."""
    from rich.console import Console

    rendered = Console(width=width).render_lines(view, pad=False)
    return "\n".join("".join(piece.text for piece in line).rstrip() for line in rendered)


def verdict_in_words(verdict: Verdict) -> str:
    """A verdict as plain text that needs no session, for a failed test."""
    said = [f"{outcome(verdict).plain} by the rubric “{verdict.rubric.name}”", verdict.error or ""]
    for finding in [] if verdict.error else verdict.findings:
        said.append(f"  {'–' if finding.met is None else SYMBOL[finding.met]} {finding.title}")
        answer = answer_words(finding)
        if answer and finding.met:
            said.append(f"      {answer}.")
        if finding.met is False:
            opinion = finding.opinion
            details = [
                f"{answer or opinion.value.capitalize()}. {finding.reason}".lstrip(". ")
                if opinion
                else finding.reason
            ]
            details += [f"“{opinion.quote}”"] if opinion and opinion.quote else []
            details += finding.violations if finding.about == "claims" else []
            details += (
                [f"Fix: {finding.fix}"] if opinion and finding.fix and finding.advised else []
            )
            said += [f"      {detail}" for detail in details]
    return printable("\n".join(filter(None, said)))


def unlike_warning(
    session: Session, version: int, verdicts: Iterable[Verdict | None]
) -> list[Text]:
    rubric = session.rubric_at(version)
    if not (
        rubric.learned and (far := unlike_rated(session.features, rubric, filter(None, verdicts)))
    ):
        return []
    said = (
        "! These answers are unlike those that the critic learned from, so what it learned may not "
        f"hold. Rate some of them, for: {one_line(' '.join(far))}"
    )
    return [plain(said, WARN)]
