"""A jury: several critics under one name. It is never called itself."""

from dataclasses import dataclass, replace

from playground.models.model import Model
from playground.models.protocol import Usage


@dataclass(frozen=True)
class Jury(Model):
    jurors: tuple[Model, ...]

    @property
    def members(self) -> list[str]:
        return [model.name for model in self.jurors]

    @property
    def name(self) -> str:
        return f"jury:{','.join(self.members)}"

    def in_role(self, role: str) -> Model:
        return replace(self, jurors=tuple(model.in_role(role) for model in self.jurors))

    @property
    def writes(self) -> bool:
        return False

    def require_writing(self) -> None:
        for model in self.jurors:
            model.require_writing()

    @property
    def download(self) -> str:
        return " ".join(filter(None, (model.download for model in self.jurors)))

    @property
    def needs_consent(self) -> bool:
        return any(model.needs_consent for model in self.jurors)

    def cost(self, usage: Usage) -> float | None:
        costs = [model.cost(usage) for model in self.jurors]
        return None if None in costs else sum(filter(None, costs))
