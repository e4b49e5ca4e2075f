"""A rubric as the subject of a search: it is scored by its agreement with people's ratings."""

from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import tomli_w

from playground.calibration.holdout import tuned_on
from playground.calibration.items import Item, calibration_of, entries_of, items_of
from playground.calibration.report import Report
from playground.calibration.running import Calibrating
from playground.critic.judging import OPINION, price_of_judging
from playground.engine.engine import Engine
from playground.engine.jobs import Price
from playground.errors import BadInput
from playground.models.protocol import Usage, estimate_tokens
from playground.rubric.points import GRADE, QUESTION
from playground.rubric.rubric import Criterion, parse_rubric
from playground.session.records import Answer, Calibration, CandidateRubric, Holdout
from playground.sets.members import answers_of
from playground.text import count
from playground.tuning import fitting, proposals
from playground.tuning.learning import Learner, can_learn
from playground.tuning.proposals import EMPTY, GENERAL
from playground.tuning.subject import (
    AUTHOR_ROUNDS,
    Edit,
    Outcome,
    Outcomes,
    Subject,
    quotes_one_row,
)

FEWEST, FEWEST_OF_A_KIND = 20, 5
MOST_ADDED = 6  # criteria

LEARNING = Edit(
    "learning", "Learn from the ratings", "The critic's features tell more than its yes or no.", str
)


