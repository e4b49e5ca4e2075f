"""The author's prompt as a promptfoo chat prompt."""

import json
from collections.abc import Callable, Sequence

from playground.cases.case import Case
from playground.cases.messages import Message
from playground.errors import BadInput
from playground.exchange.promptfoo.nunjucks import Variables
from playground.loop import prompts
from playground.loop.author import alternating, opening
from playground.models.model import Model
from playground.session.records import Setup
from playground.templates import names_in, render

# A chat whose length depends on the test cannot be plain JSON.
_WITH_EARLIER_TURNS = """\
{{% set system_turn %}}{system}{{% endset -%}}
{{% set user_turn %}}{user}{{% endset -%}}
{restore}[
  {{% if system_turn | length %}}
  {{"role": "system", "content": {{{{ system_turn | dump }}}} }},
  {{% endif %}}
  {{% for turn in earlier_turns %}}{{{{ turn | dump }}}},{{% endfor %}}
  {{"role": "user", "content": {{{{ user_turn | dump }}}} }}
]"""


def chat_prompt(
    setup: Setup,
    author: Model,
    cases: Sequence[Case],
    variables: Variables,
    note: Callable[[str], None],
) -> str:
    """It keeps the templates. A case that is sent something else gets that text as a variable."""
    sent = [_sent(setup, author, case, note) for case in cases]
    template = setup.template
    named = names_in(setup.template) | names_in(setup.system)
    if "context" not in named and any(case.context and not case.messages for case in cases):
        context = prompts.AUTHOR_CONTEXT.format(context="{{context}}")
        template = f"{{% if context %}}{context}{{% endif %}}{template}"

    def turn(ours: str, texts: list[str], name: str) -> str:
        if (theirs := variables.template(ours)) is None:
            note("The template, which Nunjucks may fill in another way: the tests have its text.")
        fits = [
            theirs is not None and _filled(ours, c) == t for c, t in zip(cases, texts, strict=True)
        ]
        if all(fits):
            return variables.restoring(theirs or "")
        variables.add(name, ["" if fit else text for fit, text in zip(fits, texts, strict=True)])
        own = f"{{{{{name}}}}}"
        either = f"{{% if {name} %}}{own}{{% else %}}{theirs}{{% endif %}}"
        return variables.restoring(either if any(fits) else own)

    systems = [text for text, _ in sent]
    system = turn(setup.system or prompts.AUTHOR, systems, "system_prompt") if any(systems) else ""
    user = turn(template, [turns[-1].text for _, turns in sent], "user_prompt")
    earlier = [[{"role": t.role, "content": t.text} for t in turns[:-1]] for _, turns in sent]
    if any(earlier) or len(set(map(bool, systems))) > 1:
        variables.add("earlier_turns", earlier)
        restore = variables.restoring("{{earlier_turns}}").removesuffix("{{earlier_turns}}")
        return _WITH_EARLIER_TURNS.format(system=system, user=user, restore=restore)
    chat = [{"role": "system", "content": system}, {"role": "user", "content": user}]
    return json.dumps(
        chat[not system :], ensure_ascii=False, indent=2
    )  # one line with a / is taken for a path


def _filled(template: str, case: Case) -> str | None:
    try:
        return render(template, case.variables)
    except BadInput:
        return None


def _sent(
    setup: Setup, author: Model, case: Case, note: Callable[[str], None]
) -> tuple[str, list[Message]]:
    try:
        system, turns, _ = opening(setup, case)
    except BadInput:
        if case.request:
            note("The author's prompt, for the tasks that lack its columns.")
        system, turns = prompts.AUTHOR, [*case.messages] or [Message(role="user", text=case.task)]
    return system, alternating(turns, author)
