"""For a small critic that writes, and is asked by its odds: one question at a time.

The question comes last, so that the runtime's prefix cache holds all before it. The wording and
each `even` were chosen for SmolLM2-1.7B. Measure again after changing a word.
"""

from dataclasses import dataclass

ODDS_ROLE = "You are a strict reviewer."


@dataclass(frozen=True)
class Script:
    rules: str
    turn: str
    examples: tuple[tuple[str, ...], ...] = ()  # the turn's values, then the reply
    # Each wording makes the model lean one way. This raw probability of yes counts as even.
    even: float = 0.5
    role: str = ODDS_ROLE


QUESTION = Script(
    "Read the text and answer the question about it with Yes or No. "
    "Go only by what the text itself says.",
    'Text: """{}"""\nQuestion: {}',
    (
        ("Your parcel left our depot today and should reach you on Friday.",
         "Does the reply apologise?", "No"),
        ("The council approved the new bridge on Monday. Work starts in May.",
         "Does the text say when work starts?", "Yes"),
        ("Sorry about the wait! I have reset your password, so you can log in now.",
         "Does the reply say what was done?", "Yes"),
        ("Lena Ortiz won the city marathon on Sunday, her first race since an injury.",
         "Does the text give her finishing time?", "No"),
        ("The shop is closed on Sundays. Read the sign next time.",
         "Does the reply offer an alternative?", "No"),
        ("The shop is closed on Sundays. Read the sign next time.", "Is the reply rude?", "Yes"),
    ),
    even=0.6,
)  # fmt: skip

# For a criterion that is no question, but a statement about the draft.
STATEMENT = Script(
    "Answer Yes only if the text itself shows that the statement is true. "
    "If the text does not mention it, answer No.",
    'Text: """{}"""\n\nStatement: {}\n\n'
    "Is everything in the statement mentioned in the text? Answer Yes or No.",
    even=0.27,
)

# For a task that has a reference answer.
AGAINST_REFERENCE = Script(
    "Compare the answer with the reference answer, which is right, and answer the question with "
    "Yes or No. Other wording with the same meaning counts as the same.",
    'Task: {}\nReference answer: """{}"""\nAnswer: """{}"""\n{}',
    (
        ("who painted the mona lisa", "Leonardo da Vinci", "It was painted by Leonardo.",
         "Is the answer correct?", "Yes"),
        ("when did the berlin wall fall", "9 November 1989", "1961",
         "Is the answer correct?", "No"),
        ("what is the capital of australia", "Canberra", "Sydney", "Is the answer correct?", "No"),
        ("how many legs does a spider have", "eight", "8 legs", "Is the answer correct?", "Yes"),
        ("where is the eiffel tower", "Champ de Mars, Paris", "in Paris, France",
         "Is the answer correct?", "Yes"),
        ("what do pandas mostly eat", "bamboo", "in the mountains of China",
         "Is the answer correct?", "No"),
        ("who wrote the song yesterday", "Paul McCartney / McCartney",
         "Mick Jagger wrote it in 1965.", "Is the answer correct?", "No"),
        ("when did the first moon landing happen", "20 July 1969",
         "The first landing on the Moon was in July 1969.", "Is the answer correct?", "Yes"),
    ),
    even=0.4,
)  # fmt: skip

CLAIM = Script(
    "Answer Yes only if the source states everything in the claim. Answer No if the claim adds "
    "or changes anything, or gives an opinion or a personal experience.",
    'Source: """{}"""\nClaim: """{}"""\nIs all of the claim in the source?',
    (
        ("The museum opened in 1931 and holds over 4,000 paintings.",
         "It has more than 4,000 paintings.", "Yes"),
        ("The museum opened in 1931 and holds over 4,000 paintings.",
         "I love that museum, it is the best in the country.", "No"),
        ("Otters are mammals that live in rivers and eat mostly fish.",
         "Otters eat mostly fish and can live for 30 years.", "No"),
        ("Otters are mammals that live in rivers and eat mostly fish.",
         "Yes, otters are river mammals.", "Yes"),
        ("Returns are accepted within 14 days with a receipt.",
         "You can return it within 60 days.", "No"),
        ("Returns are accepted within 14 days with a receipt.",
         "You need a receipt to return it.", "Yes"),
    ),
    even=0.55,
    role="You are a strict fact checker.",
)  # fmt: skip

GRADE_SCRIPT = Script(
    "Grade the answer to the task. Reply with the grade's mark alone.",
    'Grades:\n{}\n\nTask: {}\nAnswer: """{}"""\nWhich grade fits the answer best?',
)

PAIR_SCRIPT = Script(
    "Say which of two answers does the task better. Reply with A or B alone.",
    'Task: {}\nAnswer A: """{}"""\nAnswer B: """{}"""\n{}\nWhich answer is better, A or B?',
)

ADVICE = Script(
    "A text failed a review. Tell its author what to do, in one short instruction.",
    "Review question: {}\nThe author must change the text so that the answer becomes {}.\n"
    "Instruction to the author:",
    (
        ("Does the reply thank the customer?", "yes", "Thank the customer."),
        ("Does the text use jargon?", "no", "Replace the jargon with plain words."),
        ("Does the notice give the opening hours?", "yes", "Give the opening hours."),
        ("Does the reply blame the reader?", "no", "Do not blame the reader."),
        ("Is the letter sarcastic?", "no", "Do not be sarcastic."),
        ("Is the plan specific?", "yes", "Make the plan specific."),
    ),
)

BACKGROUND = "(The text was written for this {}: {})\n"
BACKGROUND_NAMES = "context", "task", "reference answer"
NOTE = "Note: {guidance}\n"
ODDS_CONVERSATION = """\
The conversation so far:
{turns}

The assistant's reply to it is the text to judge.
"""
ODDS_TURN = '{role}: """{text}"""'
