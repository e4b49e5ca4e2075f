"""Measures what the local critic learns from ratings, on public sets that people rated.

    python -m tests.benchmarks.learning DATA_FOLDER SESSIONS_FOLDER [accuracy] [time]

The third of the groups whose checksum is divisible by 3 was used to choose the method's constants,
and is left out. The critic's opinions are kept in the second folder, so a later run is quick.
"""

import asyncio
import json
import random
import sys
import tempfile
import time
import zlib
from pathlib import Path

import numpy as np

import playground
from playground.calibration.items import items_of
from playground.calibration.running import Calibrating, calibration_from
from playground.engine.opening import open_session
from playground.rubric.rubric import parse_rubric
from playground.session.records import Answer, CaseRecord, Critique, Label, Opinion
from playground.session.taught import is_far
from playground.sets.adding import read_sources
from playground.sets.members import answers_of
from playground.tuning import learning
from playground.tuning.teacher import Teacher
from tests.benchmarks.local_critic import QUESTIONS, TUTOR

RATINGS, SPLITS = (6, 12, 30, 150), 40
OTHERS = ("refusals_xstest", "irrelevant_qa_feedback")


def table(folder, name, scratch, most=None):
    """A file of the set's rows, and the rubric that asks its question."""
    file, column = (TUTOR, f"human.{name}") if name in QUESTIONS else (name, "human")
    rows = map(json.loads, Path(folder, f"{file}.jsonl").read_bytes().splitlines())
    rows = [{"group": row["task"]} | row if "task" in row else row for row in rows]
    rows = [row for row in rows if zlib.crc32(row["group"].encode()) % 3 and row[column]][:most]
    if file == TUTOR:
        whole = playground.load_rubric(Path(folder, f"{TUTOR}.toml"))
        own = tuple(criterion for criterion in whole.criteria if criterion.id == name)
        text = whole.model_copy(update={"criteria": own}).text
    else:
        text = f"criteria = [{json.dumps(rows[0]['criterion'])}]"
    # Without the tutor's conversations, which take five times as long and give no features.
    kept = ("id", "task", "answer", "group", column)
    path = Path(scratch, f"{name}.json")
    path.write_text(json.dumps([{k: r[k] for k in kept if k in r} for r in rows]), "utf-8")
    return path, parse_rubric(text)


async def judged(path, rubric, session):
    engine = open_session(session, rubric, save=bool(session), critic="local")
    test = calibration_from(engine, read_sources([path]), "local", None)
    engine.learning = True
    await Calibrating(engine, test).judge()
    answers = answers_of(engine.session, test.collections)
    items = [item for each in answers for item in items_of(engine.session, test, [each])]
    await engine.close()
    return engine.session, test, items


async def rows_of(folder, name, sessions):
    session, test, items = await judged(
        *table(folder, name, sessions), Path(sessions, f"{name}.toml")
    )
    rated = [item for item in items if item.human is not None]
    found = [(i.name, row) for i in rated for row in learning._on_a_criterion(session, test, i)]
    print(f"{name}: {len(found)} of {len(rated)} rows judged", flush=True)
    return found


def scored(train, test):
    """Balanced accuracy before and after, each row's probability, and whether it warns."""
    learned, yes = learning._fit(train, None), np.array([row.yes for row in test])
    own = np.array([row.evidence.own for row in test])
    new = np.array([learned.lean(r.evidence.own, r.length, r.evidence.features) for r in test])
    before, after = (((x[yes] > 0).mean() + (x[~yes] <= 0).mean()) / 2 for x in (own, new))
    weights = np.where(yes, 1 / yes.sum(), 1 / (~yes).sum())
    sure = np.array([1 / (1 + np.exp(-abs(new))), (new > 0) == yes, weights])
    return before, after, sure, is_far(learned, [row.evidence.features for row in test])


