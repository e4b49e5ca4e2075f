"""Starts and ends the child process of `child`."""

import asyncio
import contextlib
import json
import subprocess
import sys
from asyncio.subprocess import Process

from playground.models.model import OnStatus
from playground.models.protocol import ModelError


async def start(name: str, key: str, status: OnStatus) -> tuple[Process, str]:
    """The process, once the model is ready, and the address at which it serves."""
    child = await asyncio.create_subprocess_exec(
        *(sys.executable, "-P", "-m", "playground.models.local.child"),
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        start_new_session=True,  # ctrl+c is for the parent to handle
    )
    assert child.stdin and child.stdout
    try:
        child.stdin.write(json.dumps({"name": name, "key": key}).encode() + b"\n")
        async for line in child.stdout:
            message = json.loads(line) if line.startswith(b'{"') else {}
            if "address" in message:
                return child, str(message["address"])
            if "error" in message:
                raise ModelError(message["error"], fatal=True)
            if "status" in message:
                status(message["status"])
        raise ModelError(
            "The local model's process ended while loading: free some memory, or choose a hosted "
            "model.",
            fatal=True,
        )
    except BaseException:
        await end(child)
        raise
    finally:
        status("")


async def end(child: Process) -> None:
    assert child.stdin
    child.stdin.close()
    with contextlib.suppress(ProcessLookupError):
        child.kill()
    await child.wait()


async def fetch(name: str, status: OnStatus) -> None:
    """Only downloads the model. A process does it, since a thread could not be stopped."""
    await end((await start(name, "", status))[0])
