"""A program that runs its arguments as a command, and then ends all that the command started.

The first line of its stdin is the command's input. When its stdin closes it ends the command, so
no app outlives the playground, even one that is killed. It imports only the standard library.
"""

import contextlib
import os
import signal
import subprocess
import sys
import threading

PR_SET_CHILD_SUBREAPER = 36


def adopt_orphans() -> None:
    """On Linux, a process that leaves its group becomes our child when its parent ends."""
    if sys.platform == "linux":
        with contextlib.suppress(ImportError, OSError, AttributeError):
            import ctypes

            ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)


def children() -> list[int]:
    found = []
    for pid in filter(str.isdigit, os.listdir("/proc")):
        with contextlib.suppress(OSError, IndexError), open(f"/proc/{pid}/stat", "rb") as stat:
            if int(stat.read().rpartition(b")")[2].split()[1]) == os.getpid():
                found.append(int(pid))
    return found


def end_orphans() -> None:
    with contextlib.suppress(OSError):  # which is what having no children raises
        while sys.platform == "linux" and os.waitpid(-1, os.WNOHANG):
            for pid in children():
                os.kill(pid, signal.SIGKILL)
                os.waitpid(pid, 0)


def end_group(pid: int) -> None:
    with contextlib.suppress(OSError):
        if sys.platform == "win32":
            subprocess.run(["taskkill", "/T", "/F", "/PID", str(pid)], capture_output=True)
        else:
            os.killpg(pid, signal.SIGKILL)


def main() -> int:
    if not (case := sys.stdin.buffer.readline()).endswith(b"\n"):
        return 1
    adopt_orphans()
    try:
        app = subprocess.Popen(sys.argv[1:], stdin=subprocess.PIPE, start_new_session=True)
    except OSError as error:
        print(error, file=sys.stderr, flush=True)
        return 127

    def feed() -> None:
        assert app.stdin
        with contextlib.suppress(OSError), app.stdin:
            app.stdin.write(case)

    def watch() -> None:
        sys.stdin.buffer.read()
        end_group(app.pid)

    signal.signal(signal.SIGTERM, lambda *_: end_group(app.pid))
    for work in (feed, watch):
        threading.Thread(target=work, daemon=True).start()
    status = app.wait()
    end_group(app.pid)
    end_orphans()
    return status if status >= 0 else 128 - status


if __name__ == "__main__":
    os._exit(main())  # a thread still reads stdin
