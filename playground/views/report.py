"""A calibration report, with a plain sentence beside each figure."""

import re
from collections import Counter

from rich.console import Group, RenderableType
from rich.text import Text

from playground.calibration.csv_export import rating_word
from playground.calibration.report import Report, agreement
from playground.calibration.signals import BOTH_WAYS, SIGNALS
from playground.comparison import CHANCE
from playground.statistics import Figure, share, sign_test
from playground.text import count, one_line
from playground.views.disagreement import disagreement_line
from playground.views.figures import copies_words, figure_words, points
from playground.views.marks import (
    ACCENT,
    BAD,
    GOOD,
    QUIET,
    WARN,
    hanging,
    heading,
    lines,
    plain,
    table,
)
from playground.views.panel import jury_view, raters_view
from playground.views.verdict import unlike_warning

MEANINGS = {
    "exact": ("Exact", "How often it gave the very rating that people gave."),
    "within_one": ("Within one", "How often it was at most one grade off."),
    "kappa": ("Kappa", "Agreement beyond luck: 0 is none, 1 is perfect."),
    "weighted_kappa": ("Quadratic kappa", "The same, with far misses counting more."),
    "spearman": ("Spearman", "Whether it ranks answers as people do: 1 is yes."),
    "precision": ("Precision", "Of what it passed, how much people passed too."),
    "recall": ("Recall", "Of what people passed, how much it passed too."),
    "balanced_accuracy": ("Balanced", "Its hits on passes and on fails, averaged: 50% is luck."),
    "gap_long": ("Gap, long", "Judge minus person, on answers of {long} words or more."),
    "gap_short": ("Gap, short", "The same on shorter ones. Above 0 is too kind."),
}
SHOWN, FEW_ROWS = 10, 10


def status(report: Report) -> Text:
    """The result in a line, for the main screen."""
    exact = agreement(report.items)
    said = (
        f"agrees {figure_words('exact', exact)[0]} of {exact.n}"
        if exact.n
        else count(report.pairs.n, "pair")
    )
    line = plain(f"Calibration on {one_line(report.name, 40)}: {said}, by {report.judge}", QUIET)
    return line.append(" ! stale" if report.stale else "", WARN).append(". ", QUIET)


def report_view(report: Report, *, listed: int = SHOWN) -> RenderableType:
    parts: list[RenderableType] = [plain(f"{report.name} · {report.judge}", "bold")]
    if report.incomplete:
        parts.insert(0, _incomplete(report))
    if report.stale:
        parts.append(Text("! Stale: the rubric or the critic has changed since.", WARN))
    signals = {name: SIGNALS[name] for name in report.signals}
    if {"lenient", "harsh"} <= set(signals):
        del signals["lenient"], signals["harsh"]
        signals["lenient, harsh"] = BOTH_WAYS
    for name, meaning in signals.items():
        parts.append(
            hanging(
                Text("!", f"bold {WARN}"),
                Text.assemble((name, f"bold {WARN}"), f"  {meaning}"),
            )
        )
    if not report.signals and not report.error:
        sound = Text("✓ No signal is raised.", GOOD)
        parts.append(
            Text("The rows that were judged raise no signal.") if report.incomplete else sound
        )
    if 0 < (rows := max(len(report.items), report.pairs.n)) < FEW_ROWS:
        parts.append(Text(f"With only {count(rows, 'row')}, that could be chance.", WARN))
    parts += unlike_warning(report.session, report.test.rubric, (i.verdict for i in report.items))
    parts += _tuned(report) + _change(report) + _held(report) + _criteria(report)
    parts += raters_view(report) + jury_view(report)
    if report.pooled:
        pool = "All the criteria together. That flatters a critic, so trust the table above."
        parts += [Text(), Text(pool, QUIET)]
    if report.items:
        parts += [Text(), _figures(report), *_matrix(report), *_plot(report)]
    parts += _pairs(report)
    if not report.criteria:
        parts += _shares("Agreement by criterion, worst first", report.by_criterion)
    bars = {f"pass_score = {bar:g}": figure for bar, figure in report.by_pass_score.items()}
    parts += _shares("Agreement at each pass score", bars, most=30)
    if listed and (wrong := report.disagreements):
        parts.append(
            heading(f"Disagreements, worst first: {min(listed, len(wrong))} of {len(wrong)}")
        )
        parts += [disagreement_line(report, item) for item in wrong[:listed]]
    return Group(*parts, Text(), *(plain(note, QUIET) for note in _notes(report)))


def agreement_view(report: Report) -> list[RenderableType]:
    """The short form, for beside a pass rate."""
    exact, balanced = (figure_words(n, report.figures[n]) for n in ("exact", "balanced_accuracy"))
    said = f"The critic agrees on {exact[0]} of {count(len(report.items), 'rating')} ({exact[1]})."
    said += f" Balanced accuracy: {balanced[0]} ({balanced[1]})." if balanced[1] else ""
    signals = (Text(f"! {name}: {SIGNALS[name]}", WARN) for name in report.signals)
    more = Text("`playground calibrate` lists the disagreements.", QUIET)
    return [
        heading("Against people's ratings"),
        Text(said),
        *signals,
        *_tuned(report),
        *_criteria(report),
        more,
    ]


