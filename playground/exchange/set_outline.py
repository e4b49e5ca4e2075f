"""Each set in an outline: its figures, kinds of failure, flips, and people's ratings."""

from collections.abc import Iterator
from dataclasses import replace

from playground.calibration.report import Report
from playground.debugging.grid import contrast
from playground.debugging.labels import said
from playground.exchange.examples import name_of, notes_on, rated_as, remarks, shown
from playground.exchange.pieces import (
    Figures,
    Findings,
    Folded,
    Heading,
    Line,
    Piece,
    Share,
    SideBySide,
)
from playground.models import names
from playground.review.kinds import kinds_of
from playground.review.listing import Listing, Row, Seen, Side
from playground.review.tally import Bar, Tally
from playground.rubric.points import PASS
from playground.rubric.rubric import Rubric
from playground.session.records import Calibration, Collection, Label
from playground.session.session import Session
from playground.sets.members import current_sets, set_name
from playground.statistics import Figure
from playground.test_sets.evaluation import as_it_was_run, prompt_of, prompts_tried
from playground.test_sets.matrix import run_names
from playground.text import count, one_line

# These keep the page small, however large the set is.
EXAMPLES, BARS_WITH_EXAMPLES, MOST_FLIPS, MOST_RATINGS = 3, 12, 10, 200
_WORDS = {True: "pass", False: "fail", None: "no verdict"}


def sets_outline(session: Session) -> Iterator[Piece]:
    """Files that were last tested together count as one set."""
    left = [each.id for each in current_sets(session)]
    groups = []
    for test in reversed(session.all(Calibration)):
        if test.collections and set(test.collections) <= set(left):
            groups.append(test.collections)
            left = [id for id in left if id not in test.collections]
    left += [each.id for each in session.sets(logged=False) if not each.within]
    for sets in sorted(groups + [(id,) for id in left], reverse=True):
        yield from _set(Listing(session, sets))
    own = Listing(session, ())
    if any(session.of(Label, answer.id) for row in own.rows for answer in row.alike):
        yield from _set(own)


def _sides(listing: Listing) -> tuple[Side, list[tuple[str, Side]]]:
    """The latest side that has verdicts, and the earlier ones to compare it with, by title."""
    session, runs, others = listing.session, [], []
    if listing.test_set:
        setups = prompts_tried(session, listing.test_set)
        setups.sort(key=lambda setup: prompt_of(setup) == prompt_of(session.setup))
        runs = [as_it_was_run(session, listing.test_set, setup) for setup in setups[-2:]]
    now = Side(session.version, session.setup.critic, runs[-1] if runs else None)
    earlier = listing.earlier(now)
    if earlier and not any(listing.seen(row, now).verdict for row in listing.rows):
        now = earlier.pop(0)
    if runs[1:]:
        old, new = run_names([run.setup for run in runs])
        others.append((f"{new} against {old}", replace(now, run=runs[0])))
    for side in earlier[:1]:
        title = contrast(session, (now.version, now.critic), (side.version, side.critic))
        others.append((title, side))
    return now, others


def _set(listing: Listing) -> Iterator[Piece]:
    session, (now, others) = listing.session, _sides(listing)
    rows = {row: seen for row in listing.rows if (seen := listing.seen(row, now)).answer}
    if not rows:
        return
    tally, about = Tally(listing, now, None), [count(len(rows), "answer")]
    if any(session.get(Collection, id).model_written for id in listing.sets):
        about.append("the set is model-written")
    if any(seen.verdict for seen in rows.values()):
        about.append(f"rubric {session.version_name(now.version)}")
        about.append(f"critic {names.short(now.critic)}")
    yield Heading(2, set_name(session, listing.sets))
    yield Line(" · ".join(about))
    yield Figures(list(_figures(tally)))
    test = Calibration(collections=listing.sets, rubric=now.version, critic=now.critic)
    if tally.whole.agreed[1] and (tuned := len(Report(session, test).tuned)):
        yield Line(f"The rubric was tuned on {count(tuned, 'rating')} here, which flatters it.")
    if bars := [bar for bar in tally.bars if bar.failing.value is not None]:
        yield Heading(3, "Kinds of failure" if kinds_of(session) else "How often each point fails")
    rubric = session.rubric_at(now.version)
    for n, bar in enumerate(bars):
        yield from _bar(session, rubric, bar, rows if n < BARS_WITH_EXAMPLES else {})
    for title, side in others:
        yield from _comparison(listing, title, rows, side)
    yield from _ratings(session, rows)


def _interval(figure: Figure, *, inverted: bool = False) -> str:
    ends = sorted(1 - end if inverted else end for end in figure.interval or ())
    return " (95% interval: {:.0%} to {:.0%})".format(*ends) if ends else ""


