"""In the app, teaches the critic from each new label."""

from playground.calibration.holdout import is_kin
from playground.calibration.items import items_of
from playground.critic.judging import is_current
from playground.debugging.grid import flips
from playground.engine.engine import Engine
from playground.engine.events import Event, Progress, Recorded
from playground.session.records import (
    Answer,
    Calibration,
    Critique,
    Kind,
    Label,
    Meaning,
    RubricVersion,
    Setup,
)
from playground.text import count
from playground.tuning.learning import Learner, can_learn


class Teacher:
    """Listens to the engine. A rating that came with a table teaches once `align` has used it."""

    def __init__(self, engine: Engine) -> None:
        self._engine, self.learner, self._due = engine, Learner(engine.session), False
        self.news = ""  # what the last label taught

    @property
    def is_on(self) -> bool:
        return self._engine.session.setup.learns and can_learn(self._engine)

    @property
    def labelled(self) -> list[Answer]:
        session = self._engine.session
        used = {row for each in session.rubric.learned for row in each.rated}
        labels = session.all(Label)
        own = {label.answer for label in labels if not label.imported}
        answers = (session.get(Answer, id) for id in dict.fromkeys(x.answer for x in labels))
        return [a for a in answers if a.id in own or (used and session.row_key(a) in used)]

    def waiting(self) -> list[Answer]:
        """The labelled answers that the critic must read before it can learn from them."""
        engine, session, found = self._engine, self._engine.session, []
        for answer in self.labelled if self.is_on else ():
            verdict = session.verdict(answer)
            judged = any(
                is_kin(session, c.rubric, session.version) for c in session.of(Critique, answer.id)
            )
            if judged and not (verdict and is_current(engine, verdict.critique)):
                found.append(answer)
        return found

    def take(self, event: Event) -> None:
        """A batch is waited for, so that it is one refit."""
        match event:
            case Recorded(Label() | Kind() | Meaning() | RubricVersion() | Setup() as record):
                self._due, self.news = True, ""
                self.refit(tell=isinstance(record, Label))
            case Recorded(Critique(answer=answer)) if self._engine.session.of(Label, answer):
                self._due = True
                if self._engine.paces is None:
                    self.refit()
            case Progress(done, total) if self._due and done == total:
                self.refit()

    def refit(self, *, tell: bool = False) -> None:
        engine, session = self._engine, self._engine.session
        engine.learning, self._due = self.is_on, False
        if not can_learn(engine) or not (labelled := self.labelled):
            return
        test = Calibration(rubric=session.version, critic=session.setup.critic)
        items = [item for each in labelled for item in items_of(session, test, [each])]
        judged = [item for item in items if item.verdict or item.opinion]
        drafts = (
            [each for case in session.tasks for each in session.rounds(case.id)] if tell else []
        )
        before = list(map(session.verdict, drafts))
        at_hand = [item.answer for item in judged] if self.is_on else labelled
        session.teach(self.learner.rubric(test, judged if self.is_on else [], at_hand).learned)
        if tell and self.is_on and session.rubric.learned:
            after = map(session.verdict, drafts)
            flipped = sum(bool(flips(session, *pair)) for pair in zip(after, before, strict=True))
            ratings = sum(each.ratings for each in session.rubric.learned)
            both = len({item.human for item in judged} - {None}) > 1 or ratings > len(judged)
            self.news = (
                f"Learned from {count(ratings, 'label')}: {count(flipped, 'draft')} changed. "
            )
            self.news += (
                "" if both else "It learns most from both kinds: y agrees with a right answer. "
            )
