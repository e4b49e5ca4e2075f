"""A call as it was sent and answered, for the inspector."""

from rich.text import Text

from playground.cases.messages import as_text_turns
from playground.models.settings import settings_words
from playground.session.records import Call
from playground.session.spending import dollars
from playground.views.marks import ACCENT, QUIET, WARN, lines, plain


def prompt_parts(call: Call) -> list[tuple[str, str]]:
    turns = as_text_turns(call.messages)
    parts = [("system", call.system), *((turn.role, turn.text) for turn in turns)]
    parts += [("prefill", call.prefill), ("stop at", call.stop_at), ("schema", call.schema)]
    return [(name, text) for name, text in parts if text]


def reply_parts(call: Call) -> list[tuple[str, str]]:
    odds = "\n".join(f"{chance:.4f}  {token!r}" for token, chance in list(call.odds.items())[:6])
    parts = [("thinking", call.thinking), ("raw odds of the first token", odds)]
    return [("reply", call.reply), *((name, text) for name, text in parts if text)]


def facts(call: Call) -> str:
    about = "~" if call.estimated else ""
    cached = f" ({call.cached_tokens:,} cached)" if call.cached_tokens else ""
    first = "no token came" if call.first_token is None else f"first token {call.first_token:.2f} s"
    how = f" {settings_words(call.settings)}".rstrip() + (" in a batch" if call.batch_item else "")
    return (
        f"{call.model}{how} · {about}{call.input_tokens:,} tokens in{cached}, "
        f"{about}{call.output_tokens:,} out · {first}, {call.seconds:.2f} s in all · "
        f"cost {dollars(call.cost)}"
    )


def sections(parts: list[tuple[str, str]]) -> Text:
    blocks = (lines(Text(f"── {name} ──", f"bold {ACCENT}"), plain(text)) for name, text in parts)
    return Text("\n\n").join(blocks)


def call_view(call: Call) -> Text:
    """A call's figures, then its reply, then its prompt."""
    head = lines(plain(facts(call), QUIET), plain(call.error, WARN) if call.error else None)
    return Text("\n\n").join([head, sections(reply_parts(call) + prompt_parts(call))])
