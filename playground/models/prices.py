"""What a call costs in dollars. None means unknown, which is never shown as free."""

from playground.config import Config, Price
from playground.models import names
from playground.models.protocol import Usage

# Newer than the price library. Cache reads are taken at a tenth, the dearest known rate.
_NEWER = {"claude-opus-5-6": (4, 20), "claude-sonnet-5-6": (2, 10)}


def cost(name: str, usage: Usage, config: Config) -> float | None:
    provider, model = names.split(name)
    output = usage.output or 0
    own: Price | None = config.prices.get(name) or config.prices.get(f"{provider}:{model}")
    if own:
        return (usage.input * own.input + output * own.output) / 1e6
    if usage.cost is not None:
        return usage.cost
    if provider == "local" or (provider == "ollama" and not model.endswith("cloud")):
        return 0
    if name in _NEWER:
        weighted = usage.input - 0.9 * usage.cache_read + 0.25 * usage.cache_write
        return (weighted * _NEWER[name][0] + output * _NEWER[name][1]) / 1e6
    if provider not in ("anthropic", "openai"):
        return None
    import genai_prices

    try:
        counted = genai_prices.Usage(
            input_tokens=usage.input,
            output_tokens=output,
            cache_read_tokens=usage.cache_read,
            cache_write_tokens=usage.cache_write,
        )
        return float(genai_prices.calc_price(counted, model, provider_id=provider).total_price)
    except (LookupError, ValueError):
        return None
