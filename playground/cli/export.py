"""`playground export`: a session as Markdown, HTML or a promptfoo config."""

from argparse import Namespace

from playground.cli.headless import check_output, deliver, say
from playground.cli.statuses import PASS
from playground.exchange.export import export
from playground.models.config import load_config
from playground.teaching.replay import open_recording


def command(args: Namespace) -> int:
    check_output(args, args.opened)
    text, left_out = export(open_recording(args.opened), args.to, load_config())
    deliver(args, text)
    for what in left_out:
        say(f"Not carried over: {what}")
    return PASS
