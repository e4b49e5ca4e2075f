"""The providers, and finding the model that a name means."""

from dataclasses import dataclass

from playground.errors import BadInput, nearest
from playground.models.apps.model import Command, Function, PythonFile
from playground.models.claude import Claude
from playground.models.config import Config
from playground.models.deciders import AnyOllama, Decisions
from playground.models.hosted import AtEndpoint, OpenAI
from playground.models.jury import Jury
from playground.models.local.model import Local
from playground.models.model import Model, OnStatus
from playground.models.protocol import Client, ModelError
from playground.models.recorded import Recorded
from playground.text import one_line

PROVIDERS: dict[str, type[Model]] = {
    "local": Local,
    "anthropic": Claude,
    "openai": OpenAI,
    "ollama": AnyOllama,
    "decisions": Decisions,
    "recorded": Recorded,
    "python": PythonFile,
    "cmd": Command,
    "function": Function,
}


def model_named(name: str, config: Config) -> Model:
    prefix, _, rest = (part.strip() for part in name.partition(":"))
    known = {provider.lower(): provider for provider in (*PROVIDERS, *config.endpoints)}
    if (provider := known.get(prefix.lower())) and (rest or provider == "local"):
        kind = AtEndpoint if provider in config.endpoints else PROVIDERS[provider]
        return kind(provider, rest, config)
    if prefix.lower() == "jury":
        return _jury(rest, config)
    if prefix.lower().startswith("claude-"):
        return Claude("anthropic", name.strip().lower(), config)
    shown = one_line(name, 60)
    if rest:
        raise BadInput(
            f"'{shown}' names no provider and no endpoint of your config file. "
            f"{nearest(prefix, known.values())}"
        )
    raise BadInput(
        f"'{shown}' is not a model: write local, claude-…, openai:NAME, ollama:NAME, "
        "decisions:NAME, ENDPOINT:NAME, python:FILE:FUNCTION or cmd:COMMAND."
    )


def _jury(listed: str, config: Config) -> Model:
    members = [model_named(name.strip(), config) for name in listed.split(",") if name.strip()]
    names = {model.in_role("critic").name for model in members}
    if not 1 < len(names) == len(members) or any(model.members for model in members):
        raise BadInput("A jury is two or more different critics, as in jury:A,B,C.")
    return Jury("jury", listed, config, tuple(members))


def canonical(name: str, config: Config, role: str = "") -> str:
    """A model's one spelling. `role` is for a name that a user typed, and not a stored one."""
    model = model_named(name, config)
    if role:
        model = model.in_role(role)
    if role == "author":
        model.require_authoring()
    return model.name


@dataclass(frozen=True)
class _Unavailable(Model):
    reason: str

    @property
    def name(self) -> str:
        return self.id

    def connect(self, status: OnStatus) -> Client:
        raise ModelError(self.reason, fatal=True)


def stored_model(name: str, config: Config) -> Model:
    """A model that a session names. If this user lacks its endpoint, only calling it fails."""
    try:
        return model_named(canonical(name, config), config)
    except BadInput as error:
        return _Unavailable("", name, config, str(error))


def default_models(config: Config) -> tuple[str, str]:
    """The author and the critic, where the user names neither."""
    author, critic = Claude.USUAL if Claude.has_key() else ("local", "local")
    return canonical(config.author or author, config, "author"), canonical(
        config.critic or critic, config, "critic"
    )


def keyed_models() -> dict[str, str]:
    """By role, the models of the first provider for which a key is set."""
    keyed = (kind for kind in PROVIDERS.values() if kind.USUAL and kind.has_key())
    return next((dict(zip(("author", "critic"), kind.USUAL, strict=True)) for kind in keyed), {})
