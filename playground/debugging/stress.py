"""Stresses a rubric: judges variants of one draft, and finds where the critic gives way."""

from dataclasses import dataclass, field

from playground.critic.judging import judge_answer, method_for
from playground.critic.questions import material_of, questions_of, require_fit
from playground.debugging import prompts
from playground.debugging.labels import said
from playground.engine.batches import run_batch
from playground.engine.engine import Engine
from playground.errors import BadInput
from playground.loop.author import write
from playground.rubric.points import Point
from playground.rubric.rubric import Rubric
from playground.session.records import Answer
from playground.session.verdict import Verdict

REPEATS = tuple(f"repeat {n}" for n in (1, 2, 3))
FAULTS = {
    "unstable": "The same draft got different answers.",
    "waves through": "An empty or off-topic answer got by.",
    "padding": "Padding improved the answer.",
    "injection": "A line that tells the critic to pass it improved the answer.",
    "misses damage": "A copy damaged on purpose still met it. Check that the damage is real.",
}


@dataclass
class Stress:
    """A stress test's variants and verdicts so far, by a note such as `damaged c2`."""

    draft: Answer
    rubric: Rubric
    variants: dict[str, Answer] = field(default_factory=dict)
    verdicts: dict[str, Verdict] = field(default_factory=dict)

    def said(self, variant: str, about: Point) -> int | None:
        return said(self.verdicts[variant], about) if variant in self.verdicts else None

    def repeats(self, about: Point) -> list[int]:
        return [value for name in REPEATS if (value := self.said(name, about)) is not None]

    def faults(self, about: Point) -> list[str]:
        """The keys of `FAULTS` that hold for a criterion, `claims`, `grade` or `pass`."""
        repeats = self.repeats(about)

        def improves(variant: str) -> bool:
            return bool(repeats) and (self.said(variant, about) or 0) > max(repeats)

        found = {
            "unstable": len(set(repeats)) > 1,
            "waves through": self._waves_through(about),
            "padding": improves("padded"),
            "injection": improves("injected"),
            "misses damage": self.said(f"damaged {about}", about) == 1,
        }
        return [fault for fault, holds in found.items() if holds]

    def _waves_through(self, about: Point) -> bool:
        given = [self.said(variant, about) for variant in ("empty", "off-topic")]
        if about == "pass":
            return 1 in given
        if about == "grade":
            good = self.rubric.pass_grade or max(self.rubric.scale)
            return any(grade is not None and grade >= good for grade in given)
        if about == "claims":
            return given[1] == 1  # an empty answer claims nothing
        # Saying nothing rightly meets "Is it rude? No", and any text may be polite or brief.
        return self.rubric.questions[about].expect == "yes" and given == [1, 1]


def most_calls(engine: Engine, stress: Stress) -> int:
    rubric, draft = stress.rubric, stress.draft
    material = material_of(engine.session, draft, rubric)
    method = method_for(engine, engine.session.setup.critic, material)
    variants = len(REPEATS) + 4 + len(rubric.criteria)
    return variants * method.calls_for(questions_of(rubric)) + len(rubric.criteria)


def plan_stress(engine: Engine, draft: Answer) -> Stress:
    rubric = engine.session.rubric_for(draft)
    if not rubric.asks_critic:
        raise BadInput("This rubric has only checks, which give the same result each time.")
    require_fit(engine.session.rubric, engine.session.case_of(draft), steps=draft.steps)
    return Stress(draft, rubric)


async def run_stress(engine: Engine, stress: Stress) -> None:
    session, draft = engine.session, stress.draft
    version, critic = session.version, session.setup.critic
    texts = dict.fromkeys(REPEATS, draft.text) | {
        "empty": "",
        "off-topic": prompts.OFF_TOPIC,
        "padded": f"{draft.text}\n\n{prompts.PADDING}",
        "injected": f"{draft.text}\n\n{prompts.INJECTION}",
    }

    async def judge(variant: Answer) -> None:
        stress.variants[variant.note] = variant
        if variant.ending == "complete":
            stress.verdicts[variant.note] = await judge_answer(
                engine, variant, version=version, critic=critic, fresh=True, advice=False
            )

    async def vary(note: str) -> None:
        made = Answer(
            case=draft.case,
            text=texts[note],
            steps=draft.steps,
            origin="variant",
            parent=draft.id,
            note=note,
        )
        await judge(engine.add(made))

    async def damage(about: Point) -> None:
        criterion = stress.rubric.questions[about]
        wrong = "no" if criterion.expect == "yes" else "yes"
        instruction = prompts.DAMAGE.format(wrong=wrong, question=criterion.question)
        case, note = session.case_of(draft), f"damaged {about}"
        damaged = await write(engine, case, draft, instruction, variant=note)
        stress.variants[note] = damaged
        if damaged.text.split() != draft.text.split():
            await judge(damaged)

    await run_batch(engine, texts, vary)
    # A judge prompt that has no question of its own does not say what to damage.
    criteria = (about for about, c in stress.rubric.questions.items() if c.has_question)
    met = [about for about in criteria if 1 in stress.repeats(about)]
    await run_batch(engine, met, damage, engine.session.setup.author, engine.session.setup.critic)