class Alignment(Subject):
    NOUN, KEY, MEASURE, UNIT = "rubric", "rubric", "balanced accuracy", "rated answers"
    FILE = "rubrics/aligned.toml"
    ROUNDS = AUTHOR_ROUNDS + 3

    def __init__(
        self, engine: Engine, test: Calibration, seed: int | None = None, with_author: bool = True
    ) -> None:
        self.engine, session = engine, engine.session
        self._test = calibration_of(session, test.collections, recorded=False)
        author = engine.model(session.setup.author)
        self._author = with_author and not (author.is_small or author.is_app)
        self._learner, engine.learning = Learner(session), can_learn(engine)
        self.start = session.rubric.text
        if session.rubric.is_blank:
            self.start = self._first_rubric()
        self._versions = {each.text: each.id for each in session.all(CandidateRubric)}
        if not session.rubric.learned:  # else the version's text may lack what it has learned since
            self._versions[session.rubric.text] = session.version
        self._entries = {alike[0].id: alike for alike in entries_of(session, self._at(self.start))}
        self._pass_grade = session.rubric.pass_grade
        items = self._usable(Report(session, self._at(self.start)))
        self._rated = {item.key: item.human for item in items}
        units: dict[int, tuple[str, list[Hashable]]] = {}
        for item in items:
            units.setdefault(item.answer.id, (item.group, []))[1].append(self._side(item))
        self.units = units
        self.divide(seed)
        for part in (self.holdout.held, self.tuning):
            if {s for unit in part for s in units[unit][1]} != set(map(self._side, items)):
                raise BadInput(
                    "The groups are too few, or too one-sided, to put each kind of rating on both "
                    "sides of a split. Rate answers from more groups."
                )
        Calibrating(engine, self._at(self.start), answers=units)  # refuses what cannot be judged

    def _first_rubric(self) -> str:
        if not self._author:
            raise BadInput(
                "Without a rubric, it takes an author that can write one from the notes, or the "
                "local critic, which learns from the ratings. Name --author, or --critic local."
            )
        return EMPTY

    def _decides(self, item: Item) -> bool:
        return item.by_rubric and item.answer.has_text

    @property
    def models(self) -> dict[str, list[str]]:
        setup = self.engine.session.setup
        return {"critic": [setup.critic]} | ({"author": [setup.author]} if self._author else {})

    @property
    def caution(self) -> str:
        session = self.engine.session
        if seen := len(tuned_on(session, session.version, self.holdout.held)):
            return (
                f"The rubric was tuned on {seen:,} of the held-out rows before, which flatters it."
            )
        return ""

    def _side(self, item: Item, rating: float | None = None) -> tuple[str, float | None]:
        rating = item.human if rating is None else rating
        if item.point == GRADE and self._pass_grade is not None:
            return item.about, (rating or 0) >= self._pass_grade
        return item.about, rating

    def _usable(self, report: Report) -> list[Item]:
        """The ratings that the rubric decides, of the points that have enough of both kinds."""
        items = [item for item in report.counted if self._decides(item)]
        if others := len(report.counted) - len(items) + len(report.pair_items):
            said = f"{count(others, 'row')} with no answer, a question of their own or a pair"
            if not items:
                raise BadInput(
                    f"There are only {said}. Aligning needs answers that a rubric judges."
                )
            self.engine.notice(f"Not used, since no rubric decides them: {said}.")
        if (rated := len({report.session.copy_key(i.answer) for i in items})) < FEWEST:
            raise BadInput(
                f"{count(rated, 'different answer')}: too few to learn from some and prove a gain "
                f"on the others. It takes at least {FEWEST}, and 60 or more are better."
            )
        for left, why in ((report.ties, "the raters tie"), (report.examples, "it is an example")):
            if left:
                self.engine.notice(f"Not used: {count(left, 'answer')}, where {why}.")
        sides = Counter(map(self._side, items))
        enough = {side for side, n in sides.items() if n >= FEWEST_OF_A_KIND}
        kinds = Counter(about for about, _ in enough)
        usable = [i for i in items if kinds[i.about] > 1 and self._side(i) in enough]
        need = f"at least {FEWEST_OF_A_KIND} that pass and {FEWEST_OF_A_KIND} that fail"
        if not usable:
            raise BadInput(f"The ratings are all, or nearly all, of one kind. It takes {need}.")
        if left := len(items) - len(usable):
            self.engine.notice(f"Not used: {count(left, 'rating')} of a point that lacks {need}.")
        return usable

    def _at(self, text: str, reason: str = "") -> Calibration:
        if text not in self._versions:
            candidate = CandidateRubric(text=text, reason=reason)
            self._versions[text] = self.engine.session.add(candidate).id
        return replace(self._test, rubric=self._versions[text])

    def items(self, text: str, units: Sequence[int]) -> list[Item]:
        session, test = self.engine.session, self._at(text)
        found = (item for unit in units for item in items_of(session, test, self._entries[unit]))
        return [item for item in found if item.key in self._rated]

    def is_right(self, item: Item) -> bool | None:
        return None if item.judge is None else self._side(item, item.judge) == self._side(item)

    def admit(self, base: str, text: str, edit: Edit) -> None:
        session, rubric = self.engine.session, parse_rubric(text)
        if len(rubric.criteria) > len(parse_rubric(self.start).criteria) + MOST_ADDED:
            raise BadInput("The rubric would be too long to read.")
        drafts = [session.get(Answer, unit) for unit in self.tuning]
        rows = [(session.name_of(draft), draft.text) for draft in drafts]
        if quotes_one_row(proposals.wording(rubric), proposals.wording(parse_rubric(base)), rows):
            raise BadInput("It is a rule for one row.")
        self._at(text, edit.reason)
        kept = [{i.key: i.human for i in self.items(t, self.tuning)} for t in (self.start, text)]
        if kept[0] != kept[1]:
            raise BadInput("It would change what people's ratings are about.")

    async def outcomes(self, text: str, units: Sequence[int]) -> Outcomes:
        await Calibrating(self.engine, self._at(text), answers=set(units)).judge()
        return {
            item.key: Outcome(
                item.answer.id,
                item.name,
                self.units[item.answer.id][0],
                self._side(item),
                self.is_right(item),
            )
            for item in self.items(text, units)
            if not item.is_example
        }

    async def price(self, text: str, units: Sequence[int]) -> Price:
        drafts = [self.engine.session.get(Answer, unit) for unit in units]
        return await price_of_judging(self.engine, drafts, self._at(text).rubric)

    async def price_of_candidate(self) -> Price:
        session, critic = self.engine.session, self.engine.model(self._test.critic)
        drafts = [session.get(Answer, unit) for unit in self.tuning]
        text = "".join(
            d.text + session.case_of(d).request + session.case_of(d).context for d in drafts
        )
        usage = Usage(estimate_tokens(text) + 400 * len(drafts), OPINION * len(drafts))
        return Price.of(critic, max(1, len(critic.members)) * len(drafts), usage)

    async def propose(self, round: int, best: str, tried: list[str]) -> list[Edit]:
        """Code makes the first edits and the last, and the author those in between."""
        session, test = self.engine.session, self._at(best)
        scored = [i for i in self.items(best, self.tuning) if i.verdict and not i.is_example]
        rated = fitting.Rated(session, test.rubric, scored, self.is_right, self._side)
        if round == 0:
            return [
                LEARNING if can_learn(self.engine) else fitting.THRESHOLDS,
                *fitting.without_the_case(self.engine, rated),
            ]
        if round == self.ROUNDS - 2:
            return fitting.examples(rated)
        if round == self.ROUNDS - 1:
            return fitting.scoring(rated)
        return (
            await proposals.from_author(self.engine, rated, round - 1, tried)
            if self._author
            else []
        )

    def fitted(self, edit: Edit, base: str, units: Sequence[int]) -> Edit:
        text = edit.apply(base)
        if can_learn(self.engine) and edit.kind != "scoring":
            learned = self._learner.rubric(self._at(text), self.items(text, units)).learned
            return replace(
                edit, apply=lambda old: parse_rubric(edit.apply(old)).with_learned(learned).text
            )
        items = [i for i in self.items(text, units) if i.verdict and not i.is_example]
        rated = fitting.Rated(
            self.engine.session, self._at(text).rubric, items, self.is_right, self._side
        )
        return fitting.with_thresholds(edit, parse_rubric(base), rated)

    def names_of(self, unit: int) -> list[str]:
        return list(dict.fromkeys(map(self.engine.session.name_of, self._entries[unit])))

    def figures(self, text: str) -> dict[str, Any]:
        return Report(self.engine.session, self._at(text), answers=set(self.holdout.held)).to_dict()


