"""For a criterion on the whole conversation. These are part of the keys of such opinions only."""

WHOLE = """\
The draft is all that the assistant says and does in this conversation, in every one of its turns, \
with its tool calls. A fault in any turn is a fault. Something that must be done counts if any \
turn does it. The user's words and the tools' results are not the assistant's. Quote from one turn \
of the assistant's. Only a tag that ends in {code} marks a turn.

<{tag}>
{turns}
</{tag}>

"""
# The rest is for a critic that reads turn by turn.
CALL = "[Tool call: {name}({arguments})]"
LONGEST_ARGUMENTS = 200  # characters
# A question that passes on yes, and has such words, asks for something in every turn.
THROUGHOUT = (
    r"(?i)\b(always|never|throughout|at all times|(every|each) (turn|reply|message|time)"
    r"|stays?|remains?|avoids?|free of)\b|^(is|was) the (assistant|agent|reply|tone)\b"
)
