"""A session for use elsewhere: Markdown, one HTML page, or a promptfoo config."""

from playground.config import Config
from playground.export.markdown import to_markdown
from playground.export.page import to_html
from playground.export.promptfoo import to_promptfoo
from playground.session import Session


def export(session: Session, kind: str, config: Config) -> tuple[str, list[str]]:
    """The text, and what could not be carried over."""
    if kind == "promptfoo":
        return to_promptfoo(session, config)
    return {"md": to_markdown, "html": to_html}[kind](session), []