def _incomplete(report: Report) -> Text:
    rows = report.unjudged + len(report.items) + report.pairs.n
    cause = "".join(f" {cause}" for cause, _ in report.errors.most_common(1))
    said = f"! {report.unjudged:,} of {rows:,} are unjudged, so this report may mislead.{cause}"
    return plain(said, f"bold {WARN}")


def _figures(report: Report) -> RenderableType:
    rows = table("", "value", "95% interval", "n", "", right=(1, 3))
    for column in rows.columns[:4]:
        column.no_wrap = True
    for name, figure in report.figures.items():
        if report.graded or name not in ("within_one", "weighted_kappa"):
            (title, meaning), (value, interval) = MEANINGS[name], figure_words(name, figure)
            if (
                report.graded
                and not figure.n
                and name in ("precision", "recall", "balanced_accuracy")
            ):
                meaning = "This needs a rubric's pass_grade, and some passes."
            meaning = meaning.format(long=report.long_from)
            rows.add_row(
                title,
                Text(value, "bold"),
                Text(interval, QUIET),
                str(figure.n),
                Text(meaning, QUIET),
            )
    return rows


def _criteria(report: Report) -> list[RenderableType]:
    rows = table("", "agrees", "balanced", "95% interval", "kappa", "n", "", right=(1, 2, 4, 5))
    for column in rows.columns[1:6]:
        column.no_wrap = True
    for id, own in sorted(
        report.criteria.items(), key=lambda each: each[1].figures["balanced_accuracy"].value or 0
    ):
        exact, balanced, kappa = (
            figure_words(name, own.figures[name])
            for name in ("exact", "balanced_accuracy", "kappa")
        )
        name = one_line(own.every[0].question, 50) if re.fullmatch(r"criterion-\d+", id) else id
        leaning = ", ".join(signal for signal in own.signals if signal != "weak-agreement")
        rows.add_row(
            plain(name),
            exact[0],
            Text(balanced[0], "bold"),
            Text(balanced[1], QUIET),
            kappa[0],
            str(len(own.items)),
            Text(leaning, WARN),
        )
    return (
        [heading("By criterion, worst first (balanced: 50% is luck)"), rows]
        if report.criteria
        else []
    )


def _matrix(report: Report) -> list[RenderableType]:
    ratings = sorted(
        {rating for cell in report.cells for rating in cell} | (set() if report.graded else {0, 1})
    )
    if len(ratings) > 12:
        return [heading("There are too many different grades for a confusion matrix.")]
    words = [rating_word(report.items[0], rating) for rating in ratings]
    if any(item.expect for item in report.items):  # some may pass on yes, and others on no
        words = ["missed", "met"]
    rows = table("people ↓  judge →", *words, right=range(1, len(words) + 1))
    for human, word in zip(ratings, words, strict=True):
        counts = [(report.cells[human, judge], judge == human) for judge in ratings]
        rows.add_row(
            word, *(Text(str(n), QUIET if not n else GOOD if same else BAD) for n, same in counts)
        )
    return [heading("Confusion matrix"), rows]


