"""What a trace's retrievers found, which is the source text of its answer."""

from collections.abc import Iterator
from typing import Any

from playground.logs.fields import decoded, first
from playground.logs.span import Trace

_TEXT = ("page_content", "pageContent", "content", "text")
_HOLDERS = ("document", "kwargs", "node", "documents", "docs", "nodes", "results", "output")


def retrieved(trace: Trace) -> str:
    """A retriever inside another, or inside a tool, may find more than the model was shown."""
    outermost = (
        span
        for span in trace.spans
        if span.kind == "retriever" and not any(each.kind for each in trace.above(span))
    )
    texts = (text for span in outermost for text in _texts(decoded(span.output)))
    return "\n\n".join(dict.fromkeys(texts))


def _texts(found: Any) -> Iterator[str]:
    if isinstance(found, list):
        for each in found:
            yield from _texts(each)
    elif isinstance(found, dict):
        yield from _texts(first(found, *_TEXT, "document.content", *_HOLDERS))
    elif isinstance(found, str) and found.strip():
        yield found
