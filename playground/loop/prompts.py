"""What the author is told."""

# A small author takes "say what the task asks for" to mean that it should restate the task.
AUTHOR = "You are a careful writer. Do the task, and reply with your answer only."

# No tags here: a small author answers them with tags of its own, and then repeats those.
AUTHOR_CONTEXT = """\
Context:
{context}

Task:
"""

# For a case that is a conversation.
ASSISTANT = "You are the assistant in this conversation. Write your next message, and nothing else."
ASSISTANT_CONTEXT = "\n\nContext:\n{context}"
BEGIN = "(The conversation begins.)"
GO_ON = "(Go on.)"
TOOL_RESULT = "[Tool result: {result}]"
STAY_IN_ROLE = " It replaces your last message in the conversation, so do not mention this review."
IN_YOUR_REPLY = "(In your reply: {fixes})"

REVISE = """\
A reviewer found these problems in your answer:
{violations}

Rewrite your answer with these changes:
{fixes}

Reply with the new answer alone."""

REVISE_AS_ASKED = """\
Rewrite your answer with these changes:
{fixes}

Reply with the new answer alone."""

EMPTY_DRAFT = "(an empty answer)"

IMPROVE = "Make it better."

CODE_ALONE = "Reply with the code alone: no explanation, and no code fence."

BEGIN_WITH = "Begin your reply with exactly this: {prefill}"


RUBRIC = """\
Write three to five questions that a reviewer could use to judge an answer to the task below. \
Each asks one thing that can be seen in the answer, and is answered with yes or no. For each, \
`expect` is what a good answer gets.

Task: {task}

Reply with one JSON object in this shape:
{{"criteria": [{{"question": "Does the answer…?", "expect": "yes"}}]}}"""


SPLIT = """\
Below is a prompt for a judge. List what it requires of an answer, as questions that are answered \
with yes or no. Each asks one thing that can be seen in the answer. Add no requirement of your \
own, and leave out what only concerns the form of the judge's reply. For each, `expect` is what a \
good answer gets.

The judge's prompt:
{prompt}

(The judge's prompt ends here.) Reply with one JSON object in this shape:
{{"criteria": [{{"question": "Does the answer…?", "expect": "yes"}}]}}"""
