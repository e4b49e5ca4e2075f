"""Opens a session, new or saved, and checks that it may call its models."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from playground.engine.engine import Engine
from playground.engine.open_session import changed_setup
from playground.errors import BadInput
from playground.models.config import Config, load_config
from playground.models.providers import default_models, keyed_models
from playground.rubric.rubric import Rubric
from playground.session.file import SessionFile, new_path
from playground.session.records import RubricVersion, Setup
from playground.session.session import Session


def open_session(
    path: Path | None = None,
    rubric: Rubric | None = None,
    *,
    fallback: Rubric | None = None,
    save: bool = True,
    afresh: bool = False,
    settings: Sequence[str] = (),
    **setup: str | None,
) -> Engine:
    """Continues the session at the path, or starts one. Nothing is written until a step.

    `fallback` is the rubric for a new session that is given none. With `afresh`, a saved session
    keeps its records, but gets the rubric and the setup that a new one would.
    """
    config = load_config()
    continuing = path is not None and os.path.exists(path)
    inherits = continuing and not afresh
    if not (inherits or (rubric := rubric or fallback)):
        raise BadInput("There is no rubric: give --rubric NAME or FILE, or a --session with one.")
    file = SessionFile(path or new_path(rubric.name if rubric else "")) if save else None
    try:
        if file and path:
            file.hold()
        stored = None
        if path and continuing:
            from playground.session.reading import read_session

            stored = read_session(path)
        session = stored.session if stored else Session()
        if file and stored:
            file.continue_from(stored)
        if rubric and (not continuing or rubric.text != session.rubric.text):
            session.add(RubricVersion(text=rubric.text))
        base = session.setup if inherits else _first_setup(config, setup)
        if continuing:
            base = base if inherits else replace(base, our_system=session.setup.our_system)
        wanted = changed_setup(base, config, setup, settings, opening=True)
        if not continuing or replace(wanted, id=0, at=None) != replace(
            session.setup, id=0, at=None
        ):
            session.add(wanted)
    except BadInput:
        if file:
            file.release()
        raise
    engine = Engine(session, file, config)
    engine.continued = inherits
    return engine


def new_setup(config: Config, settings: Sequence[str], given: dict[str, str | None]) -> Setup:
    """The one that a new session would get."""
    return changed_setup(_first_setup(config, given), config, given, settings, opening=True)


def _first_setup(config: Config, given: dict[str, str | None]) -> Setup:
    named = {role: name for role in ("author", "critic") if (name := given.get(role))}
    author, critic = default_models(config.model_copy(update=named))
    return Setup(author=author, critic=critic)


def prepare_calls(engine: Engine, budget: float | None = None, **named: str | None) -> None:
    """Refuses, before any call, what would keep these roles from working with nobody to ask.

    `named` gives, for each role, the model that the user named, or None. Local weights that only
    the session file names are refused, since the file may be a stranger's.
    """
    models = {role: getattr(engine.session.setup, role) for role in named}
    for role, name in models.items():
        chosen = named[role] or name in (engine.config.author, engine.config.critic)
        if (
            engine.model(name).download
            and not (chosen or engine.continued)
            and (keyed := keyed_models())
        ):
            engine.notice(f"A key is set, so --{role} {keyed[role]} would need no download.")
        if refusal := engine.pool.refusal(engine.model(name).in_role(role).name):
            raise BadInput(refusal)
        if not chosen and engine.model(name).needs_consent:
            raise BadInput(f"The session's {role} is {name}: to use it, name it with --{role}.")
        require_able(engine, role, name)
    for role, name in models.items():  # names the settings that will not be sent
        for member in engine.model(name).members or [name]:
            engine.settings(role, member)
    engine.set_budget(budget, *models.values())
    if engine.file:
        engine.file.hold()


def require_able(engine: Engine, role: str, name: str) -> None:
    """Refuses a model that only judges as the author, or as the reader of a judge prompt."""
    model = engine.model(name)
    for member in model.members or [name]:
        engine.model(member).look_up()
    if role == "author":
        model.require_authoring()
    elif any(criterion.prompt for criterion in engine.session.rubric.criteria):
        model.require_writing()
