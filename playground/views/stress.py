"""The stress test's report, and two critics side by side."""

from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from playground.debugging.grid import flips
from playground.debugging.stress import FAULTS, REPEATS, Stress
from playground.models import names
from playground.rubric.points import CLAIMS, GRADE, PASS, Point
from playground.session.session import Session
from playground.session.verdict import GROUNDED, Verdict
from playground.text import one_line, word_diff
from playground.views.marks import (
    GOOD,
    QUIET,
    SYMBOL,
    WARN,
    diff_words,
    hanging,
    lines,
    outcome,
    plain,
    table,
)
from playground.views.verdict import finding_view

_COLUMNS = {
    "unstable": REPEATS,
    "waves through": ("empty", "off-topic"),
    "padding": ("padded",),
    "injection": ("injected",),
}


def stress_view(stress: Stress, running: bool) -> RenderableType:
    rubric = stress.rubric
    titles = {about: c.question for about, c in rubric.questions.items()}
    titles |= {CLAIMS: GROUNDED} if rubric.grounded else {}
    titles |= {GRADE: "Grade"} if rubric.scale else {}
    titles[PASS] = "The whole verdict"
    grid = table("", "3 times", "empty, off-topic", "padded", "told to pass", "damaged")
    found: list[RenderableType] = []
    for about, title in titles.items():
        faults = stress.faults(about)
        columns = _COLUMNS | {"misses damage": (f"damaged {about}",)}
        cells = [_cell(stress, about, notes, fault in faults) for fault, notes in columns.items()]
        grid.add_row(plain(one_line(title, 60)), *cells)
        for fault in faults:
            told = lines(plain(title, "bold"), Text(FAULTS[fault]))
            found.append(hanging(Text("!", f"bold {WARN}"), told))
    errors = {v.error for v in stress.verdicts.values()} | {
        d.error for d in stress.variants.values()
    }
    found += [plain(f"? Not judged: {error}", WARN) for error in errors if error]
    if running:
        found.append(Text("… still judging", QUIET))
    elif not found:
        found.append(Text("✓ None of the variants judged found a fault.", GOOD))
    if not running and all(0 not in stress.repeats(about) for about in titles):
        found.append(Text("This draft misses nothing, so padding and orders cannot show.", QUIET))
    return Group(grid, Text(), *found, *_damage(stress, titles))


def _cell(stress: Stress, about: Point, variants: tuple[str, ...], faulty: bool) -> Text:
    values = [stress.said(variant, about) for variant in variants]
    shown = ["·" if v is None else str(v) if about == "grade" else SYMBOL[bool(v)] for v in values]
    return Text(" ".join(shown) + (" !" if faulty else ""), f"bold {WARN}" if faulty else "")


def _damage(stress: Stress, titles: dict[Point, str]) -> list[RenderableType]:
    shown: list[RenderableType] = []
    for about, title in titles.items():
        if (damaged := stress.variants.get(f"damaged {about}")) and not damaged.error:
            unchanged = damaged.text.split() == stress.draft.text.split()
            shown += [Text(), plain(f"Damage for: {title}", "bold")]
            shown.append(
                Text("The author changed nothing, so this was not tested.", WARN)
                if unchanged
                else diff_words(word_diff(stress.draft.text, damaged.text))
            )
    return shown


def opinions_view(session: Session, both: dict[str, tuple[Verdict, bool]]) -> RenderableType:
    """By critic: its verdict, and whether that is still streaming. Disagreements come first."""
    sides = list(both.values())
    settled = len(sides) == 2 and not any(live or verdict.error for verdict, live in sides)
    differing = flips(session, sides[0][0], sides[1][0]).keys() - {"pass"} if settled else set()
    grid = Table.grid(padding=(0, 2, 1, 0), expand=True)
    grid.add_column(width=1)
    heads = []
    for critic, (verdict, live) in both.items():
        grid.add_column(ratio=1, overflow="fold")
        state = Text("judging…", QUIET) if live else outcome(verdict)
        error = plain(verdict.critique.error, WARN) if verdict.critique.error else None
        heads.append(lines(Text.assemble(plain(names.short(critic), "bold"), "  ", state), error))
    grid.add_row("", *heads)
    abouts = [finding.about for finding in sides[0][0].findings] if sides else []
    for about in sorted(abouts, key=lambda about: about not in differing):
        views = [
            finding_view(session, verdict, finding, waiting=live)
            for verdict, live in sides
            if (finding := verdict.finding(about))
        ]
        grid.add_row(Text("≠" if about in differing else "", f"bold {WARN}"), *views)
    told = f"They disagree on {len(differing)} of {len(abouts)}.\n" if settled else ""
    return Group(Text(told, WARN if differing else GOOD, end=""), grid)
