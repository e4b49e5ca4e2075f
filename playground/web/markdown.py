"""Markdown as HTML that runs nothing and loads nothing. Tags and addresses stay text."""

import re
from collections.abc import Sequence
from functools import lru_cache
from html import escape
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.renderer import RendererHTML
from markdown_it.token import Token

LONGEST = 50_000  # characters: more would hold up the other raters
_EMBEDDED = re.compile(r"data:image/(png|jpeg|gif|webp);base64,[\w+/=\s]+")


def is_embedded(image: str) -> bool:
    return bool(_EMBEDDED.fullmatch(image))


class _Renderer(RendererHTML):
    def image(self, tokens: Sequence[Token], idx: int, *_: Any) -> str:
        source, words = str(tokens[idx].attrs["src"]), escape(tokens[idx].content)
        if is_embedded(source):
            return f'<img src="{escape(source)}" alt="{words or "An image"}">'
        return f'<span class="absent">[Image not loaded: {words} {escape(source[:200])}]</span>'

    def link_open(self, *_: Any) -> str:
        return "<u>"

    def link_close(self, tokens: Sequence[Token], idx: int, *_: Any) -> str:
        opening = next(tokens[n] for n in range(idx, -1, -1) if tokens[n].type == "link_open")
        address = escape(str(opening.attrs["href"]))
        return "</u>" if opening.markup == "autolink" else f"</u> (<bdi>{address}</bdi>)"

    def fence(self, tokens: Sequence[Token], idx: int, *_: Any) -> str:
        return f'<pre dir="ltr" tabindex="0"><code>{escape(tokens[idx].content)}</code></pre>'

    def code_block(self, tokens: Sequence[Token], idx: int, *_: Any) -> str:
        return self.fence(tokens, idx)

    def table_open(self, *_: Any) -> str:
        return '<div class="wide" dir="auto" tabindex="0"><table>'

    def table_close(self, *_: Any) -> str:
        return "</table></div>"


_PARSER = MarkdownIt("js-default", {"html": False, "breaks": True}, renderer_cls=_Renderer)
_PARSER.disable(["entity", "reference"])  # these would hide some of what was written


@lru_cache(256)
def as_html(text: str) -> str:
    if len(text) > LONGEST:
        return f'<p class="written" dir="auto">{escape(text)}</p>'
    tokens = _PARSER.parse(text)
    for token in tokens:
        if token.type.startswith("heading"):  # below the page's own
            token.tag = "h3"
        if style := token.attrs.pop("style", ""):  # the page allows no inline style
            token.attrs["class"] = str(style).removeprefix("text-align:")
        if token.nesting == 1 and token.level == 0:
            token.attrs["dir"] = "auto"
    return str(_PARSER.renderer.render(tokens, _PARSER.options, {}))
