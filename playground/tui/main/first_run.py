"""Before the first download: offers whatever models the user already has."""

import asyncio
import contextlib

from playground.engine.budget import require_price
from playground.engine.engine import Engine
from playground.models import names
from playground.models.protocol import Usage
from playground.models.providers import PROVIDERS
from playground.teaching.replay import FIRST, open_recording
from playground.tui.app import Declined
from playground.tui.page import Page
from playground.tui.replay.screen import ReplayScreen
from playground.tui.widgets.dialogs import Ask

PATIENCE = 5  # seconds, for a provider's list of models


async def _usable(engine: Engine, provider: str) -> tuple[str, ...]:
    """An author and a critic of this provider's, if it has a key or needs none and answers."""
    kind, listed = PROVIDERS.get(provider), []
    if kind and kind.USUAL and not kind.has_key():
        return ()
    with contextlib.suppress(TimeoutError):
        async with asyncio.timeout(PATIENCE):
            listed = [name for name in await engine.pool.offered(provider) if "embed" not in name]
    if kind and kind.USUAL and (not listed or set(kind.USUAL) <= set(listed)):
        return kind.USUAL
    return (listed[0], listed[0]) if listed else ()


async def offer_models(page: Page) -> None:
    """Raises Declined unless the run is to go on."""
    app, engine, setup = page.playground, page.engine, page.session.setup
    roles = [role for role in ("author", "critic") if app.awaits_download(getattr(setup, role))]
    providers = [*(name for name in PROVIDERS if name != "local"), *engine.config.endpoints]
    wanted = [getattr(setup, role) for role in roles]
    app.show_status("Looking for models that you already have.")
    try:
        terms, *found = await asyncio.gather(
            app.download_terms(wanted), *(_usable(engine, name) for name in providers)
        )
    finally:
        app.show_status("")
    offers = [
        {role: name for role, name in zip(("author", "critic"), pair, strict=True) if role in roles}
        for pair in found
        if pair
    ]
    choices = [f"Use {_priced(engine, *dict.fromkeys(offer.values()))}" for offer in offers]
    choices += ["Download, and run on this machine for free", "Watch a recording, with no model"]
    chosen = await app.push_screen_wait(
        Ask(f"Choose the {' and the '.join(roles)}", str(terms), *choices)
    )
    if chosen is None or chosen > len(offers):
        if chosen:
            app.push_screen(ReplayScreen(open_recording(FIRST)))
        raise Declined
    if chosen == len(offers):
        return app.agreed.update(wanted)
    for name in offers[chosen].values() if engine.budget else ():
        require_price(engine.model(name))
    engine.configure(**offers[chosen])


def _priced(engine: Engine, *models: str) -> str:
    free = all(engine.model(name).cost(Usage(1, 1)) == 0 for name in models)
    return f"{' and '.join(map(names.short, models))} ({'free' if free else 'on your account'})"
