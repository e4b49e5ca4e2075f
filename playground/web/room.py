"""All that a rater can do: give a name, read the answers to rate, and write their own ratings."""

import hashlib
import unicodedata
from collections import defaultdict
from typing import Any

from playground.calibration.asking import Choices, points_of, question_on, standards, ways_to_rate
from playground.calibration.items import calibration_of, entries_of
from playground.calibration.raters import rater_of
from playground.cases.messages import as_text_turns
from playground.engine.open_session import OpenSession
from playground.errors import BadInput
from playground.rubric.points import Point
from playground.session.records import Answer, Label, Rater
from playground.text import count, encodable

MOST_RATERS, LONGEST_NAME, LONGEST_NOTE = 1000, 40, 2000
CHANGES = 20  # times that a rater may change their mind on one answer


class NotSaved(Exception):
    pass


class Room:
    """The questions are those of the rubric in force as the room opens."""

    def __init__(
        self, opened: OpenSession, collections: tuple[int, ...], how: str, recorded: bool = False
    ) -> None:
        self.opened, self.session, self.how = opened, opened.session, how
        self.test = calibration_of(self.session, collections, recorded)
        if how not in ways_to_rate(self.session.rubric):
            raise BadInput(
                f"Rating by {how} needs a rubric with {'a scale' if how == 'grade' else how}."
            )
        every = [alike[0] for alike in entries_of(self.session, self.test)]
        self.rows = [answer for answer in every if answer.has_text and not answer.slot]
        if not self.rows:
            raise BadInput("There is nothing to rate: it takes a table with a column answer.")
        if left := len(every) - len(self.rows):
            opened.notice(
                f"{count(left, 'row')} with a pair or no answer cannot be rated on the page."
            )
        self._names = {rater.digest: rater.name for rater in self.session.all(Rater)}
        self.done: dict[str, set[int]] = defaultdict(set)  # by rater: the answers fully rated
        for n in range(len(self.rows)):
            for name in {
                label.rater
                for label in self.session.of(Label, self.draft(n).id)
                if not label.imported
            } - {""}:
                self._count(name, n)

    def draft(self, n: int) -> Answer:
        if not 0 <= n < len(self.rows):
            raise BadInput("There is no such answer.")
        return self.rows[n]

    def questions(self, n: int) -> dict[Point, tuple[str, Choices]]:
        asked = self.session, self.draft(n), self.test.rubric
        return {about: question_on(*asked, about) for about in points_of(*asked, self.how)}

    def labels(self, name: str, n: int) -> dict[Point, Label]:
        given = self.session.labels(self.draft(n), True, self.test.rubric, name)
        identities = self.session.identities(self.test.rubric)
        return {a: given[identities[a]] for a in self.questions(n) if identities[a] in given}

    def _count(self, name: str, n: int) -> None:
        if len(self.labels(name, n)) == len(self.questions(n)):
            self.done[name].add(n)

    @property
    def raters(self) -> list[str]:
        return list(self._names.values())

    @property
    def tally(self) -> str:
        ratings = sum(map(len, self.done.values()))
        return f"{count(len(self.raters), 'rater')}, {count(ratings, 'rating')}"

    def name_of(self, key: str) -> str:
        return self._names.get(hashlib.sha256(key.encode(errors="replace")).hexdigest(), "")

    def _rater(self, key: str) -> str:
        if not (name := self.name_of(key)):
            raise BadInput("Reload the page, and give your name.")
        return name

    def _progress(self, name: str) -> dict[str, Any]:
        return {"name": name, "total": len(self.rows), "done": sorted(self.done.get(name, ()))}

    async def _saved(self) -> None:
        if await self.opened.secure():  # the cause names a path, and is for the host alone
            raise NotSaved

    async def join(self, key: str, name: str) -> dict[str, Any]:
        """A browser that has joined keeps its name. With no name, this only asks whether it has."""
        name = unicodedata.normalize("NFKC", " ".join(name.split()))
        if name and not self.name_of(key):
            if len(name) > LONGEST_NAME or not name.isprintable():
                raise BadInput(f"A name is up to {LONGEST_NAME} plain characters.")
            taken = [
                *self.raters,
                *{rater_of(self.session, x) for x in self.session.all(Label) if x.imported},
            ]
            if name.casefold() in map(str.casefold, taken):
                raise BadInput("Someone has that name. Add an initial.")
            if len(self._names) >= MOST_RATERS:
                raise BadInput("The room is full.")
            digest = hashlib.sha256(key.encode(errors="replace")).hexdigest()
            self._names[digest] = self.opened.add(Rater(name=name, digest=digest)).name
        await self._saved()
        return self._progress(self.name_of(key))

    async def item(self, key: str, n: int) -> dict[str, Any]:
        draft, labels = self.draft(n), self.labels(self._rater(key), n)
        case, rubric = self.session.case_of(draft), self.session.rubric_for(draft, self.test.rubric)
        whole = self.how == "pass" and not self.session.own_point(draft)
        turns = case.turns + draft.steps if draft.steps else case.messages
        given = [
            ("rubric", "\n".join(standards(rubric)) if whole else ""),
            ("context", case.context),
            *((turn.role, turn.text) for turn in as_text_turns(turns)),
            ("task", "" if turns else case.task),
            ("reference", case.reference),
        ]
        questions = [
            {
                "about": about,
                "text": text,
                "choices": [
                    {
                        "key": key,
                        "value": value,
                        "words": f"{value}: {words}" if about == "grade" else words.title(),
                    }
                    for key, (words, value) in choices.items()
                ],
            }
            for about, (text, choices) in self.questions(n).items()
        ]
        return {
            "given": [part for part in given if part[1]],
            "answer": draft.text,
            "questions": questions,
            "values": {about: label.value for about, label in labels.items()},
            "note": next((label.note for label in labels.values()), ""),
        }

    async def rate(self, key: str, n: int, values: dict[str, int], note: str) -> dict[str, Any]:
        """Returns once the rating is on disk. The same rating again adds nothing."""
        name, draft, questions = self._rater(key), self.draft(n), self.questions(n)
        allowed = {
            (str(a), value) for a, (_, each) in questions.items() for _, value in each.values()
        }
        if not allowed.issuperset(values.items()):
            raise BadInput("That is not one of the choices.")
        if len(note := encodable(note).strip()) > LONGEST_NOTE:
            raise BadInput(f"A note is up to {LONGEST_NOTE:,} characters.")
        await self._saved()
        was = {
            str(about): (label.value, label.note) for about, label in self.labels(name, n).items()
        }
        changed = {
            about: value for about, value in values.items() if was.get(about) != (value, note)
        }
        earlier = sum(label.rater == name for label in self.session.of(Label, draft.id))
        if changed and earlier > CHANGES * len(questions):
            raise BadInput("This rating has been changed too often.")
        for about, value in changed.items():
            self.opened.add(
                Label(
                    answer=draft.id,
                    rubric=self.test.rubric,
                    about=Point(about),
                    value=value,
                    note=note,
                    blind=True,
                    rater=name,
                )
            )
        self._count(name, n)
        await self._saved()
        return self._progress(name)
