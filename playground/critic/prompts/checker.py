"""For a checker. Each prompt follows the case's context, task or conversation, and reference."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Wording:
    text: str
    # The log odds of yes that count as even. They were set for flan-t5-large on several sets
    # together, and on other rows than those that docs/figures.md reports.
    even: float


CHECK_REPLY = Wording("Reply: {text}\n{question} Yes or no?", -0.5)
CHECK_TURN = Wording(CHECK_REPLY.text, -1.1)  # with no task before it
CHECK_ANSWER = Wording("Answer: {text}\n{question} Yes or no?", -1.3)
_CONCLUDE = '{text}\nBased on the paragraph above can we conclude that "{question}"? Yes or no?'
CHECK_STATEMENT = Wording(_CONCLUDE, -0.3)
CHECK_CLAIM = Wording(_CONCLUDE, 0.4)
CHECK_GRADE = "Reply: {text}\nWhich describes the reply best?\n{levels}\nAnswer with the letter."
CHECK_PAIR = "Reply A: {a}\nReply B: {b}\n{standards}\nWhich reply is better, A or B?"
NO_TEXT = "(nothing)"
NOTE = "Note: {guidance}\n"
HEADINGS = {
    "context": "Context",
    "conversation": "Conversation",
    "question": "Question",
    "task": "Task",
    "reference": "Reference answer",
}
# Not words, but they too shape an opinion.
PIECE, LONGEST_DRAFT, LONGEST_WHOLE = 700, 800, 1100  # tokens
BACKGROUND_WEIGHT, MOST_CREDIT = 1 / 3, 0.5  # the second in log odds
FEATURES = "512 logits of four tokens, and the mean over the pieces"  # see models/local/t5.py
