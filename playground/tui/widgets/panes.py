"""The three panes of a round: the draft, its verdict, and the revision."""

from rich.console import RenderableType
from rich.style import Style
from rich.text import Text
from textual import events
from textual.binding import Binding
from textual.content import Content
from textual.widget import Widget
from textual.widgets import OptionList

from playground.cases.case import Case, rubric_for
from playground.engine.events import Writing
from playground.models import names
from playground.models.config import NO_CONFIG
from playground.models.providers import stored_model
from playground.rubric.points import PASS, Point
from playground.session.records import Answer, Call
from playground.session.session import Session
from playground.session.verdict import GROUNDED, Verdict
from playground.text import find_quote, one_line, printable, word_diff
from playground.tui.widgets.text import TextView
from playground.views.conversation import conversation_view
from playground.views.cursor import Cursor
from playground.views.marks import ACCENT, BAD, QUIET, WARN, diff_words, lines, outcome, plain
from playground.views.verdict import finding_view, source, summary


def set_title(pane: Widget, *parts: str | Text) -> None:
    title = Text(" · ").join(Text(part) if isinstance(part, str) else part for part in parts)
    if pane.border_title != (content := Content.from_rich_text(title)).markup:
        pane.border_title = content


def _stream(writing: Writing) -> Text:
    if writing.text:
        return plain(writing.text).append("▌", ACCENT)
    state = "is thinking" if writing.thinking else "is starting"
    return plain(f"{names.short(writing.model)} {state}…", f"italic {QUIET}")


def _way_here(view: Cursor, draft: Answer) -> Text:
    """Under the last draft of a run: each draft's verdict, and what it missed."""
    if not (view.stop and view.stop.draft == draft.id):
        return Text()
    way = [Text("\n")]
    for each in [*reversed(view.session.ancestors(draft)), draft][-4:]:
        if verdict := view.session.verdict(each):
            first, *others = [one_line(miss.title, 100) for miss in verdict.misses] or [""]
            more = f" (and {len(others)} more)" if others else ""
            said = plain(f"  Fails on: {first}{more}" if first else "", QUIET)
            way.append(
                Text.assemble((f"Draft {view.number(each)}  ", QUIET), outcome(verdict), said)
            )
    return lines(*way)


class DraftPane(TextView):
    BORDER_TITLE = "Author"
    _shown = 0  # the draft's id
    _drawn: tuple[Cursor, Point] | None = None
    _opened: bool | frozenset[int] = False  # which tool calls are open

    def toggle_calls(self) -> None:
        self._open(not self._opened)

    def on_click(self, event: events.Click) -> None:
        if (number := event.style.meta.get("tool_use")) is None:
            return
        styles = (span.style for span in self.text.spans if isinstance(span.style, Style))
        every = frozenset(s.meta["tool_use"] for s in styles if "tool_use" in s.meta)
        opened = every if self._opened is True else self._opened or frozenset()
        self._open(opened ^ {number})

    def _open(self, opened: bool | frozenset[int]) -> None:
        """The text changes, and the reader's place in it stays."""
        self._opened, place = opened, self.scroll_y
        if self._drawn:
            self.draw(*self._drawn)
            self.scroll_to(y=place, animate=False, immediate=True, force=True)

    def on_resize(self) -> None:
        """A call's line is cut to the pane's width."""
        if self._drawn and "▸" in self.text.plain:
            self._shown = 0
            self.draw(*self._drawn)

    def draw(self, view: Cursor, selected: Point) -> None:
        draft, writing = view.draft, view.writing
        self._drawn = view, selected
        steps, width = draft.steps if draft else (), max(30, self.size.width - 2)
        before = conversation_view(view.case, steps, self._opened, width) if view.case else Text()
        if draft is None:
            set_title(self, "Author", *([f"draft {len(view.rounds) + 1}"] if writing else []))
            empty = Text("The author's draft will appear here.", f"italic {QUIET}")
            self.show(before + (_stream(writing) if writing else empty), streaming=True)
            return
        how = {"pasted": ["pasted"], "edited": ["edited by you"]}.get(draft.origin, [])
        if draft.ending != "complete":
            how.append(draft.ending)
        set_title(self, "Author", f"draft {view.number(draft)}", *how)
        text, reveal = plain(draft.text), None
        verdict = view.verdict
        for claim in verdict.claims if verdict else ():
            if not claim.supported and (span := find_quote(printable(claim.claim), text.plain)):
                text.stylize(f"underline {BAD}", *span)
        finding = verdict.finding(selected) if verdict else None
        quote = printable(finding.opinion.quote) if finding and finding.opinion else ""
        if span := find_quote(quote, text.plain):
            text.stylize(f"bold reverse {WARN}", *span)
            reveal = span[0]
        if draft.error or not draft.text.strip():
            note = plain(f"! {draft.error}", WARN) if draft.error else Text("(empty)", QUIET)
            text.append("\n\n" if draft.text else "").append_text(note)
        text.append_text(_way_here(view, draft))
        if before and reveal is None and self._shown != draft.id:  # open at the reply
            reveal = 0
        self._shown = draft.id
        before.expand_tabs(4)
        self.show(before + text, reveal=None if reveal is None else len(before) + reveal)


