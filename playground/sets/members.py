"""The answers of a set, and which of them are one answer that several people rated."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from playground.session.records import TABLE_JUDGE, Answer, CaseRecord, Collection, Label
from playground.session.session import Session

Alike = list[Answer]  # the same answer from several rows or files. The first is the one judged


def set_name(session: Session, sets: Sequence[int]) -> str:
    return " + ".join(session.get(Collection, id).name for id in sets) or "this session's drafts"


def current_sets(session: Session, within: int | None = None) -> list[Collection]:
    """The sets of logged answers that count: not replaced, and not part of another set."""
    sets = session.sets(logged=True)
    replaced = {id for each in sets if each.within == within for id in each.replaces}
    return [each for each in sets if each.id not in replaced and each.within == within]


def answers_of(session: Session, sets: Sequence[int]) -> list[Answer]:
    """For no set, those of the user's own tasks. A pair is given by its answer A."""
    found: list[Answer] = []
    for id in sets or (None,):
        collection = session.get(Collection, id) if id else None
        answers = (a for case in session.of(CaseRecord, id) for a in session.rounds(case.id))
        own = [a for a in answers if a.ending == "complete" and a.slot != "B"]
        if collection and collection.logged and not collection.from_session:
            own = [answer for answer in own if answer.origin == "log"]
        elif collection and collection.from_session:
            inner = [c for c in session.sets(logged=False) if c.within == id] + current_sets(
                session, id
            )
            own += answers_of(session, [each.id for each in inner]) if inner else []
            own = [answer for answer in dict.fromkeys(own) if is_rated(session, answer)]
        found += own
    return found


def is_rated(session: Session, answer: Answer) -> bool:
    """By a person, or by its table's judge."""
    last = {(x.rater, x.about, x.blind, x.imported): x.value for x in session.of(Label, answer.id)}
    rated = any(value is not None for value in last.values())
    return rated or bool(session.point_critique(answer, 0, TABLE_JUDGE))


def alike_answers(session: Session, sets: Sequence[int], named: Iterable[str]) -> list[Alike]:
    """Gathers the answers that several raters, or several files, have in common.

    Of the user's own columns, only those that the rubric has `named` tell two answers apart.
    """
    by_set = [answers_of(session, [id] if id else []) for id in sets or [0]]
    by_name = {x.answer for x in session.all(Label) if x.imported and x.rater}
    found: dict[object, Alike] = defaultdict(list)
    for answers in by_set:
        copies: Counter[object] = Counter()
        for answer in answers:
            if answer.id in by_name:
                found[_content(session, answer, named, True), (), 1].append(answer)
            elif by_set[1:]:  # an answer that one file holds twice stays two
                key = _content(session, answer, named, False), _recorded(session, answer)
                copies[key] += 1
                found[*key, copies[key]].append(answer)
            else:
                found[answer.id].append(answer)
    return [
        sorted(same, key=lambda a: not _recorded(session, a)) if same[1:] else same
        for same in found.values()
    ]


def _recorded(session: Session, answer: Answer) -> tuple[str, ...]:
    both = session.pair_of(answer) or [answer]
    said = filter(None, (session.point_critique(each, 0, TABLE_JUDGE) for each in both))
    return tuple(opinion.value for critique in said for opinion in critique.opinions)


def _content(session: Session, answer: Answer, named: Iterable[str], by_name: bool) -> object:
    case = session.case_of(answer)
    if not answer.has_text:  # a table of ratings alone has only its ids to go by
        return (
            (case.name, case.question)
            if by_name and not case.name.startswith("row ")
            else answer.id
        )
    given = case.request, case.system, case.context, case.reference, case.question, case.own_rubric
    own = tuple(case.columns.get(name) for name in sorted({*named, "criterion"}))
    return given, own, answer.steps, *(a.text.strip() for a in session.pair_of(answer) or [answer])
