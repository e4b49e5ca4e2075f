"""The top line: the rubric, the models, the cost, and whether all is saved."""

from rich.text import Text

from playground.engine.engine import Engine
from playground.models import names
from playground.session.session import Session
from playground.session.spending import Spending
from playground.text import one_line
from playground.tui.widgets.lines import clickable
from playground.views.marks import GOOD, QUIET, WARN, plain

DOT = Text(" · ", QUIET)


def rubric_and_models(session: Session, width: int = 40) -> list[Text]:
    name = f"{one_line(session.rubric.name, width)} {session.version_name(session.version)}"
    parts = [clickable(plain(name, "bold"), action="Edit the rubric")]
    for role in ("author", "critic"):
        model = names.short(getattr(session.setup, role))
        model = one_line(model.removeprefix("claude-") if width < 20 else model, width)
        part = Text.assemble((f"{role} ", QUIET), model)
        parts.append(clickable(part, action=f"Swap the {role}"))
    return parts


def banner(engine: Engine, spending: Spending, width: int) -> Text:
    """The top line, shortened to fit. The cost and the save state are always shown."""
    file, session = engine.file, engine.session
    if file is None or file.error:
        saved = Text("! not saved" if file else "not saving", WARN)
    elif file.saved == len(session.records):
        saved = Text("saved", GOOD)
    else:
        saved = Text("saving…" if file.saving else "new", QUIET)
    total = str(spending.total) + (f" of ${engine.budget.dollars:g}" if engine.budget else "")
    priced = spending.total.dollars or spending.total.unpriced
    split = f" (author {spending.author}, critic {spending.critic})" if priced else ""
    tight = f" ({spending.author} + {spending.critic})" if priced else ""
    savings = f" · {spending.savings}" if spending.savings else ""
    for room, detail in (
        *((40, detail) for detail in (split + savings, tight + savings, split, tight)),
        (19, tight), (19, ""), (14, ""), (9, ""),
    ):  # fmt: skip
        money = clickable(Text.assemble(total, (detail, QUIET)), action="Costs")
        line = DOT.join([*rubric_and_models(session, room), money, saved])
        if line.cell_len <= width - 2:
            break
    return line
