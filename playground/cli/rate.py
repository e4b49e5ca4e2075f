"""`playground rate`: a page on which other people rate."""

import asyncio
import shlex
import sys
from argparse import Namespace

from rich.console import Console

from playground.cli.finding import with_own_session
from playground.cli.headless import interrupted, say, working
from playground.cli.statuses import NO_VERDICT, PASS
from playground.sets.adding import add_sources, defaults_of, read_sources
from playground.text import count
from playground.views.marks import QUIET, WARN
from playground.views.room import qr_code
from playground.web.room import Room
from playground.web.server import LOOPBACK, UNENCRYPTED, is_private, serving


def command(args: Namespace) -> int:
    with_own_session(args, *args.files)
    return asyncio.run(_rate(args))


async def _rate(args: Namespace) -> int:
    sources, host = read_sources(args.files, args.column), args.host or LOOPBACK
    async with working(args, fallback=defaults_of(sources)[0]) as engine:
        how = args.ask or ("grade" if engine.session.rubric.scale else "pass")
        room = Room(engine, add_sources(engine, sources), how)
        room.sharing.spread &= not args.everyone
        async with serving(room, host, args.port, args.new_address) as address:
            await interrupted(_announce(room, address, host))
        say(f"{room.tally}. Next: playground calibrate {shlex.quote(str(args.session))}")
    return NO_VERDICT if engine.file and engine.file.error else PASS


async def _announce(room: Room, address: str, host: str) -> None:
    """Gives the address, and then the count as it changes."""
    print(address, flush=True)
    if is_private(host):
        say("Only this computer can open it. For phones, add --host 0.0.0.0.", QUIET)
    else:
        say(UNENCRYPTED, WARN)
        if sys.stderr.isatty():
            Console(stderr=True).print(qr_code(address))
    say(f"{count(len(room.rows), 'answer')} to rate. ctrl+c ends it.", QUIET)
    if room.sharing.spread:
        say("They are shared out among the raters. For all to rate all, add --everyone.", QUIET)
    say("To reveal the votes on a big screen, use “Let a room rate” in the app instead.", QUIET)
    shown = room.tally
    while True:
        await asyncio.sleep(2)
        trouble = room.opened.file.error if room.opened.file else ""
        if (now := f"{room.tally}. {trouble}".rstrip(". ")) != shown:
            say(shown := now, WARN if trouble else "")
