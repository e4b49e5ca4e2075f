"""Opens each model once, off the event loop, and closes them all."""

import asyncio
import os
from collections.abc import Callable

from playground.config import Config
from playground.errors import BadInput
from playground.models import names
from playground.models.faults import Server
from playground.models.local.weights import SMOLLM2
from playground.models.protocol import Model, ModelError

KNOWN_CLAUDES = ("claude-opus-5-6", names.STRONG, names.CHEAP, "claude-haiku-4-5")


class Pool:
    def __init__(self, config: Config) -> None:
        self.config = config
        self.status: Callable[[str], None] = lambda text: None
        self._models: dict[str, Model] = {}
        self._opening = asyncio.Lock()

    async def get(self, name: str) -> Model:
        if name not in self._models:
            async with self._opening:
                if name not in self._models:
                    self._models[name] = await asyncio.to_thread(self._open, name)
        return self._models[name]

    def _open(self, name: str) -> Model:
        try:
            provider, model = names.split(names.canonical(name, self.config))
        except BadInput as error:  # a session names an endpoint that this user lacks
            raise ModelError(str(error), fatal=True) from None
        if provider == "local":
            from playground.models.local.model import Local

            return Local(name, lambda text: self.status(text))
        if provider == "anthropic":
            if not names.has_anthropic_credentials():
                raise _no_key(name, "ANTHROPIC_API_KEY")
            from playground.models.claude import Claude

            return Claude(model, self.config.timeout)
        server = self._server(provider, name)
        from playground.models.compatible import Compatible

        try:
            return Compatible(
                model, server, self.config.timeout, "openai" if provider == "openai" else "other"
            )
        except Exception:
            raise ModelError(
                f"The address for {name} is not valid: correct it.", fatal=True
            ) from None

    def _server(self, provider: str, name: str) -> Server:
        if provider == "ollama":
            host = os.environ.get("OLLAMA_HOST", "").rstrip("/").removesuffix("/v1") or "localhost"
            if "://" not in host:
                host = f"http://{host}" if ":" in host else f"http://{host}:11434"
            key = os.environ.get("OLLAMA_API_KEY", "").strip()
            return Server(name, f"{host}/v1", "OLLAMA_API_KEY", key)
        if provider == "openai":
            url, variable = os.environ.get("OPENAI_BASE_URL") or names.OPENAI, "OPENAI_API_KEY"
            needed = url == names.OPENAI
        else:
            endpoint = self.config.endpoints[provider]
            url, variable = endpoint.base_url, endpoint.api_key_env
            needed = bool(variable)
        key = os.environ.get(variable, "").strip() if variable else ""
        if needed and not key:
            raise _no_key(name, variable)
        return Server(name, url, variable or "the variable that api_key_env names", key)

    def secrets(self) -> list[str]:
        """Every key that could be sent, to be kept out of whatever a server sends back."""
        variables = [
            "ANTHROPIC_API_KEY",
            "ANTHROPIC_AUTH_TOKEN",
            "OPENAI_API_KEY",
            "OLLAMA_API_KEY",
        ]
        variables += [e.api_key_env for e in self.config.endpoints.values() if e.api_key_env]
        # A draft may well mention a placeholder: a short one such as "lm-studio", or llama.cpp's.
        keys = (os.environ.get(name, "").strip() for name in variables)
        return [key for key in keys if len(key) > 11 and key != "sk-no-key-required"]

    def known(self) -> list[str]:
        """Models to offer before any provider has been asked."""
        local = [names.canonical(f"local:{repo}", self.config) for repo in SMOLLM2]
        return [*local, *KNOWN_CLAUDES]

    def providers(self) -> list[str]:
        return ["anthropic", "openai", "ollama", *self.config.endpoints]

    async def offered(self, provider: str) -> list[str]:
        """What a provider lists: nothing, if it has no key or cannot be reached."""
        try:
            listed = await (await self.get(f"{provider}:any")).names()
        except ModelError:
            return []
        return [names.canonical(f"{provider}:{name}", self.config) for name in listed if name]

    async def close(self) -> None:
        while self._models:
            await self._models.popitem()[1].close()


def _no_key(name: str, variable: str) -> ModelError:
    return ModelError(f"{name} needs a key: set {variable}, or choose another model.", fatal=True)
