"""Figures and their intervals, in words."""

from playground.statistics import Figure
from playground.text import count


def figure_words(name: str, figure: Figure) -> tuple[str, str]:
    """The value, and its interval."""
    shape = "+.2f" if "gap" in name else ".2f" if name.endswith(("kappa", "spearman")) else ".0%"

    def shown(value: float) -> str:  # a share short of all or of none never reads as either
        rounded = format(value, shape)
        return format(value, ".2%") if rounded in ("0%", "100%") and value % 1 > 1e-9 else rounded

    if figure.value is None:
        return "undefined", ""
    return shown(figure.value), " to ".join(format(end, shape) for end in figure.interval or ())


def points(gain: Figure) -> str:
    """A difference between two shares."""
    ends = " to ".join(f"{end * 100:+.0f}" for end in gain.interval or ())
    return f"{(gain.value or 0) * 100:+.0f} points" + (f" (95% interval {ends})" if ends else "")


def copies_words(copies: int, noun: str) -> str:
    said = f"{count(copies, noun)} {'are copies' if copies > 1 else 'is a copy'} of others."
    return f"{said} Copies count as one in intervals and tests."
