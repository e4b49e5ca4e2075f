"""A session for use elsewhere: Markdown, one HTML page, or a promptfoo config."""

from playground.exchange.html_page import to_html
from playground.exchange.markdown import to_markdown
from playground.exchange.to_promptfoo import to_promptfoo
from playground.models.config import Config
from playground.session.session import Session


def export(session: Session, kind: str, config: Config) -> tuple[str, list[str]]:
    """The text, and what could not be carried over."""
    if kind in ("promptfoo", "promptfoo-critic"):
        return to_promptfoo(session, config, our_judge=kind == "promptfoo-critic")
    return {"md": to_markdown, "html": to_html}[kind](session), []
