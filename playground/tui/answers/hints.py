"""The status line of Answers: what has just happened, and what to do next."""

from rich.text import Text

from playground.review.kinds import kinds_of, point_of
from playground.text import count, one_line
from playground.tui.answers.layout import AnswersLayout
from playground.tui.widgets.lines import clickable, quiet
from playground.views.marks import ACCENT, plain

ENOUGH_FAILS = 5  # to begin grouping


def next_step(screen: AnswersLayout) -> Text:
    tally, said = screen.tally, Text()
    if screen.note.display:
        return quiet("enter saves it and goes on. tab moves to the kind, which is optional.")
    if screen.playground.running:
        whole = screen.progress.endswith(f" of {len(screen.listing.rows):,}")
        said += plain(
            f"Judged {screen.progress}{'' if whole else ' in this step'}; esc stops. ", ACCENT
        )
    if tally and tally.taught:
        said += plain(f"Your label turned {count(len(tally.taught), 'verdict')} ↕. ", "magenta")
    elif tally and tally.other and (tally.compared or screen.other):
        sides = " against ".join(screen.names(tally.other))
        said += plain(f"{sides}: {len(tally.compared):,} flipped ↕. ", ACCENT)
        if not screen.other:
            said += clickable(Text("▸ Compare", f"bold {ACCENT}"), action="Compare") + Text("  ")
    advice = "" if screen.reading else _advice(screen)
    crowded = said and len(said) + len(advice) > screen.app.size.width - 2
    return said if crowded else said + quiet(advice)


def _advice(screen: AnswersLayout) -> str:
    session, tally, rubric = screen.session, screen.tally, screen.session.rubric
    if not screen.shown:
        return "o opens a log, a table of rated answers, or a test set."
    if screen.filter or screen.other:
        return "esc shows all the answers again." if screen.filter else "esc ends the comparison."
    if not tally or screen.playground.running:
        return ""
    waiting = tally.whole.failing.n < len(screen.shown)
    if screen.listing.test_set:
        return (
            "ctrl+r runs the cases."
            if waiting
            else "To compare two runs, press ctrl+p, and type Compare."
        )
    if (answer := screen.seen(screen.row).answer) and answer.slot:
        return "Which is better: 1 or 2?"
    if any(not point_of(rubric, kind) for kind in kinds_of(session).values()) or rubric.is_blank:
        if sum(len(kind.answers) for kind in kinds_of(session).values()) >= max(
            ENOUGH_FAILS, tally.failed
        ):
            return "Rate on, or press k and accept the kinds, for the critic to count."
        if tally.failed >= ENOUGH_FAILS or tally.rated == len(screen.shown):
            return "Next: k groups the notes into kinds of failure, which the critic then counts."
        return "Press p for pass or f for fail. ← and → scroll. The order is random."
    if waiting and not tally.whole.failing.n:
        return "ctrl+r has the critic judge these answers."
    if waiting:
        return "ctrl+r judges the rest."
    if doubted := next((bar for bar in tally.bars if bar.doubts), None):
        title = one_line(doubted.title, 18)
        return f"Do not trust “{title}” yet: rate on, or reword it with ctrl+o."
    if tally.ungrouped > 1 and kinds_of(session):
        return f"{tally.ungrouped:,} fails are of no kind, so no bar counts them: k groups them."
    return "Rate on, and d corrects the critic. ctrl+s saves the rubric."