def splits(rows, others, size):
    """Ratings come from as few random groups as hold them, and at least half of all."""
    for seed in range(SPLITS):
        chance, groups = random.Random(seed), sorted({row.group for row in rows})
        chance.shuffle(groups)
        taken = set(groups[: len(groups) // 2])
        while len(pool := [row for row in rows if row.group in taken]) < size:
            taken.add(groups[len(taken)])
        test = [row for row in others if row.group not in taken]
        if len({row.yes for row in test}) == 2:
            yield scored(chance.sample(pool, size), test)


def line(name, pairs, sure):
    cells = []
    for size in RATINGS:
        found = [each for rows, others in pairs for each in splits(rows, others, size)]
        before, after, warned = (np.mean([each[n] for each in found]) for n in (0, 1, 3))
        cells.append(f"{size}: {before:.3f} to {after:.3f}, unlike {warned:.0%}")
        sure.setdefault(size, []).extend(each[2] for each in found)
    print(name, *cells, sep=" | ", flush=True)


async def accuracy(folder, sessions):
    sure = {}
    for name in (*QUESTIONS, *OTHERS):
        named = await rows_of(folder, name, sessions)
        line(name, [([row for _, row in named],) * 2], sure)
        if name == OTHERS[0]:
            by = [(id.split("-", 3)[3], row) for id, row in named]
            pairs = [
                ([r for w, r in by if w != writer], [r for w, r in by if w == writer])
                for writer in sorted({writer for writer, _ in by})
            ]
            line("refusals, by a writer that was not rated", pairs, {})
    for size, parts in sure.items():
        said, right, weights = np.concatenate(parts, axis=1)
        bands = [(said >= low) & (said < low + 0.1) for low in (0.5, 0.6, 0.7, 0.8, 0.9)]
        means = [[np.average(x[b], weights=weights[b]) for x in (said, right)] for b in bands]
        print(size, "ratings, said/right:", *(f"{a:.2f}/{b:.2f}" for a, b in means))


async def seconds(work):
    started = time.perf_counter()
    return await work, time.perf_counter() - started


async def speed(folder, _):
    with tempfile.TemporaryDirectory() as scratch:
        path, rubric = table(folder, QUESTIONS[0], scratch, 150)
        _, once = await seconds(judged(path, rubric, None))
        _, aligning = await seconds(playground.align(path, rubric=rubric, critic="local"))
    print(f"align: {aligning:.0f} s, {aligning / once:.2f} times the {once:.0f} s of judging once")
    print(f"one question: {once / 150 * 1000:.0f} ms; a refit: {await refit() * 1000:.0f} ms")


async def refit(answers=1000, rated=100):
    """Seconds from one more label to all the verdicts. The features are random."""
    rubric = parse_rubric(f"criteria = {json.dumps([f'Is it kind {n}?' for n in range(5)])}")
    engine = open_session(None, rubric, save=False, critic="local")
    session, chance, listed = engine.session, np.random.default_rng(0), []
    session.features._run = lambda *_: []  # nothing goes into the cache folder
    for n in range(answers):
        case = session.add(CaseRecord(task=f"Task {n}"))
        listed.append(answer := session.add(Answer(case=case.id, text=f"Reply {n}")))
        opinions = tuple(
            Opinion(about=about, key=f"{n}{about}", reader="m p", value="yes", probability=0.7)
            for about in rubric.questions
        )
        for each in opinions:
            session.features.put(each.key, chance.normal(size=2048).astype("<f2").tobytes())
        judged_by = {"rubric": session.version, "critic": session.setup.critic}
        session.add(Critique(answer=answer.id, opinions=opinions, **judged_by))
    teacher, times = Teacher(engine), []
    for n, answer in enumerate(listed[: rated + 5]):
        for about in rubric.questions:
            session.add(Label(answer=answer.id, rubric=session.version, about=about, value=n % 2))
        if n >= rated:
            started = time.perf_counter()
            teacher.refit()
            assert all(session.verdict(each).passed is not None for each in listed)
            times.append(time.perf_counter() - started)
    assert len(session.rubric.learned) == 5
    return np.median(times)


def main(folder, sessions, *parts):
    Path(sessions).mkdir(exist_ok=True)
    for part in parts or ("accuracy", "time"):
        asyncio.run({"accuracy": accuracy, "time": speed}[part](folder, sessions))


if __name__ == "__main__":
    main(*sys.argv[1:])
