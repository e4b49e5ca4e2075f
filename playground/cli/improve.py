"""`playground improve`: a system prompt that passes more of the cases."""

import asyncio
from argparse import Namespace

from playground.cli.finding import with_own_session
from playground.cli.headless import check_output, working
from playground.cli.opening import case_defaults
from playground.cli.tuning import finish, search_shown
from playground.logs.reading import read_test_set
from playground.test_sets.running import add_cases, own_rubrics_only
from playground.tuning.improvement import Improvement
from playground.tuning.search import Search


def command(args: Namespace) -> int:
    with_own_session(args, args.cases)
    check_output(args, args.cases)
    return asyncio.run(_improve(args))


async def _improve(args: Namespace) -> int:
    table = read_test_set(args.cases, args.column)
    async with working(args, fallback=own_rubrics_only(table)) as engine:
        collection = add_cases(engine.session, table, **case_defaults(args))
        subject = Improvement(engine, collection, args.seed)
        stopped = await search_shown(search := Search(subject, args.calls), args)
    return finish(args, search, stopped)
