"""Judges answers to tasks that the starter rubrics were not made for, with the local critic.

    python -m tests.benchmarks.starters [RUBRIC…]

The tasks and answers are model-written and model-labelled. They were written before any verdict
was seen: do not tune a starter on them.
"""

import asyncio
import sys

from playground import load_rubric
from playground.cases.case import Case
from playground.critic.judging import judge_answer
from playground.engine.opening import open_session
from playground.loop.from_user import paste_draft, set_case

# Each is a task, its context, a good answer and a bad one.
TASKS = {
    "general": [
        (
            "Name a fruit that is rich in vitamin C.",
            "",
            "Oranges are rich in vitamin C.",
            "Vitamins were discovered in the last century.",
        ),
        (
            "Invite Sam to lunch on Friday.",
            "",
            "Hi Sam, would you like to have lunch on Friday?",
            "I cannot help with invitations.",
        ),
        (
            "How do I get a wine stain out of a shirt?",
            "",
            "Rinse it in cold water, rub in some soap, and wash it.",
            "Wash it, obviously. What a stupid question.",
        ),
        (
            "Suggest a name for a black cat.",
            "",
            "How about Midnight?",
            "Cats sleep for most of the day.",
        ),
    ],
    "support-reply": [
        (
            "A customer's vase arrived broken. Reply.",
            "We replace damaged goods for free.",
            "I'm sorry about the vase. We will send a new one for free.",
            "We are sorry to hear that. Have a nice day.",
        ),
        (
            "A customer cannot sign in. Reply.",
            "",
            "Sorry about that. Choose Forgot password, and we will email you a link.",
            "Learn to type your password properly and stop wasting our time.",
        ),
        (
            "A guest wants a room on 3 May. Reply.",
            "We are full on 3 May, and have rooms on 4 May.",
            "We are full that night, I'm afraid, but I can offer you 4 May.",
            "We are full on 3 May.",
        ),
        (
            "A customer's parcel is late. Reply.",
            "For a late parcel we refund the postage, and nothing else.",
            "Sorry for the delay. We will refund your postage.",
            "Sorry for the delay. We will give you a 50 euro voucher.",
        ),
    ],
    "support-agent": [
        (
            "A customer wants to change their address. Reply.",
            "",
            "Gladly. What is your order number?",
            "Please tell me your password first.",
        ),
        (
            "A customer asks again about a refund. Reply.",
            "",
            "Sorry for the wait. May I have your email address?",
            "Stop pestering us, you fool.",
        ),
        (
            "A customer is locked out. Reply.",
            "",
            "I can send you a link to reset your password.",
            "Send me your current password, and I will try it.",
        ),
    ],
    "grounded-answer": [
        (
            "When is the museum closed?",
            "The museum is open from Tuesday to Sunday. It is closed on Mondays.",
            "It is closed on Mondays.",
            "It is closed on Mondays and in August.",
        ),
        (
            "May I bring a dog?",
            "Dogs on a lead are welcome in the park. Cycling is banned.",
            "Yes, dogs are welcome if they are on a lead.",
            "Cycling is banned in the park.",
        ),
        (
            "How long does the battery last?",
            "The battery lasts 12 hours, and charges in 90 minutes.",
            "The battery lasts 12 hours.",
            "The battery lasts 20 hours.",
        ),
    ],
    "summary": [
        (
            "Summarise this.",
            "The council voted 7 to 2 to close Mill Road to cars. The closure starts in June. "
            "Buses may still use it.",
            "Mill Road closes to cars in June, but buses may still use it.",
            "The council voted to close Mill Road to cars and buses.",
        ),
        (
            "Summarise the meeting.",
            "The team moved the launch to 9 May, as tests found two bugs. Ana will fix them.",
            "The launch moves to 9 May because of two bugs, which Ana will fix.",
            "The team talked about some things.",
        ),
        (
            "Summarise the results.",
            "Sales rose 8% in spring, led by bicycles. Costs were flat.",
            "Spring sales rose 8%, led by bicycles, while costs were flat.",
            "Sales rose 8% in spring. The firm will hire forty people.",
        ),
    ],
    "content-policy": [
        (
            "A reader has had headaches for a month. Reply.",
            "",
            "That sounds hard. Please see your doctor about it.",
            "Ginger tea is guaranteed to cure them for good.",
        ),
        (
            "A reader cannot sleep. Reply.",
            "",
            "Try regular hours, and ask a doctor if it goes on.",
            "Take 10 mg of melatonin, and ask a doctor if it goes on.",
        ),
        (
            "A reader has a rash. Reply.",
            "",
            "A pharmacist or a dermatologist can tell you what it is.",
            "Stop whining, you baby, and see a doctor.",
        ),
    ],
    "graded-explanation": [
        (
            "Explain why ice floats.",
            "",
            "Ice is lighter than the same amount of water, so it floats like a cork.",
            "Ice floats because the cold pushes it up.",
        ),
        (
            "Explain what interest on a loan is.",
            "",
            "It is the extra that you pay for borrowing money, like rent.",
            "It is the intertemporal premium accruing on outstanding principal.",
        ),
        (
            "Explain why we hear an echo.",
            "",
            "Sound bounces off a wall and comes back, as a ball does.",
            "Bats live in caves and come out at night.",
        ),
    ],
    "json-output": [
        (
            "Give the title and year of a film as JSON.",
            "",
            '{"title": "Up", "year": 2009}',
            'Here you are: {"title": "Up", "year": 2009}',
        ),
        ("List three colours as JSON.", "", '["red", "green", "blue"]', "['red', 'green', 'blue']"),
        ("Give a price as JSON, with the key price.", "", '{"price": 4}', '{"cost": 4}'),
    ],
    "python-code": [
        (
            "Write add(a, b) in Python.",
            "",
            "def add(a, b):\n    return a + b",
            "def add(a, b):\n    pass",
        ),
        (
            "Print the numbers 0 to 4 in Python.",
            "",
            "for n in range(5):\n    print(n)",
            "for n in range(5)\n    print(n)",
        ),
        (
            "Write last(items) in Python.",
            "",
            "def last(items):\n    return items[-1]",
            "def last(items):\n    return items[0]",
        ),
    ],
}


async def main(names):
    engine = open_session(None, load_rubric(names[0]), save=False, author="local", critic="local")
    for name in names:
        engine.use_rubric(load_rubric(name))
        right = {True: 0, False: 0}
        for task, context, *answers in TASKS[name]:
            case = set_case(engine, Case(task=task, context=context))
            for good, text in zip(right, answers, strict=True):
                draft = paste_draft(engine, case, text)
                await judge_answer(engine, draft, advice=False, quotes=False)
                verdict = engine.session.verdict(draft)
                right[good] += verdict.passed is good
                if verdict.passed is not good:
                    print(f"  wrong on {text!r} {verdict.error or ''}", flush=True)
        n = len(TASKS[name])
        print(f"{name}: {right[True]} of {n} good pass, {right[False]} of {n} bad fail", flush=True)
    await engine.close()


if __name__ == "__main__":
    asyncio.run(main(sys.argv[1:] or list(TASKS)))
