"""What is known about a model without calling it. A provider is a subclass of `Model`."""

import functools
import math
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

from playground.errors import BadInput
from playground.models.config import Config
from playground.models.images import image_data, is_address
from playground.models.protocol import Client, ModelError, Request, Usage
from playground.session.records import Settings

OnStatus = Callable[[str], None]
FIRST_TIER = 30_000  # tokens: some models have a higher price for longer prompts


@dataclass(frozen=True)
class DecisionLimits:
    """The most that one call to a decision model may hold."""

    questions: int
    choices: int
    size: float = math.inf  # bytes
    size_with_images: float = math.inf


@dataclass(frozen=True)
class Model:
    provider: str
    id: str  # the name that the provider knows it by
    config: Config

    KEY_VARIABLES: ClassVar[tuple[str, ...]] = ()
    SUGGESTED: ClassVar[tuple[str, ...]] = ()  # offered before the provider has been asked

    USUAL: ClassVar[tuple[str, ...]] = ()  # the author and the critic for someone who has a key

    @classmethod
    def has_key(cls) -> bool:
        return any(map(os.environ.get, cls.KEY_VARIABLES))

    # What it can do. The rest of the program goes by these, and never by its name.
    bounds_lists: ClassVar[bool] = False  # its schemas may hold minItems and maxItems
    on_this_machine: ClassVar[bool] = False
    lets_assistant_open: ClassVar[bool] = False  # a conversation may start with the assistant
    trims_prefill: ClassVar[bool] = False  # it refuses a prefill that ends in white space
    fetches_images: ClassVar[bool] = False  # its vendor fetches an image's address; we never do

    takes_batches: ClassVar[bool] = False  # its client has `batch_service`
    queues: ClassVar[bool] = False  # its server lets calls wait in silence for their turn
    is_app: ClassVar[bool] = False  # the user's own code, which runs only if they have named it

    @property
    def reuses_drafts(self) -> bool:
        """False if what answers under its name may have changed since the last run."""
        return True

    @property
    def keeps_cap(self) -> bool:
        """Whether a reply's limit is known to hold for its thinking too."""
        return False

    def thinks_with(self, settings: Settings | None) -> bool:
        """Whether it may think before it answers, with no sign that it has begun."""
        return False

    @property
    def takes(self) -> tuple[str, ...]:
        """The settings that it can be sent."""
        return "temperature", "seed", "effort", "max_tokens"

    @property
    def configured(self) -> dict[str, Any]:
        """The settings that the config file gives it."""
        listed = {name.lower(): form for name, form in self.config.settings.items()}
        spellings = (self.name, f"{self.provider}:{self.id}", self.provider)
        form = next((listed[name.lower()] for name in spellings if name.lower() in listed), None)
        return form.model_dump(exclude_unset=True) if form else {}

    def cut_prompt(self, request: Request, usage: Usage) -> str:
        """Says so if the count of tokens shows that the server did not read all of the prompt."""
        return ""

    @property
    def is_small(self) -> bool:
        """A small model gives the odds of its first token, and no reason that can be trusted."""
        return False

    @property
    def size_is_unknown(self) -> bool:
        return False

    async def fetch(self, status: OnStatus) -> None:
        """Makes its download now, and not at its first call."""

    @property
    def writes(self) -> bool:
        """False for a model that gives only odds: a decision model, or the local checker."""
        return self.decides is None

    @property
    def decides(self) -> DecisionLimits | None:
        """Set for a decision model, which answers closed questions with probabilities."""
        return None

    @property
    def needs_look_up(self) -> bool:
        """Whether its server has yet to say what it can do."""
        return False

    def look_up(self) -> None:
        """Asks its server what it can do, if that is needed. It blocks, and never fails."""

    def require_authoring(self) -> None:
        if not self.writes:
            raise BadInput(f"{self.name} only judges, and cannot be the author.")

    @property
    def members(self) -> list[str]:
        """For a jury, the critics that vote."""
        return []

    @property
    def revision(self) -> str:
        """Of its weights, for a critic that gives features and so can learn from ratings."""
        return ""

    @property
    def caveat(self) -> str:
        """Shown beside its verdicts."""
        return ""

    @property
    def takes_prefill(self) -> bool:
        return False

    @property
    def takes_tool_history(self) -> bool:
        """Whether earlier tool calls can be sent as calls. Otherwise they go as text."""
        return False

    @property
    def takes_images(self) -> bool:
        return False

    def cannot_see(self, images: Sequence[str]) -> str:
        """Why it cannot be shown these images, if there is a reason."""
        if images and not self.takes_images:
            return (
                f"{self.name} is not known to take images, and this case has one: choose a model "
                "that does, or an endpoint with images = true."
            )
        if all(image_data(x) or (self.fetches_images and is_address(x)) for x in images):
            return ""
        return (
            f"{self.name} cannot be sent an image of this case: give it as a data: URL of a PNG, "
            "JPEG, GIF or WebP."
        )

    @property
    def name(self) -> str:
        """Its one spelling."""
        return f"{self.provider}:{self.id}"

    def in_role(self, role: str) -> "Model":
        """What a user means by its name, as `author` or as `critic`."""
        return self

    @property
    def address(self) -> str:
        """Where it is served. What another server said under its name is not reused."""
        return ""

    @property
    def download(self) -> str:
        """What must be downloaded before its first use, if anything."""
        return ""

    def exact_download(self) -> str:
        """The same, with the size that its source gives now. It blocks while that is asked."""
        return self.download

    @property
    def needs_consent(self) -> bool:
        """Whether using it would download or load a file that the user may not know."""
        return False

    @property
    def note(self) -> str:
        """A few words beside its name in a list."""
        return ""

    def warning(self, request: Request) -> str:
        return ""

    def list_price(self, usage: Usage) -> float | None:
        return None

    def cost(self, usage: Usage) -> float | None:
        """In dollars. None means unknown, which is never shown as free."""
        if usage.cost is not None:
            return usage.cost
        prices = {name.lower(): price for name, price in self.config.prices.items()}
        if own := prices.get(self.name.lower()) or prices.get(f"{self.provider}:{self.id}".lower()):
            # Writing a cache costs a quarter more.
            fresh = max(0, usage.input - usage.cache_read) + 0.25 * usage.cache_write
            cached = usage.cache_read * (own.input if own.cache_read is None else own.cache_read)
            return (fresh * own.input + cached + (usage.output or 0) * own.output) / 1e6
        return self.list_price(usage)

    def connect(self, status: OnStatus) -> Client:
        """Imports the SDK, which is slow, so this is called off the event loop."""
        raise NotImplementedError

    def require_writing(self) -> None:
        if not self.writes:
            raise BadInput(f"{self.name} cannot follow a judge prompt: choose a larger critic.")

    def missing_key(self, variable: str) -> ModelError:
        return ModelError(
            f"{self.name} needs a key: set {variable}, or choose another model.", fatal=True
        )


