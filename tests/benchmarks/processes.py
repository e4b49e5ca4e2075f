"""Runs whole programs to time them: to their end, or in a terminal of their own."""

import fcntl
import os
import pty
import select
import struct
import subprocess
import sys
import termios
import time

PLAYGROUND = (sys.executable, "-m", "playground")
# A process inherits the peak memory of the one that starts it, so a small one stands between.
TIMER = """
import os, sys, time
started = time.monotonic()
quiet = [(os.POSIX_SPAWN_OPEN, fd, os.devnull, os.O_WRONLY, 0) for fd in (1, 2)]
child = os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ, file_actions=quiet)
_, status, usage = os.wait4(child, 0)
print(os.waitstatus_to_exitcode(status), time.monotonic() - started, usage.ru_maxrss)
"""


def whole(*command):
    """The seconds and the peak megabytes of a command that passes or fails, but does not err."""
    said = subprocess.check_output([sys.executable, "-S", "-c", TIMER, *command])
    status, seconds, peak = map(float, said.split())
    assert status in (0, 1), f"{command} exited with {status}"
    return seconds, peak / (1e6 if sys.platform == "darwin" else 1e6 / 1024)


class Terminal:
    def __init__(self, *command):
        self.fd, theirs = pty.openpty()
        fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("HHHH", 40, 140, 0, 0))
        self.started = time.monotonic()
        ends = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
        self.process = subprocess.Popen(command, **ends, start_new_session=True)
        os.close(theirs)

    def until(self, text, seconds=120):
        """The moment at which the text is next drawn, or None if it is not within the time."""
        drawn, end = b"", time.monotonic() + seconds
        while select.select([self.fd], [], [], max(0, end - time.monotonic()))[0]:
            drawn = drawn[-100:] + os.read(self.fd, 1 << 16)
            if text.encode() in drawn:
                return time.monotonic()
            if time.monotonic() > end:
                break
        return None

    def rest(self, seconds):
        self.until("\0", seconds)

    def press(self, keys):
        pressed = time.monotonic()
        os.write(self.fd, keys.encode())
        return pressed

    def megabytes(self):
        """What it holds in memory now."""
        said = subprocess.check_output(["ps", "-o", "rss=", "-p", str(self.process.pid)])
        return int(said) * 1024 / 1e6

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
        os.close(self.fd)
