"""promptfoo's providers as our models' names, and back."""

import re
from dataclasses import asdict, dataclass
from typing import Any

from playground.errors import BadInput
from playground.exchange.promptfoo.project import Project, is_file, listed
from playground.models.config import NO_CONFIG, Config
from playground.models.protocol import LONGEST_REPLY
from playground.models.providers import stored_model
from playground.models.settings import parse_settings
from playground.session.records import Settings

_MODEL = r"\w[\w./:@-]*"
_KNOWN = re.compile(
    r"(openai|anthropic|ollama):(?:(?:chat|messages|responses|completion):)?"
    rf"(?!(?:embeddings?|image|assistant|realtime|moderation|agents|video):)({_MODEL})"
)
_ADDRESS = ("apiBaseUrl", "apiHost", "baseUrl", "url")
_ADVICE = "To use it, add it under [endpoints] in your own config file, and name it as NAME:MODEL"
_SETTINGS = {
    **{name: name for name in ("temperature", "seed", "max_tokens", "effort")},
    **dict.fromkeys(("max_completion_tokens", "max_output_tokens", "num_predict"), "max_tokens"),
    "reasoning_effort": "effort",
}


@dataclass(frozen=True)
class Provider:
    name: str
    settings: dict[str, str]  # by our names, as `--set` takes them


def read_providers(project: Project, given: object, role: str) -> list[Provider]:
    """The providers that we have too. An address or a key in the config is never used."""
    providers: list[Provider] = []
    for each in listed(given):
        with project.leaving_out(f"the {role}"):
            found = listed(project.content(each)) if is_file(each) else [each]
            for provider in filter(None, (_provider(project, one, role) for one in found)):
                if provider in providers:
                    project.leave_out(
                        f"a second {role} {provider.name}, whose settings here are the same"
                    )
                else:
                    providers.append(provider)
    return providers


def _provider(project: Project, given: Any, role: str) -> Provider | None:
    if isinstance(given, dict) and "text" in given:  # a grader for each kind of assertion
        project.leave_out_keys(given, ("text",), f"the {role}")
        given = given["text"]
    if isinstance(given, dict) and "id" not in given and len(given) == 1:
        [(name, options)] = given.items()
        given = project.mapping(options, f"the {role}") | {"id": name}
    options = given if isinstance(given, dict) else {"id": given}
    name = re.sub(r"://.*", "://…", str(options.get("id")))  # an address may hold a key
    owner = f"the {role} {name}"
    settings = project.mapping(options.get("config"), f"the config of {owner}")
    if any(key in settings for key in _ADDRESS):
        project.leave_out(f"{owner}, since the config gives it an address. {_ADVICE}")
        return None
    if not (known := _KNOWN.fullmatch(name)):
        project.leave_out(f"{owner}. {_ADVICE}, if it speaks OpenAI's protocol")
        return None
    project.leave_out_keys(options, ("id", "label", "config"), owner)
    ours = f"{known[1]}:{known[2]}".replace("anthropic:claude-", "claude-")
    takes, kept = stored_model(ours, NO_CONFIG).takes, {}
    for key, value in settings.items():
        if (setting := _SETTINGS.get(key)) in takes and _is_valid(f"{setting}={value}"):
            kept[key] = str(value)
    project.leave_out_keys(settings, tuple(kept), owner)
    return Provider(ours, {_SETTINGS[key]: value for key, value in kept.items()})


def _is_valid(pair: str) -> bool:
    try:
        return not pair.endswith("=None") and bool(parse_settings([f"author.{pair}"]))
    except BadInput:
        return False


def provider_for(name: str, settings: Settings | None, config: Config) -> dict[str, Any] | None:
    """The model as a provider of promptfoo's, if it has one."""
    model = stored_model(name, config)
    endpoint = config.endpoints.get(model.provider)
    prefixes = {"anthropic": "anthropic:messages", "ollama": "ollama:chat", "openai": "openai:chat"}
    if not (endpoint or model.provider in prefixes) or not re.fullmatch(_MODEL, model.id):
        return None
    # By default promptfoo cuts a reply at 1,024 tokens, and puts the thinking before it.
    options: dict[str, Any] = {"max_tokens": LONGEST_REPLY, "showThinking": False}
    given = asdict(settings or Settings())
    options |= {k: given[k] for k in ("temperature", "seed", "max_tokens") if given[k] is not None}
    if endpoint:
        # Without a key of its own, promptfoo would send the endpoint OpenAI's.
        key = {"apiKeyEnvar": endpoint.api_key_env} if endpoint.api_key_env else {"apiKey": "none"}
        options |= {"apiBaseUrl": endpoint.base_url, **key}
    return {"id": f"{prefixes.get(model.provider, 'openai:chat')}:{model.id}", "config": options}
