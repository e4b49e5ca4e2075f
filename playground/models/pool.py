"""Connects to each model once, off the event loop, and closes them all."""

import asyncio
import functools
import os
from functools import partial

from playground.errors import BadInput
from playground.models.apps.model import App, AppFunction, Function
from playground.models.config import Config
from playground.models.model import OnStatus
from playground.models.protocol import Client, ModelError, Usage
from playground.models.providers import PROVIDERS, canonical, stored_model


class Pool:
    def __init__(self, config: Config) -> None:
        self.config = config
        self.status: OnStatus = lambda text: None
        self.model = functools.cache(partial(stored_model, config=config))
        self._clients: dict[str, Client] = {}
        self._opening = asyncio.Lock()
        self._allowed = {self.model(config.author).name}

    def allow(self, author: str | AppFunction) -> None:
        """Lets an app run. Only for what the user has named, and never for a name from a file."""
        if callable(author):
            from playground.models.apps.function import InThisProcess

            self._allowed.add(name := Function.name_of(author))
            self._clients[name] = InThisProcess(author, self.config.timeout)
        elif isinstance(app := self.model(author), App):
            app.arguments()
            self._allowed.add(app.name)

    def refusal(self, name: str) -> str:
        """Why this app may not run, if it may not."""
        if not isinstance(app := self.model(name), App):
            return ""
        if app.name not in self._allowed:
            return (
                f"The session names {name}, which runs code. To run it, name it yourself: with "
                "--author, or by typing it where the app swaps the author."
            )
        try:
            if name not in self._clients:
                app.arguments()
        except BadInput as error:
            return str(error)
        return ""

    async def get(self, name: str) -> Client:
        if name not in self._clients:
            if refusal := self.refusal(name):
                raise ModelError(refusal, fatal=True)
            async with self._opening:
                if name not in self._clients:
                    connect = self.model(name).connect
                    self._clients[name] = await asyncio.to_thread(connect, lambda s: self.status(s))
                    # The price list is slow to load, so it loads while the first reply is awaited.
                    asyncio.get_running_loop().call_later(0.1, self.model(name).cost, Usage(0, 0))
        return self._clients[name]

    async def fetch(self, name: str) -> None:
        async with self._opening:
            if self.model(name).download:
                await self.model(name).fetch(lambda text: self.status(text))

    async def look_up(self, name: str) -> None:
        """Finds out what the model, or each member of a jury, can do."""
        for model in map(self.model, self.model(name).members or [name]):
            if model.needs_look_up:
                async with self._opening:
                    await asyncio.to_thread(model.look_up)

    def secrets(self) -> list[str]:
        """Every key that could be sent, to be kept out of whatever a server sends back."""
        variables = [name for provider in PROVIDERS.values() for name in provider.KEY_VARIABLES]
        variables += [e.api_key_env for e in self.config.endpoints.values() if e.api_key_env]
        # A draft may well mention a placeholder: a short one such as "lm-studio", or llama.cpp's.
        keys = (os.environ.get(name, "").strip() for name in variables)
        return [key for key in keys if len(key) > 11 and key != "sk-no-key-required"]

    async def offered(self, provider: str) -> list[str]:
        """What a provider lists: nothing, if it has no key or cannot be reached."""
        try:
            listed = await (await self.get(f"{provider}:any")).names()
        except (ModelError, BadInput):  # the local provider takes no such name, and lists none
            return []
        return [canonical(f"{provider}:{name}", self.config) for name in listed if name]

    async def close(self) -> None:
        while self._clients:
            await self._clients.popitem()[1].close()
