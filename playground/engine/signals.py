"""Lets a program finish saving when it is told to stop, or loses its terminal."""

import asyncio
import contextlib
import signal
from collections.abc import Callable


def on_signals(stop: Callable[[int], object]) -> None:
    """Calls `stop` with the signal's number, in place of ending the process."""
    loop = asyncio.get_running_loop()
    for name in ("SIGINT", "SIGTERM", "SIGHUP"):
        # Windows has no SIGHUP and no such handlers, and only the main thread may set one.
        with contextlib.suppress(AttributeError, NotImplementedError, RuntimeError):
            if signal.getsignal(number := getattr(signal, name)) != signal.SIG_IGN:  # as by nohup
                loop.add_signal_handler(number, stop, number)
