"""A session as one HTML page, which runs no script and loads nothing."""

import html
from collections.abc import Iterable, Iterator

from playground.exchange.outline import outline
from playground.exchange.pieces import (
    Block,
    Diff,
    Figures,
    Findings,
    Folded,
    Heading,
    Line,
    Piece,
    Share,
    SideBySide,
)
from playground.session.session import Session
from playground.text import printable
from playground.views.conversation import ToolUse
from playground.views.marks import SIGN, SYMBOL

PAGE = """\
<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>{title}</title>
<style>{style}</style>
<main>
{body}
</main>
</html>
"""
STYLE = """
:root { color-scheme: light dark; --back: #fcfbf8; --card: #f1efe8; --text: #23252e;
  --quiet: #666b7a; --line: #d6d3ca; --good: #127a42; --bad: #c3283c; --accent: #5b45d6 }
@media (prefers-color-scheme: dark) { :root { --back: #14161d; --card: #1f2330; --text: #dde1ec;
  --quiet: #8f98b0; --line: #3b4258; --good: #6fdc9a; --bad: #ff7d8a; --accent: #a99bff } }
body { background: var(--back); color: var(--text); font: 16px/1.5 system-ui, sans-serif }
main { max-width: 68rem; margin: 2rem auto; padding: 0 1rem; overflow-wrap: anywhere }
h2 { margin-top: 2.5rem; border-bottom: 1px solid var(--line) }
h3 { color: var(--accent); margin-bottom: 0 }
h4 { margin: 1rem 0 .3rem; color: var(--quiet); font-size: .9rem }
p { margin: .3rem 0 }
pre { background: var(--card); margin: .3rem 0; padding: .7rem .9rem; border-radius: .5rem;
  font: .88rem/1.5 ui-monospace, monospace; white-space: pre-wrap }
summary { cursor: pointer; font: .88rem/1.8 ui-monospace, monospace }
pre.drawn { white-space: pre; overflow-x: auto }
.columns { display: grid; gap: 0 2rem; grid-template-columns: repeat(auto-fit, minmax(18rem, 1fr)) }
ul { list-style: none; margin: 0; padding: 0 0 0 1.4rem }
li { margin: .4rem 0 } li b { float: left; margin-left: -1.4rem }
small { display: block; color: var(--quiet) }
.figures { display: flex; flex-wrap: wrap; gap: 1rem; margin: 1rem 0 }
.figures div { flex: 1 1 13rem; background: var(--card); padding: .8rem 1rem; border-radius: .5rem }
.figures b { display: block; font-size: 2rem; line-height: 1.2 }
.share { display: grid; grid-template-columns: 3fr 2fr 6rem; gap: 1rem; align-items: center;
  margin-top: 1rem }
.bar { background: var(--line); border-radius: .2rem; overflow: hidden }
.bar div { background: var(--bad); height: 1rem }
.more > summary { font: inherit; color: var(--accent) }
.met, ins { color: var(--good) } .missed, del { color: var(--bad) }
p.met, p.missed { font-weight: 600 }
"""
_STATE = {True: "met", False: "missed", None: "open"}


def to_html(session: Session) -> str:
    body = "\n".join(_write(outline(session)))
    return PAGE.format(title=_text(session.rubric.name), style=STYLE, body=body)


def _text(text: str) -> str:
    return html.escape(printable(text))


def _write(pieces: Iterable[Piece]) -> Iterator[str]:
    for piece in pieces:
        match piece:
            case Heading(level, text):
                yield f"<h{level}>{_text(text)}</h{level}>"
            case Line(text, met):
                yield f'<p class="{_STATE[met]}">{_text(text)}</p>'
            case Block(text, drawn):
                kind = "drawn" if drawn else ""
                yield f'<pre class="{kind}">\n{_text(text)}</pre>'
            case ToolUse():
                state = "missed" if piece.failed else "open"
                yield f'<details><summary class="{state}">{_text(piece.line())}</summary>'
                yield f"<pre>\n{_text(piece.details)}</pre></details>"
            case Diff(words, lines):
                steps = words or [(change, f"{SIGN[change]} {line}\n") for change, line in lines]
                tags = {"same": "span", "added": "ins", "removed": "del"}
                marked = (f"<{tags[kind]}>{_text(text)}</{tags[kind]}>" for kind, text in steps)
                yield f"<pre>{''.join(marked)}</pre>"
            case Findings(rows):
                yield "<ul>"
                for met, title, said in rows:
                    symbol = f'<b class="{_STATE[met]}">{"–" if met is None else SYMBOL[met]}</b>'
                    notes = "".join(f"<small>{_text(line)}</small>" for line in said)
                    yield f"<li>{symbol}{_text(title)}{notes}</li>"
                yield "</ul>"
            case Figures(figures):
                cards = (
                    f"<div><b>{_text(number)}</b>{_text(title)}<small>{_text(remark)}</small></div>"
                    for number, title, remark in figures
                )
                yield f'<div class="figures">{"".join(cards)}</div>'
            case Share(title, value, remark):
                yield f'<div class="share"><div>{_text(title)}<small>{_text(remark)}</small></div>'
                yield f'<div class="bar"><div style="width: {value:.1%}"></div></div>'
                yield f"<b>{value:.0%} fail</b></div>"
            case Folded(title, inner):
                yield f'<details class="more"><summary>{_text(title)}</summary>'
                yield from (*_write(inner), "</details>")
            case SideBySide(columns):
                parts = ("\n".join(["<div>", *_write(column), "</div>"]) for column in columns)
                yield f'<div class="columns">{"".join(parts)}</div>'
