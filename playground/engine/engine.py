"""An open session with all that it needs to call models."""

import asyncio

from playground.engine.budget import Budget, require_price
from playground.engine.events import Status
from playground.engine.open_session import OpenSession
from playground.engine.pacing import Pace
from playground.engine.provider_batches import ProviderBatches
from playground.errors import BadInput
from playground.models.config import Config
from playground.models.model import Model
from playground.models.pool import Pool
from playground.models.settings import given
from playground.session.file import SessionFile
from playground.session.records import Call, Settings
from playground.session.session import Session

JOBS = 8


class Engine(OpenSession):
    def __init__(self, session: Session, file: SessionFile | None, config: Config) -> None:
        super().__init__(session, file, config)
        self.pool = Pool(config)
        self.pool.status = lambda text: self.emit(Status(text))
        self.budget: Budget | None = None
        self.job = ""  # what its calls are marked with
        self.calls_left: int | None = None  # where their number is limited
        self.jobs = JOBS
        self.learning = False  # then an opinion is asked again if its features are gone
        self.features: dict[int, bytes] = {}  # by call, until the one who asked takes them
        self.seats = asyncio.Semaphore(JOBS)  # for direct calls, while others go into batches
        self.batches = ProviderBatches(self, self.pool)
        self.heard: dict[str, float] = {}  # by provider: when it last sent anything
        self.paces: dict[str, Pace] | None = None  # by model, while a batch runs
        self.halt: Call | None = None  # the call after which the last batch could not go on

    @property
    def cut_short(self) -> str:
        """Why calls of the last batch were not made."""
        return self.halt.error if self.halt else ""

    def model(self, name: str) -> Model:
        return self.pool.model(name)

    def settings(self, role: str, name: str, wanted: Settings | None = None) -> Settings:
        """What a model is sent: its role's settings, less those that it cannot take."""
        setup, model = self.session.setup, self.model(name)
        chosen, own = getattr(setup, role), getattr(setup, f"{role}_settings")
        if wanted or name == chosen:
            values = given(wanted or own)
        else:  # a member of a jury, or a second opinion
            values = model.configured | (given(own) if name in self.model(chosen).members else {})
        for setting in values.keys() - model.takes if values else ():
            self.notice(f"{name} takes no {setting}, so none is sent.")
            del values[setting]
        return Settings(**values)

    def use_batches(self, *models: str) -> None:
        called = [m for name in models for m in self.model(name).members or [name]]
        direct = [name for name in called if not self.model(name).takes_batches]
        if len(direct) == len(called):
            raise BadInput("--batch needs a model of Anthropic's or OpenAI's.")
        if not self.file:
            raise BadInput("--batch needs a saved session, so that no batch is lost.")
        for name in direct:
            self.notice(f"{name} has no batch service, so it is called directly.")
        self.batches.wanted = True

    def set_budget(self, dollars: float | None, *models: str) -> None:
        if dollars is not None:
            for name in models:
                require_price(self.model(name))
            self.budget = Budget(dollars)

    async def close(self) -> None:
        try:
            self.keep_learned()
            await self.batches.close()
            await self.flush()
            if self.file:
                self.file.release()
        finally:
            self.session.features.close()
            await self.pool.close()
