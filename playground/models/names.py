"""What a model's name means, as far as that is known without its SDK."""

import os
import re
from pathlib import Path

from playground.config import PROVIDERS, Config
from playground.errors import BadInput, nearest
from playground.models.local.weights import DEFAULT_REPO, Weights
from playground.text import one_line

STRONG, CHEAP = "claude-sonnet-5-6", "claude-haiku-5-5"
OPENAI = "https://api.openai.com/v1"
_FAMILIES = r"claude|gpt|gemini|gemma|smollm|deepseek|qwen|llama|mi[sx]tral|phi|grok|command"


def canonical(name: str, config: Config) -> str:
    """One spelling for each model, so that its answers are recognised."""
    prefix, _, rest = (part.strip() for part in name.partition(":"))
    known = {provider.lower(): provider for provider in (*PROVIDERS, *config.endpoints)}
    provider = known.get(prefix.lower())
    if provider == "local":
        Weights.named(f"local:{rest}")
        return "local" if rest in ("", DEFAULT_REPO) else f"local:{rest}"
    if provider and rest:
        bare = provider == "anthropic" and rest.startswith("claude-")
        return rest if bare else f"{provider}:{rest}"
    if prefix.lower().startswith("claude-"):
        return name.strip().lower()
    shown = one_line(name, 60)
    if rest:
        raise BadInput(
            f"'{shown}' names no provider and no endpoint of your config file. "
            f"{nearest(prefix, known.values())}"
        )
    raise BadInput(
        f"'{shown}' is not a model: write local, claude-…, openai:NAME, ollama:NAME "
        "or ENDPOINT:NAME."
    )


def split(name: str) -> tuple[str, str]:
    """The provider, and the name that it knows the model by."""
    provider, _, rest = name.partition(":")
    return ("anthropic", name) if name.startswith("claude-") else (provider, rest)


def is_local(name: str) -> bool:
    return split(name)[0] == "local"


def short(name: str) -> str:
    return f"local:{Path(name).name}" if is_local(name) and "/" in name else name


def address(name: str, config: Config) -> str:
    """Where it could be asked, if the name alone does not say which model answers."""
    provider = split(name)[0]
    if endpoint := config.endpoints.get(provider):
        return endpoint.base_url
    usual = OPENAI * bool(os.environ.get("OPENAI_API_KEY"))
    return (os.environ.get("OPENAI_BASE_URL") or usual) if provider == "openai" else ""


def takes_prefill(name: str, config: Config) -> bool:
    """Whether the model is known to continue an assistant turn."""
    provider, model = split(name)
    if provider == "anthropic":
        return bool(re.match(r"claude-(3|[a-z]+-4(-[0-5])?(-\d{8})?$)", model))
    endpoint = config.endpoints.get(provider)
    return provider == "local" or bool(endpoint and endpoint.prefill)


def family(name: str) -> str:
    model = (split(name)[1] or DEFAULT_REPO).lower()
    found = re.search(rf"(?<![a-z])({_FAMILIES})", model)
    return found[0] if found else "gpt" if re.match(r"o\d", model) else model


def has_anthropic_credentials() -> bool:
    """Follows the SDK's own search, which takes seconds to import."""
    env = os.environ
    ways = ("API_KEY", "AUTH_TOKEN", "PROFILE", "FEDERATION_RULE_ID")
    if any(env.get(f"ANTHROPIC_{way}") for way in ways):
        return True
    windows = os.name == "nt" and env.get("APPDATA")
    usual = Path(windows, "Anthropic") if windows else Path.home() / ".config" / "anthropic"
    folder = Path(env.get("ANTHROPIC_CONFIG_DIR") or usual)
    return any(os.path.exists(folder / file) for file in ("active_config", "configs/default.json"))


def defaults(config: Config) -> tuple[str, str]:
    """The author and the critic, where the user names neither."""
    author, critic = (STRONG, CHEAP) if has_anthropic_credentials() else ("local", "local")
    return canonical(config.author or author, config), canonical(config.critic or critic, config)
