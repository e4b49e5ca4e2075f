"""An answer's Markdown, drawn. Tags, line breaks and addresses stay as they were written."""

import re

from rich.console import RenderableType

from playground.text import printable
from playground.views.marks import plain

_MARKED = re.compile(r"\*\*|`|^ {0,3}(?:#{1,6} |[-*] |\d+\. |\|.*\|)", re.MULTILINE)
LONGEST = 20_000  # characters: more would hold up the screen


def markdown_view(text: str) -> RenderableType:
    if len(text) > LONGEST or not _MARKED.search(text):
        return plain(text)
    from markdown_it import MarkdownIt
    from rich.markdown import Markdown

    drawn = Markdown("", code_theme="ansi_dark", hyperlinks=False)
    parser = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])
    drawn.parsed = parser.disable(["image", "entity", "reference"]).parse(printable(text))
    for token in (child for block in drawn.parsed for child in block.children or ()):
        token.type = "hardbreak" if token.type == "softbreak" else token.type
    return drawn
