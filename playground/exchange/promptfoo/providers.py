"""promptfoo's providers as our models' names, and back."""

import re
from dataclasses import asdict
from typing import Any

from playground.exchange.promptfoo.project import Project, is_file, listed
from playground.models.config import Config
from playground.models.protocol import LONGEST_REPLY
from playground.models.providers import stored_model
from playground.session.records import Settings

_MODEL = r"\w[\w./:@-]*"
_KNOWN = re.compile(
    r"(openai|anthropic|ollama):(?:(?:chat|messages|responses|completion):)?"
    rf"(?!(?:embeddings?|image|assistant|realtime|moderation|agents|video):)({_MODEL})"
)
_ADDRESS = ("apiBaseUrl", "apiHost", "baseUrl", "url")
_ADVICE = "To use it, add it under [endpoints] in your own config file, and name it as NAME:MODEL"


def model_names(project: Project, given: object, role: str) -> list[str]:
    """The providers that we have too. An address or a key in the config is never used."""
    names = []
    for each in listed(given):
        with project.leaving_out(f"the {role}"):
            found = listed(project.content(each)) if is_file(each) else [each]
            names += [_model_name(project, provider, role) for provider in found]
    return list(dict.fromkeys(filter(None, names)))


def _model_name(project: Project, given: Any, role: str) -> str:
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
        return ""
    if not (known := _KNOWN.fullmatch(name)):
        project.leave_out(f"{owner}. {_ADVICE}, if it speaks OpenAI's protocol")
        return ""
    project.leave_out_keys(options, ("id", "label", "config"), owner)
    project.leave_out_keys(settings, (), owner)
    return f"{known[1]}:{known[2]}".replace("anthropic:claude-", "claude-")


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
