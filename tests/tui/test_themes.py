import pytest
from rich.color import ColorSystem
from textual.color import Color

from playground.tui.themes import THEMES


def lightness(colour):
    """WCAG's relative luminance, plus its allowance for flare."""
    linear = (
        v / 12.92 if v <= 0.04045 else ((v + 0.055) / 1.055) ** 2.4 for v in colour.normalized
    )
    return 0.05 + sum(w * v for w, v in zip((0.2126, 0.7152, 0.0722), linear, strict=True))


@pytest.mark.parametrize("system", [ColorSystem.TRUECOLOR, ColorSystem.EIGHT_BIT])
@pytest.mark.parametrize("theme", THEMES.values(), ids=THEMES)
def test_a_selected_finding_stands_out_and_stays_legible(theme, system):
    def shown(colour):
        return Color(*colour.rich_color.downgrade(system).get_truecolor())

    ground = Color.parse(theme.background)
    tint, percent = theme.variables["block-cursor-background"].removesuffix("%").split()
    selected = shown(ground.blend(Color.parse(tint), int(percent) / 100))
    assert selected != shown(ground)
    assert selected.r <= selected.b  # red would read as a fail
    for ink in (theme.variables["text-muted"], theme.error, theme.success, theme.secondary):
        dark, light = sorted(map(lightness, (selected, shown(Color.parse(ink)))))
        assert light / dark >= 3