class RevisionPane(TextView):
    BORDER_TITLE = "Revision"
    _drawn: object = None

    def draw(self, view: Cursor, as_diff: bool) -> None:
        writing, revision = view.writing, view.revision
        if writing and view.draft and writing.parent == view.draft.id:
            self._drawn = None
            set_title(self, "Revision", f"draft {len(view.rounds) + 1}")
            self.show(_stream(writing), streaming=True)
            return
        if revision is None or revision.parent is None:
            self._drawn = None
            set_title(self, "Revision")
            said = "If the draft fails, the author's revision will appear here."
            if view.verdict and view.verdict.passed:
                said = "The draft passed, so it needs no revision."
            self.show(Text(said, f"italic {QUIET}"))
            return
        if self._drawn == (revision, as_diff):
            return
        self._drawn = revision, as_diff
        parent = view.session.get(Answer, revision.parent)
        set_title(self, "Revision", f"draft {view.number(parent)} → {view.number(revision)}")
        as_diff = as_diff and revision.ending == "complete"
        body = (
            diff_words(word_diff(parent.text, revision.text)) if as_diff else plain(revision.text)
        )
        notes = (
            [plain(f"Your hint: {one_line(revision.hint)}\n", "magenta")] if revision.hint else []
        )
        if revision.error:
            body.append_text(plain(f"\n\n! {revision.error}", WARN))
        elif revision.text.strip() == parent.text.strip():
            body.append("\n\nNothing changed.", WARN)
        self.show(lines(*notes, body))


class VerdictPane(OptionList):
    """The first line is the verdict as a whole, and each other line one finding."""

    BORDER_TITLE = "Critic"
    BINDINGS = [Binding("enter", "screen.do('Inspect calls')", show=False)]

    def __init__(self, id: str | None = None) -> None:
        super().__init__(id=id, markup=False)
        self._abouts: list[Point] = []
        self._drawn: object = None

    @property
    def selected(self) -> Point:
        """What the selected line is about: `pass`, or a finding."""
        chosen = self._abouts[self.highlighted or 0 :]
        return chosen[0] if chosen else PASS

    def select(self, about: Point) -> None:
        if about in self._abouts:
            self.highlighted = self._abouts.index(about)

    def _hidden(self) -> tuple[int, int]:
        """How many lines of the selected finding are above the view, and how many below it."""
        top = self._index_to_line.get(position := self.highlighted or 0, 0) - self.scroll_offset.y
        return -top, top + self._heights.get(position, 0) - self.scrollable_content_region.height

    def action_cursor_down(self) -> None:
        """A finding that is taller than the pane is read to its end before the next."""
        if (below := self._hidden()[1]) > 0:
            self.scroll_relative(y=min(3, below), animate=False)
        else:
            super().action_cursor_down()

    def action_cursor_up(self) -> None:
        if (above := self._hidden()[0]) > 0:
            self.scroll_relative(y=-min(3, above), animate=False)
        else:
            super().action_cursor_up()

    def draw(self, view: Cursor) -> None:
        session, verdict, live = view.session, view.verdict, view.judging(view.draft)
        state = view.draft, verdict, live, len(session.records)
        if state == self._drawn:
            return
        self._drawn = state
        items: dict[Point, RenderableType] = {}
        critic = verdict.critique.critic if verdict else session.setup.critic
        if verdict is None:
            set_title(self, "Critic")
            rubric = rubric_for(session.rubric, view.case or Case())
            asked = [check.title for check in rubric.checks]
            asked += [criterion.question for criterion in rubric.criteria]
            if session.rubric.grounded:
                asked.append(GROUNDED)
            if session.rubric.scale:
                asked.append("A grade on the scale")
            said = "The critic's verdict will appear here, point by point."
            if view.draft and view.draft.error:
                said, asked = "An unfinished draft is not judged.", []
            listed = [plain(f"· {title}", QUIET) for title in asked]
            items[PASS] = lines(
                Text(said, f"italic {QUIET}"), *([Text()] if asked else []), *listed
            )
        else:
            doing = "thinking…" if live and live.thinking else "judging…"
            set_title(self, "Critic", doing if live else outcome(verdict))
            items[PASS] = _heading(session, verdict, streaming=bool(live))
            for finding in verdict.findings:
                items[finding.about] = finding_view(session, verdict, finding, waiting=bool(live))
        before, scrolled = self.selected, self.scroll_y
        self._abouts = list(items)
        self.set_options(items.values())
        if session.rubric.asks_critic and (caveat := stored_model(critic, NO_CONFIG).caveat):
            self.add_option(plain(f"\n{caveat}", f"italic {QUIET}"))
            self.disable_option_at_index(len(items))
        if verdict:
            self.select(before if before in items else PASS)
            self.scroll_to(y=scrolled, animate=False, immediate=True)


def _heading(session: Session, verdict: Verdict, *, streaming: bool) -> Text:
    by = plain(f"By {source(session, verdict)}", QUIET)
    if streaming:
        return by
    critique = verdict.critique
    if (critique.rubric, critique.critic) != (session.version, session.setup.critic):
        by.append(" ! not the current rubric or critic", WARN)
    raw = session.get(Call, critique.calls[-1]).reply if verdict.error and critique.calls else ""
    reply = plain(f"Its raw reply: {one_line(raw, 600)}", QUIET) if raw else None
    return lines(by, summary(session, verdict), reply)
