"""How a model is asked to sample: read from the config file, or as the user types it."""

import dataclasses
import json
from collections.abc import Iterable
from typing import Any

from pydantic import Field

from playground.errors import BadInput, nearest
from playground.files.toml import Form, parse_form
from playground.session.records import Settings


class SettingsForm(Form):
    temperature: float | None = Field(default=None, ge=0, le=2)
    seed: int | None = Field(default=None, ge=0, lt=2**63)
    effort: str = Field(default="", pattern=r"^[a-z]*$")
    max_tokens: int | None = Field(default=None, gt=0, le=10**7)


def given(settings: Settings | None) -> dict[str, Any]:
    values = dataclasses.asdict(settings) if settings else {}
    return {name: value for name, value in values.items() if value not in (None, "")}


def settings_words(settings: Settings | None) -> str:
    return " ".join(f"{name}={value}" for name, value in given(settings).items())


def parse_settings(pairs: Iterable[str]) -> dict[str, dict[str, Any]]:
    """Reads each ROLE.NAME=VALUE, by role. An empty value takes a setting away."""
    found: dict[str, dict[str, Any]] = {"author": {}, "critic": {}}
    for pair in pairs:
        key, is_set, value = (part.strip().lower() for part in pair.partition("="))
        role, _, name = key.replace("-", "_").partition(".")
        if role not in found or not is_set:
            raise BadInput(f"'{pair}' should be ROLE.NAME=VALUE, as in critic.temperature=0.")
        if name not in SettingsForm.model_fields:
            raise BadInput(f"'{name}' is no setting. {nearest(name, SettingsForm.model_fields)}")
        typed = f"{name} = {json.dumps(value)}" if value else ""
        try:
            found[role][name] = getattr(parse_form(SettingsForm, typed, ""), name)
        except BadInput as error:
            raise BadInput(f"In '{pair}': {str(error).partition(': ')[2]}") from None
    return found
