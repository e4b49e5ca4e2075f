"""Draws the README's pictures from the shipped recordings, by playing them in the real app.

python -m tests.animation
"""

import asyncio
from collections import defaultdict
from html import escape

from rich.cells import cell_len
from textual.filter import ANSIToTruecolor

from playground.cli import replay
from playground.cli.arguments import parse
from playground.models.recorded import RECORDED
from tests.kit import ROOT
from tests.tui.driver import started
from tests.tui.test_lessons import from_a_log

COLUMNS, ROWS = 120, 24
WIDTH, HEIGHT = 8.4, 16.4  # of a cell, at a font size of 14
BETWEEN_STEPS, AT_THE_END = 1.5, 4  # seconds


async def frames(name):
    """Each screen of the replay, with the seconds that it stays."""
    app, found = replay.build(parse(["replay", name]), playing=False), []
    async with app.run_test(size=(COLUMNS, ROWS)) as pilot:
        screen, colours = app.screen, ANSIToTruecolor(app.ansi_theme)

        async def keep(seconds):
            screen.draw()
            await pilot.pause()
            strips = screen._compositor.render_strips()
            base = screen.styles.background
            found.append(
                ([row_of(s.apply_filter(colours, base).simplify()) for s in strips], seconds)
            )

        screen._going.set()
        for step in range(1, screen.recording.steps + 1):
            for wait, event in screen.recording.cues(step):
                if wait:
                    await keep(wait)
                screen.cue(event)
            screen.step = step
            await keep(BETWEEN_STEPS)
        screen._going.clear()
        await keep(AT_THE_END)
    return found


async def end_of_the_last_lesson():
    models = " ".join(f"--{role} {name}" for role, name in RECORDED.items())
    async with started(f"--lesson 6 --no-save {models}", (COLUMNS, ROWS)) as user:
        async for _ in from_a_log(user):
            pass
        await user.press("up")
        await user.sees("Lesson complete", "recorded:", "at first")
        screen, colours = user.app.screen, ANSIToTruecolor(user.app.ansi_theme)
        strips, base = screen._compositor.render_strips(), screen.styles.background
        print(user.screen)
        return [([row_of(s.apply_filter(colours, base).simplify()) for s in strips], 1)]


def row_of(strip):
    boxes, words, column = "", "", 0
    for text, style, _ in strip:
        ink, paper = (c.get_truecolor().hex if c else "#000" for c in (style.color, style.bgcolor))
        ink, paper = (paper, ink) if style.reverse else (ink, paper)
        x, width = column * WIDTH, cell_len(text) * WIDTH
        boxes += f'<path d="M{x:.1f} 0h{width + 0.5:.1f}v17H{x:.1f}" fill="{paper}"/>'
        if text.strip():
            look = ' font-weight="bold"' * bool(style.bold)
            look += ' font-style="italic"' * bool(style.italic)
            look += ' text-decoration="line-through"' * bool(style.strike)
            place = f'x="{x:.1f}" y="13" textLength="{width:.1f}"'
            words += f'<text {place} fill="{ink}"{look}>{escape(text)}</text>'
        column += cell_len(text)
    return boxes + words


def animation(screens):
    """Each distinct row is drawn once, and shown at its times. Without motion, the last stays."""
    total, now, times = sum(seconds for _, seconds in screens), 0, []
    shown_in = defaultdict(set)
    for n, (rows, seconds) in enumerate(screens):
        times.append(now / total)
        now += seconds
        for place in enumerate(rows):
            shown_in[place].add(n)
    groups = []
    for (y, row), shown in shown_in.items():
        turns = [n for n in range(len(screens)) if not n or (n in shown) != (n - 1 in shown)]
        values = [("hidden", "visible")[n in shown] for n in turns]
        timing = (
            f'<animate attributeName="visibility" values="{";".join(values)}" dur="{total:.1f}s" '
            f'keyTimes="{";".join(f"{times[n]:.4f}" for n in turns)}" calcMode="discrete" '
            'repeatCount="indefinite"/>'
        )
        place = f'transform="translate(0 {y * HEIGHT:.1f})" visibility="{values[-1]}"'
        groups.append(f"<g {place}>{timing * (len(turns) > 1)}{row}</g>\n")
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" '
        f'viewBox="0 0 {COLUMNS * WIDTH:g} {ROWS * HEIGHT:g}" '
        'font-family="Menlo, \'DejaVu Sans Mono\', Consolas, monospace" font-size="14">\n'
        "<style>text { white-space: pre } path { shape-rendering: crispEdges }</style>\n"
        f"{''.join(groups)}</svg>\n"
    )


if __name__ == "__main__":
    picture = animation(asyncio.run(frames("mended-draft")))
    (ROOT / "docs" / "demo.svg").write_text(picture, encoding="utf-8")
    picture = animation(asyncio.run(end_of_the_last_lesson()))
    (ROOT / "docs" / "answers.svg").write_text(picture, encoding="utf-8")
