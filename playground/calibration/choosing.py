"""The order in which answers are offered for blind rating."""

import math
import random
from dataclasses import replace

from playground.calibration.holdout import holdout_of, split_in
from playground.engine.open_session import OpenSession
from playground.session.records import Answer, Critique
from playground.session.session import Session

FEWEST = 20  # a smaller set is likely to be rated whole


def _certainty(session: Session, answer: Answer) -> float:
    """Lowest for a draft whose verdict has flipped, or hangs on one answer, or on even odds."""
    verdict = session.last_verdict(answer)
    if not verdict or verdict.score is None or verdict.vetoed:
        return math.inf
    if len({session.verdict_of(c).passed for c in session.of(Critique, answer.id)} - {None}) > 1:
        return 0
    split = any(len({vote.ballot for vote in a.votes}) > 1 for a in verdict.critique.opinions)
    leans = [abs(lean) for f in verdict.findings if (lean := verdict.lean(f.about)) is not None]
    distance = abs(verdict.score - verdict.rubric.pass_score) / 10
    return 0 if split else min(leans) + distance if leans else 1 + (distance or 0.5)


def rating_order(opened: OpenSession, answers: list[Answer]) -> list[tuple[Answer, bool]]:
    """Each draft, and whether it is picked for being hard. Two in five are a random share.

    That share is held out, so that one figure rests on answers that nobody chose.
    """
    session = opened.session
    certainty = {answer.id: _certainty(session, answer) for answer in answers}
    if len(answers) < FEWEST or len(set(certainty.values())) < 2:
        return [(answer, False) for answer in answers]
    holdout = split_in(session, {d.id: (session.case_of(d).group, [0]) for d in answers})
    if earlier := holdout_of(session, certainty):  # the answers that are rated keep their side
        rated = [
            [id for id in side if id not in certainty] for side in (earlier.held, earlier.tuning)
        ]
        holdout = replace(
            holdout, held=(*rated[0], *holdout.held), tuning=(*rated[1], *holdout.tuning)
        )
    opened.add(holdout)
    held = [id for id in holdout.held if id in certainty]
    random.Random(holdout.seed).shuffle(held)
    hard = sorted(certainty.keys() - set(held), key=lambda id: (certainty[id], id))
    places = [(n / len(ids), id) for ids in (hard, held) for n, id in enumerate(ids)]
    ordered = sorted(places, key=lambda place: place[0])
    return [(session.get(Answer, id), id not in holdout.held) for _, id in ordered]
