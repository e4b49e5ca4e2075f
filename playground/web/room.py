"""All that a rater can do: give a name, read the answers to rate, and write their own ratings."""

from dataclasses import replace

from playground.calibration.asking import Choices, points_of, question_on, standards, ways_to_rate
from playground.calibration.items import calibration_of, entries_of
from playground.engine.open_session import OpenSession
from playground.errors import BadInput
from playground.rubric.points import Point
from playground.session.records import Answer, Label
from playground.text import count, digest, encodable, one_line
from playground.web import shown
from playground.web.names import Names
from playground.web.sharing import FEW, Sharing
from playground.web.shown import Json

LONGEST_NOTE = 2000


class NotSaved(Exception):
    pass


def _choices(labels: dict[Point, Label]) -> dict[str, float | None]:
    """None is "can't tell". A label that only holds a note is no choice."""
    return {about: x.value for about, x in labels.items() if x.value is not None or x.unsure}


def _note(labels: dict[Point, Label]) -> str:
    return max(labels.values(), key=lambda label: label.id).note if labels else ""


class Room:
    """The questions are those of the current rubric as the room opens."""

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
        self.rows = [a for a in every if all(each.has_text for each in self.answers(a))]
        if not self.rows:
            raise BadInput("There is nothing to rate: it takes a table with a column answer.")
        if left := len(every) - len(self.rows):
            opened.notice(f"{count(left, 'row')} with no answer cannot be rated on the page.")
        # A browser files what it keeps under this, which stays when the address changes.
        began = self.session.records[0].at
        self.id = digest([began and began.timestamp(), self.session.all(Answer)[0].text])[:16]
        self.names, self.sharing = Names(opened), Sharing(len(self.rows))
        self._places = {answer.id: n for n, answer in enumerate(self.rows)}
        rated = (x for x in self.session.all(Label) if x.rater and not x.imported)
        for name, answer in dict.fromkeys((label.rater, label.answer) for label in rated):
            if answer in self._places:
                self._count(name, self._places[answer])

    def draft(self, n: int) -> Answer:
        if not 0 <= n < len(self.rows):
            raise BadInput("There is no such answer.")
        return self.rows[n]

    def answers(self, row: Answer) -> list[Answer]:
        return self.session.pair_of(row) if row.slot else [row]

    def questions(self, n: int) -> dict[Point, tuple[str, Choices]]:
        asked = self.session, self.draft(n), self.test.rubric
        return {about: question_on(*asked, about) for about in points_of(*asked, self.how)}

    def labels(self, name: str, n: int) -> dict[Point, Label]:
        """The rater's latest on each question, also where it has no value."""
        session, draft, version = self.session, self.draft(n), self.test.rubric
        own = (x for x in session.of(Label, draft.id) if x.rater == name and not x.imported)
        given = {session.identities(x.rubric, draft)[x.about]: x for x in own}
        given |= session.labels(draft, True, version, name)
        identities = session.identities(version, draft)
        return {a: given[identities[a]] for a in self.questions(n) if identities[a] in given}

    def _count(self, name: str, n: int) -> None:
        values = _choices(self.labels(name, n)).values()
        voted = any(value is not None for value in values)
        self.sharing.record(name, n, done=len(values) == len(self.questions(n)), voted=voted)

    def _stamp(self, n: int) -> str:
        """Ties a rating that waits in a browser to its answer and questions, through a restart."""
        return f"{self.draft(n).id}-{digest(self.questions(n))[:8]}"

    def place_of(self, stamp: str) -> int:
        id = stamp.partition("-")[0]
        n = self._places.get(int(id)) if id.isdecimal() else None
        if n is None or self._stamp(n) != stamp:
            raise BadInput("The host has changed the answers or the questions. Reload the page.")
        return n

    @property
    def tally(self) -> str:
        ratings = sum(map(len, self.sharing.done.values()))
        return f"{count(len(self.names.all), 'rater')}, {count(ratings, 'rating')}"

    def _rater(self, key: str) -> str:
        if not (name := self.names.of(key)):
            raise BadInput("Reload the page, and give your name.")
        return name

    def _progress(self, name: str) -> Json:
        sharing = self.sharing
        done, covered = sorted(sharing.done.get(name, ())), len(sharing.voters)
        found: Json = {"name": name, "total": len(self.rows), "done": done}
        if name and sharing.spread:
            enough = covered == len(self.rows) and len(done) >= FEW
            found["shared"] = {"covered": covered, "enough": enough, "own": [*sharing.begun[name]]}
        return found

    async def _saved(self) -> None:
        if await self.opened.secure():  # the cause names a path, and is for the host alone
            raise NotSaved

    async def join(self, key: str, name: str) -> Json:
        """A key that has joined keeps its name. With no name, this only asks whether it has."""
        if name and not self.names.of(key):
            self.names.add(key, name)
        await self._saved()
        return self._progress(self.names.of(key))

    def next(self, key: str, after: int | None) -> Json:
        if after is not None:
            self.draft(after)
        name = self._rater(key)
        return {"n": self.sharing.next(name, after), "rater": self._progress(name)}

    def overview(self, key: str) -> Json:
        """Where the work is shared, only the rater's own answers are listed."""
        name, rows = self._rater(key), []
        begun, done = self.sharing.begun[name], self.sharing.done[name]
        for n in begun if self.sharing.spread else range(len(self.rows)):
            state = "begun" if n in begun else "left"
            if n in done:
                state = "unsure" if None in _choices(self.labels(name, n)).values() else "rated"
            title = self.session.case_of(row := self.rows[n]).task or row.text
            rows.append({"n": n, "title": one_line(title, 90), "state": state})
        return {"rows": rows, "rater": self._progress(name)}

    def item(self, key: str, n: int) -> Json:
        name, draft = self._rater(key), self.draft(n)
        labels, rubric = self.labels(name, n), self.session.rubric_for(draft, self.test.rubric)
        answers = shown.in_order_for(name, self.answers(draft))
        whole = self.how == "pass" and not self.session.own_point(draft)
        guidance = [f"{c.question} {c.guidance}" for c in rubric.criteria if c.guidance]
        return {
            "stamp": self._stamp(n),
            "standards": standards(rubric) if whole else [],
            "guidance": guidance if whole else [],
            "given": shown.given(self.session.case_of(draft)),
            "answers": [shown.answer_parts(answer) for answer in answers],
            "questions": [
                shown.question(about, *asked, rubric, answers)
                for about, asked in self.questions(n).items()
            ],
            "values": _choices(labels),
            "note": _note(labels),
        }

    async def rate(self, key: str, n: int, values: dict[str, int | None], note: str | None) -> Json:
        """Returns once it is on disk. What is not sent stays, and the same again adds nothing."""
        name, draft, questions = self._rater(key), self.draft(n), self.questions(n)
        allowed = {
            (str(about), value)
            for about, (_, choices) in questions.items()
            for value in (None, *(value for _, value in choices.values()))
        }
        if not allowed.issuperset(values.items()):
            raise BadInput("That is not one of the choices.")
        if note and len(note := encodable(note).strip()) > LONGEST_NOTE:
            raise BadInput(f"A note is up to {LONGEST_NOTE:,} characters.")
        await self._saved()
        was = self.labels(name, n)
        note, chosen = _note(was) if note is None else note, _choices(was) | values
        points = [about for about in questions if about in chosen or about in was]
        for about in points or list(questions)[: bool(note)]:
            label = Label(answer=draft.id, rubric=self.test.rubric, about=about, blind=True)
            value, old = chosen.get(about), was.get(about)
            unsure = about in chosen and value is None
            if not old or (old.value, old.unsure, old.note) != (value, unsure, note):
                self.opened.add(replace(label, rater=name, value=value, unsure=unsure, note=note))
            self._count(name, n)
        await self._saved()
        return self._progress(name)
