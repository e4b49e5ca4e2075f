"""`playground replay`: a recording, with no model."""

from argparse import Namespace
from functools import partial

from playground.cli.app import home, launch, panes
from playground.cli.statuses import PASS
from playground.engine.engine import Engine
from playground.models.config import load_config
from playground.teaching.replay import describe, open_recording, recordings
from playground.tui.app import PlaygroundApp
from playground.tui.replay.screen import ReplayScreen


def build(args: Namespace, *, playing: bool = True) -> PlaygroundApp:
    session = open_recording(args.opened)
    engine = Engine(session, None, load_config())
    return PlaygroundApp(engine, partial(ReplayScreen, session, playing=playing), home, panes)


def command(args: Namespace) -> int:
    if args.opened:
        return launch(partial(build, args))
    print("Recordings of real runs. To watch one: playground replay NAME\n")
    for name, path in recordings().items():
        print(f"  {name:<16}{describe(open_recording(path))}")
    return PASS
