"""The user's config file, which alone decides where a key is sent."""

import os
from pathlib import Path
from urllib.parse import urlsplit

import platformdirs
from pydantic import Field, field_validator

from playground import limits
from playground.files.reading import read_text
from playground.files.toml import Form, parse_form
from playground.models.settings import SettingsForm

# No endpoint may take these names. A provider added later gives way to an endpoint of its name.
RESERVED = ("anthropic", "openai", "ollama", "local")


class Endpoint(Form):
    base_url: str
    api_key_env: str = ""
    prefill: bool = False
    images: bool = False
    tools: bool = False
    reuse: bool = False  # a later run may use its drafts again

    @field_validator("base_url")
    @classmethod
    def _is_an_address(cls, url: str) -> str:
        parts = urlsplit(url)
        if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
            raise ValueError("it should be an address such as http://localhost:8000/v1")
        return url

    @field_validator("api_key_env")
    @classmethod
    def _is_not_the_key(cls, name: str) -> str:
        if name and not name.isidentifier():
            raise ValueError("it should name the environment variable that holds the key")
        return name


class Price(Form):
    input: float = Field(ge=0)
    output: float = Field(ge=0)
    cache_read: float | None = Field(default=None, ge=0)


class Config(Form):
    author: str = ""
    critic: str = ""
    timeout: float = Field(default=120, gt=0)
    endpoints: dict[str, Endpoint] = Field(default_factory=dict)
    settings: dict[str, SettingsForm] = Field(default_factory=dict)
    prices: dict[str, Price] = Field(default_factory=dict)

    @field_validator("endpoints")
    @classmethod
    def _has_its_own_name(cls, endpoints: dict[str, Endpoint]) -> dict[str, Endpoint]:
        if taken := [name for name in endpoints if name.lower() in RESERVED or ":" in name]:
            raise ValueError(f"'{taken[0]}' cannot name an endpoint: choose another name")
        return endpoints


NO_CONFIG = Config.model_construct()


def config_path() -> Path:
    named = os.environ.get("PLAYGROUND_CONFIG")
    return Path(named or platformdirs.user_config_path("critique-playground") / "config.toml")


def load_config() -> Config:
    path = config_path()
    if not path.exists():
        return NO_CONFIG
    return parse_form(Config, read_text(path, limits.RUBRIC), str(path))
