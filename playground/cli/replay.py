"""`playground replay`: a recording, with no model."""

from argparse import Namespace
from functools import partial

from playground.bench import Bench
from playground.cli.app import launch
from playground.cli.main import PASS
from playground.config import load_config
from playground.replay import describe, open_recording, recordings
from playground.tui.app import PlaygroundApp
from playground.tui.replay_screen import ReplayScreen


def build(args: Namespace, *, playing: bool = True) -> PlaygroundApp:
    session = open_recording(args.opened)
    bench = Bench(session, None, load_config())
    return PlaygroundApp(bench, partial(ReplayScreen, session, playing=playing))


def command(args: Namespace) -> int:
    if args.opened:
        return launch(build(args))
    print("Recordings of real runs. To watch one: playground replay NAME\n")
    for name, path in recordings().items():
        print(f"  {name:<16}{describe(open_recording(path))}")
    return PASS
