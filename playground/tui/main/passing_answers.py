"""Shows questions with their passing answers, to flip before they become a rubric."""

from rich.table import Table
from rich.text import Text
from textual import on
from textual.app import ComposeResult
from textual.binding import Binding
from textual.widgets import OptionList, Static

from playground.text import count
from playground.tui.widgets.dialogs import Dialog
from playground.views.marks import ACCENT, QUIET, WARN, hanging, plain


class PassingAnswers(Dialog[dict[str, str]]):
    AUTO_FOCUS = "OptionList"
    SIZE = "tall"
    BINDINGS = [
        Binding("delete", "drop"),
        Binding("ctrl+s,ctrl+r", "accept"),
    ]
    BUTTONS = {"flip": "enter Flip", "drop": "del Drop", "accept": "^s Go on"}

    def __init__(self, questions: dict[str, str], grades: int) -> None:
        super().__init__("Which answer passes?")
        self._questions, self._grades = dict(questions), grades
        self._list = OptionList(*map(self._row, questions))

    def _row(self, question: str) -> Table:
        expect = self._questions[question]
        return hanging(
            Text(f"{expect:<3}", f"bold {ACCENT if expect == 'yes' else WARN}"), plain(question)
        )

    def body(self) -> ComposeResult:
        lead = "Each question has a guess of the answer that passes, such as no for “Is it rude?”."
        if self._grades:
            lead += f" There is also a scale of {count(self._grades, 'grade')}."
        yield Static(plain(lead, QUIET), classes="lead")
        yield self._list

    @on(OptionList.OptionSelected)
    def action_flip(self) -> None:
        question = list(self._questions)[position := self._list.highlighted or 0]
        self._questions[question] = "no" if self._questions[question] == "yes" else "yes"
        self._list.replace_option_prompt_at_index(position, self._row(question))

    def action_drop(self) -> None:
        if len(self._questions) > 1:
            del self._questions[list(self._questions)[position := self._list.highlighted or 0]]
            self._list.remove_option_at_index(position)

    def action_accept(self) -> None:
        self.finish(self._questions)