def _plot(report: Report, width: int = 48) -> list[RenderableType]:
    points = [(item.words, item.gap) for item in report.items if item.words is not None]
    if len({words for words, _ in points}) < 2:
        return []
    low, high = min(points)[0], max(points)[0]
    step = max(1, round(max(abs(gap) for _, gap in points) / 4))
    dots = Counter(
        ((words - low) * (width - 1) // (high - low), round(gap / step)) for words, gap in points
    )
    border = -(-(report.long_from - low) * (width - 1) // (high - low)) - 1
    rows = []
    for y in range(max(1, *(y for _, y in dots)), min(-1, *(y for _, y in dots)) - 1, -1):
        row = plain(f"{y * step:+4} │" if y else "   0 │", QUIET)
        for x in range(width):
            empty = "┊" if x == border else " " if y else "─"
            n = dots[x, y]
            row.append(
                "█" if n > 9 else str(n) if n > 1 else "●" if n else empty, ACCENT if n else QUIET
            )
        rows.append(row)
    axis = plain(f"      {low:<{width - 12}}{high:>6} words", QUIET)
    return [
        heading("Gap against length (a digit counts answers; long is right of ┊)"),
        lines(*rows, axis),
    ]


def _pairs(report: Report) -> list[RenderableType]:
    if not (pairs := report.pairs).n:
        return []
    value, interval = figure_words("share", share(pairs.same_slot, pairs.n))
    a, b = pairs.always
    said = f"{pairs.same_slot} of {count(pairs.n, 'pair')} got the same slot twice: "
    said += f"{value} ({interval})."
    if a != b:
        chance = ", which could be chance" if sign_test(a, b) >= 0.05 else ""
        said += f" It leans to slot {'AB'[b > a]}: A {a} times and B {b}{chance}."
    elif a:
        said += " It leans to neither slot."
    if pairs.rated:
        said += (
            f" Where people rated, it picked their answer in {pairs.correct[0]} of "
            f"{pairs.picked[0]} at first, and in {pairs.correct[1]} of {pairs.picked[1]} "
            "when swapped."
        )
    return [heading("Position"), Text(said)]


def _shares(title: str, figures: dict[str, Figure], most: int = SHOWN) -> list[RenderableType]:
    rows = table("", "", "", "", right=(1, 3))
    for name, figure in list(figures.items())[:most]:
        value, interval = figure_words("share", figure)
        rows.add_row(
            plain(one_line(name, 50)), value, Text(interval, QUIET), Text(f"n = {figure.n}", QUIET)
        )
    more = f": {most} of {len(figures)}" if len(figures) > most else ""
    return [heading(title + more), rows] if figures else []


def _tuned(report: Report) -> list[RenderableType]:
    if not (tuned := len(report.tuned)):
        return []
    said = f"The rubric was tuned on {tuned:,} of these {len(report.items):,} ratings, so the "
    cure = "Trust those held back." if report.held else "To prove a gain, rate new answers."
    if any(item.answer.id in report.held for item in report.tuned):
        cure = "Some of those held back were tuned on before."
    return [Text(f"{said}figures flatter it. {cure}", WARN)]


def _held(report: Report) -> list[RenderableType]:
    if not (items := [item for item in report.items if item.answer.id in report.held]):
        return []
    figures = Report(report.session, report.test, items).figures
    exact, (balanced, interval) = (
        figure_words(n, figures[n]) for n in ("exact", "balanced_accuracy")
    )
    said = f"It agrees on {exact[0]} of {len(items):,}."
    said += f" Balanced: {balanced} ({interval})." if interval else ""
    if (gain := report.against_earlier(held=True).gain).interval and report.earlier:
        sure = "a proved gain" if gain.interval[0] > 0 else "no proved gain"
        said += f" Against {report.earlier.judge}: {points(gain)}, which is {sure}."
    if (met := report.rubrics_tested) > 2:
        said += f" {met} rubrics have now met these rows, and each makes a lucky result likelier."
    return [heading("Held back from tuning, and from the list of disagreements"), plain(said)]


def _change(report: Report) -> list[RenderableType]:
    if not (change := report.against_earlier(held=False)).pairs or not report.earlier:
        return []
    before, after = (figure_words("share", Figure(x, 1))[0] for x in (change.before, change.after))
    chance = "" if report.tuned else f" (p = {change.chance:.2g})"
    luck = "could well be chance" if change.chance >= CHANCE else "is unlikely to be chance"
    if report.tuned:
        luck = "proves nothing, since the rubric was tuned on these rows"
    said = Text(f"On the same {len(change.pairs)} rows, agreement went from {before} to {after}: ")
    said.append(f"{len(change.better)} fixed", GOOD).append(", ")
    said.append(f"{len(change.worse)} broken", BAD)
    said.append(f". That {luck}{chance}." if change.better or change.worse else ".")
    named = [
        plain(f"{word}: {one_line(', '.join(item.name for item in items), 200)}", QUIET)
        for word, items in (("Fixed", change.better), ("Broken", change.worse))
        if items
    ]
    return [heading(f"Against {report.earlier.judge}"), said, *named]


def _notes(report: Report) -> list[str]:
    notes = [f"{count(report.unjudged, 'row')} unjudged, and left out."] if report.unjudged else []
    notes += [f"  {times} × {cause}" for cause, times in report.errors.most_common(3)]
    if unrated := report.unrated - report.ties:
        notes.append(f"{count(unrated, 'row')} without a person's rating, and left out.")
    if report.copies:
        notes.append(copies_words(report.copies, "answer"))
    if report.ties:
        notes.append(f"{count(report.ties, 'row')} on which the raters tie, and left out.")
    if report.examples:
        notes.append(
            f"{count(report.examples, 'row')} that the rubric holds as an example, and left out."
        )
    if report.other_kind:
        notes.append(f"{count(report.other_kind, 'rating')} of another kind, and left out.")
    if report.graded and {human for human, _ in report.cells} <= {0, 1}:
        notes.append("1 and 0 were read as grades. If they mean pass and fail, write those words.")
    if in_doubt := report.in_doubt:
        notes.append(
            f"Since {count(in_doubt, 'blind rating')}, the criterion has had a new wording and a "
            "new expect, so they are left out. Open the session in the app and press ctrl+l "
            "to say whether it asks the same or the opposite."
        )
    if any(
        item.verdict and any(o.ratings for o in item.verdict.critique.opinions)
        for item in report.items
    ):
        notes.append(
            "An answer that the critic learned from is scored by a fit that had not seen it."
        )
    if report.only_seen:
        notes.append("Every label was given with the verdict in view, so these figures are biased.")
    elif report.seen:
        agreed = sum(item.gap == 0 for item in report.seen)
        notes.append(
            f"Counted apart: it agrees with {agreed} of {len(report.seen)} "
            "labels given with its verdict in view."
        )
    return [*notes, f"This holds only for answers like those in {report.name}."]
