"""`playground align`: a rubric that agrees better with people's ratings."""

import asyncio
from argparse import Namespace

from playground.calibration.running import calibration_from
from playground.cli.finding import with_own_session
from playground.cli.headless import check_output, working
from playground.cli.tuning import finish, search_shown
from playground.sets.adding import defaults_of, read_sources
from playground.tuning.alignment import alignment_of
from playground.tuning.search import Search


def command(args: Namespace) -> int:
    with_own_session(args, *args.files)
    check_output(args, *args.files)
    return asyncio.run(_align(args))


async def _align(args: Namespace) -> int:
    sources = read_sources(args.files, args.column)
    async with working(args, fallback=defaults_of(sources)[0]) as engine:
        test = calibration_from(engine, sources, args.critic, None)
        search = Search(alignment_of(engine, test, args.seed, args.author), args.calls)
        stopped = await search_shown(search, args)
    return finish(args, search, stopped)