def published_price(model: Model, usage: Usage, address: str = "") -> float | None:
    """The price of whoever serves at `address`, or else of the model's provider."""
    if address.startswith("http://"):  # no vendor serves there
        return None
    if usage.input > FIRST_TIER:
        return _looked_up(address or model.provider, model.id, usage)
    if not (rates := _rates(address or model.provider, model.id)):
        return None
    uncached = usage.input - usage.cache_read - usage.cache_write
    counts = max(0, uncached), usage.output or 0, usage.cache_read, usage.cache_write
    return round(sum(n * rate for n, rate in zip(counts, rates, strict=True)), 12)


@functools.cache
def _rates(provider: str, id: str) -> list[float]:
    """Dollars for a token in, out, read from the cache and written to it. A look-up is slow."""
    units = Usage(1, 0), Usage(0, 1), Usage(1, 0, cache_read=1), Usage(1, 0, cache_write=1)
    return [rate for unit in units if (rate := _looked_up(provider, id, unit)) is not None]


def _looked_up(provider: str, id: str, usage: Usage) -> float | None:
    import genai_prices

    try:
        counted = genai_prices.Usage(
            input_tokens=usage.input,
            output_tokens=usage.output or 0,
            cache_read_tokens=usage.cache_read,
            cache_write_tokens=usage.cache_write,
        )
        if "://" in provider:
            return float(
                genai_prices.calc_price(counted, id, provider_api_url=provider).total_price
            )
        return float(genai_prices.calc_price(counted, id, provider_id=provider).total_price)
    except (LookupError, ValueError):
        return None