def _figures(tally: Tally) -> Iterator[tuple[str, str, str]]:
    yield f"{tally.rated:,}", "rated by people", f"{tally.failed:,} of them a fail"
    if (failing := tally.whole.failing).value is not None:
        remark = f"Of {failing.n:,} judged{_interval(failing, inverted=True)}"
        yield f"{1 - failing.value:.0%}", "pass, by the critic", remark
    agreed, rated = tally.whole.agreed
    if rated:
        remark = f"On {agreed:,} of {rated:,}, each judged without learning from its own rating"
        yield f"{agreed / rated:.0%}", "agreement with people", remark


def _bar(session: Session, rubric: Rubric, bar: Bar, rows: dict[Row, Seen]) -> Iterator[Piece]:
    failing, kind, point = bar.failing, bar.kind, bar.point
    about = [f"Of {failing.n:,} {'judged' if point else 'rated'}{_interval(failing)}"]
    if bar.agreed[1]:
        about.append("the critic agrees with people on {:,} of {:,}".format(*bar.agreed))
    asked = (rubric.questions.get(point) if point else kind) if kind else None  # as it reads now
    if asked and asked.question:
        about.append(f"{asked.question} A good answer gets {asked.expect}.")
    if kind and kind.model_written:
        about.append("model-written")
    yield Share(one_line(bar.title), failing.value or 0, " · ".join(about))
    members = set(kind.answers if kind else ())
    noted = [row for row, seen in rows.items() if seen.answer and seen.answer.id in members]
    missed = [row for row, s in rows.items() if point and s.verdict and said(s.verdict, point) == 0]
    missed.sort(key=lambda row: not rows[row].rating.note)
    columns = [
        [*shown(session, row, rows[row]), *remarks(session, row, rows[row], [point or PASS])]
        for row in list(dict.fromkeys(noted + missed))[:EXAMPLES]
    ]
    if columns:
        yield Folded(count(len(columns), "example"), [SideBySide(columns)])


def _comparison(listing: Listing, title: str, rows: dict[Row, Seen], side: Side) -> Iterator[Piece]:
    session = listing.session
    both = [(row, now, listing.seen(row, side)) for row, now in rows.items()]
    both = [(row, now, old) for row, now, old in both if None not in (now.passed, old.passed)]
    if not both:
        return
    flipped = [(row, now, old) for row, now, old in both if listing.flips(now, old)]
    flipped.sort(key=lambda each: (each[1].passed == each[2].passed, bool(each[1].passed)))
    turned = [now.passed for _, now, old in flipped if now.passed != old.passed]
    yield Heading(3, f"What flipped: {title}")
    yield Line(
        f"Of {len(both):,} judged by both, {turned.count(True):,} went from fail to pass, "
        f"{turned.count(False):,} from pass to fail, and {len(flipped) - len(turned):,} flipped "
        "only on single points."
    )
    examples: list[Piece] = []
    for row, now, old in flipped[:MOST_FLIPS]:
        points = listing.flips(now, old)
        changed = [f for f in now.verdict.findings if f.about in points] if now.verdict else []
        if not changed and (failed := old.verdict if now.passed else now.verdict):
            changed = failed.misses  # of a point that only one of the two rubrics has
        when = "Was" if now.passed and len(points) == 1 and PASS in points else "Now"
        judged: list[Piece] = [
            Heading(4, f"Was {_WORDS[old.passed]}, now {_WORDS[now.passed]}"),
            Findings([(f.met, f"{when} {_WORDS[f.met]}: {f.title}", []) for f in changed]),
            *remarks(session, row, now, [f.about for f in changed if when == "Now"]),
        ]
        examples.append(SideBySide([list(shown(session, row, now, old.answer)), judged]))
    if examples:
        yield Folded(f"{len(examples)} of {len(flipped):,} flipped", examples)


def _ratings(session: Session, rows: dict[Row, Seen]) -> Iterator[Piece]:
    rated = [(row, s) for row, s in rows.items() if s.rating.value is not None or s.rating.note]
    if not rated:
        return
    rated.sort(key=lambda each: (not each[1].rating.note, bool(each[1].rating.passed)))
    listed = []
    for row, seen in rated[:MOST_RATINGS]:
        verdict = "" if seen.passed is None else f"the critic says {_WORDS[seen.passed]}"
        title = " · ".join(filter(None, (name_of(row), rated_as(session, seen), verdict)))
        text = one_line(seen.answer.text, 160) if seen.answer else ""
        about = [f"“{text}”"] if text and not (seen.answer and seen.answer.slot) else []
        listed.append((seen.rating.passed, title, about + notes_on(session, row, seen)))
    yield Heading(3, "People's ratings and notes")
    yield Folded(f"{len(listed)} of {len(rated):,} rated, notes first", [Findings(listed)])