class Teaching(Alignment):
    """The local critic learns from all the ratings, with no author.

    Each row is scored by a fit that had not seen its group, so no row need be kept from learning.
    """

    ROUNDS = 1
    cross_validated = True

    def _first_rubric(self) -> str:
        """The question that most rows bring, or else a general one."""
        session = self.engine.session
        asked = Counter(
            session.case_of(a).question for a in answers_of(session, self._test.collections)
        )
        question = asked.most_common(1)[0][0] if asked else ""
        return (
            tomli_w.dumps({"name": "From the ratings", "criteria": [question]})
            if question
            else GENERAL
        )

    def _decides(self, item: Item) -> bool:
        """A row's own question counts where it is one of the rubric's."""
        own = item.point == QUESTION and Criterion(question=item.question).wording in self._wordings
        return item.answer.has_text and item.point != GRADE and (item.by_rubric or own)

    @cached_property
    def _wordings(self) -> set[str]:
        return {criterion.wording for criterion in parse_rubric(self.start).criteria}

    def divide(self, seed: int | None) -> None:
        self.holdout = Holdout(held=tuple(self.units), tuning=tuple(self.units))
        self.tell_of_copies()

    @cached_property
    def tuning(self) -> tuple[int, ...]:
        return self.holdout.tuning

    @property
    def caution(self) -> str:
        return ""

    async def price_of_candidate(self) -> Price:
        return Price()

    async def price(self, text: str, units: Sequence[int]) -> Price:
        return await Calibrating(self.engine, self._at(text), answers=set(units)).plan()

    async def propose(self, round: int, best: str, tried: list[str]) -> list[Edit]:
        return [LEARNING]


def alignment_of(
    engine: Engine, test: Calibration, seed: int | None, author: str | None
) -> Alignment:
    """The local critic needs no author, so it gets one only where the user names one."""
    session = engine.session
    edits = author and not engine.model(session.setup.author).is_small
    teachable = session.rubric.criteria or session.rubric.is_blank
    if can_learn(engine) and teachable and not edits:
        return Teaching(engine, test, seed, with_author=False)
    return Alignment(engine, test, seed)
