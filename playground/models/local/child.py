"""The child process: fetches the weights if need be, then serves a GGUF model on loopback.

It reads one JSON line of settings and answers in JSON lines: `status`, then `address` or `error`.
It ends when its stdin closes, so it cannot outlive its parent, however that dies.
"""

import contextlib
import importlib.util
import json
import os
import sys
import threading
import time

from playground.models.local.weights import Weights

CONTEXT_TOKENS = 8192
INSTALL = {
    "linux": "install libgomp1 (apt) or libgomp (dnf), then the xllamacpp package",
    "win32": "install the Microsoft Visual C++ Redistributable, then the xllamacpp package",
}


def say(**message: str) -> None:
    print(json.dumps(message), flush=True)


def fetch(weights: Weights) -> None:
    if not weights.needs_download:
        return
    runtime = "ctranslate2" if weights.is_t5 else "xllamacpp"
    if not importlib.util.find_spec(runtime):  # said before gigabytes are downloaded
        raise RuntimeError(
            f"The local model's runtime cannot load: install the {runtime} package if it has a "
            "build for this system, or choose a hosted model."
        )
    from playground.models.local import fetching

    try:
        fetching.fetch(weights, lambda text: say(status=text))
    except Exception as error:
        cause = str(error).strip().partition("\n")[0].rstrip(".")
        raise RuntimeError(
            f"Could not fetch {weights.repo} ({cause}): check the name, the network and "
            "the free disk space, then try again."
        ) from None


def serve(name: str, key: str) -> object:
    weights = Weights.named(name)
    if not key:  # the parent wants only the download
        fetch(weights)
        say(address="")
        return None
    try:
        import xllamacpp
    except (ImportError, OSError):
        cure = INSTALL.get(sys.platform, "install the xllamacpp package")
        raise RuntimeError(
            f"The local model's runtime cannot load: {cure}, or choose a hosted model."
        ) from None
    fetch(weights)
    if not weights.path.is_file():
        raise RuntimeError(f"There is no model file at {weights.path}: check the path.")

    say(status="Loading the local model")
    params = xllamacpp.CommonParams()
    params.model.path = str(weights.path)
    params.hostnames, params.port, params.api_keys = ["127.0.0.1"], 0, [key]
    params.ui, params.cors_origins = False, "localhost"
    params.n_ctx, params.n_parallel = CONTEXT_TOKENS, 1
    # Enough to keep the author's and the critic's prompt prefixes while they take turns.
    params.cache_ram_mib = 1024
    params.slot_prompt_similarity = 0.0
    params.verbosity = 0
    try:
        server = xllamacpp.Server(params)
    except Exception:
        raise RuntimeError(
            f"{weights.path} does not load as a model: free some memory, or replace the file."
        ) from None
    say(address=server.listening_address)
    return server


def wait_for_parent() -> None:
    """Returns once stdin is closed."""
    if sys.platform == "win32":
        # There, a read that is waiting on a pipe blocks the import of numpy. A look does not.
        import _winapi
        import msvcrt

        with contextlib.suppress(OSError):
            while True:
                _winapi.PeekNamedPipe(msvcrt.get_osfhandle(0))
                time.sleep(0.2)
    else:
        sys.stdin.read()


def main() -> None:
    settings = json.loads(sys.stdin.readline())

    def follow_parent() -> None:
        wait_for_parent()
        os._exit(0)

    watch = threading.Thread(target=follow_parent, daemon=True)
    watch.start()
    try:
        _server = serve(settings["name"], settings["key"])
    except RuntimeError as error:
        say(error=str(error))
        os._exit(1)
    watch.join()


if __name__ == "__main__":
    main()
