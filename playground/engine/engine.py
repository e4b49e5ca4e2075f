"""An open session with all that it needs to call models."""

from playground.engine.budget import Budget, require_price
from playground.engine.events import Status
from playground.engine.open_session import OpenSession
from playground.engine.pacing import Pace
from playground.models.config import Config
from playground.models.model import Model
from playground.models.pool import Pool
from playground.session.file import SessionFile
from playground.session.session import Session

JOBS = 8


class Engine(OpenSession):
    def __init__(self, session: Session, file: SessionFile | None, config: Config) -> None:
        super().__init__(session, file, config)
        self.pool = Pool(config)
        self.pool.status = lambda text: self.emit(Status(text))
        self.budget: Budget | None = None
        self.calls_left: int | None = None  # where their number is limited
        self.jobs = JOBS
        self.watched = True  # someone sees a verdict as it streams, so it is parsed as it comes
        self.paces: dict[str, Pace] | None = None  # by model, while a batch runs
        self.cut_short = ""  # why calls of the last batch were not made

    def model(self, name: str) -> Model:
        return self.pool.model(name)

    def set_budget(self, dollars: float | None, *models: str) -> None:
        if dollars is not None:
            for name in models:
                require_price(self.model(name))
            self.budget = Budget(dollars)

    async def close(self) -> None:
        try:
            await self.flush()
            if self.file:
                self.file.release()
        finally:
            await self.pool.close()
