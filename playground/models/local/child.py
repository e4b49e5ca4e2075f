"""The child process: fetches the weights if need be, then serves them on loopback.

It reads one JSON line of settings and answers in JSON lines: `status`, then `address` or `error`.
It ends when its stdin closes, so it cannot outlive its parent, however that dies.
"""

import json
import os
import shutil
import sys
import threading
from pathlib import Path
from typing import Any

from playground.models.local.weights import SMOLLM2, Weights

CONTEXT_TOKENS = 8192
INSTALL = {
    "linux": "install libgomp1 (apt) or libgomp (dnf), then the xllamacpp package",
    "win32": "install the Microsoft Visual C++ Redistributable, then the xllamacpp package",
}


def say(**message: str) -> None:
    print(json.dumps(message), flush=True)


def fetch(weights: Weights) -> None:
    import filelock
    from huggingface_hub import hf_hub_download, list_repo_files
    from tqdm import tqdm

    class Progress(tqdm):  # type: ignore[misc]
        def __init__(self, *args: Any, **options: Any) -> None:
            options.pop("name", None)
            super().__init__(*args, **{**options, "disable": False, "mininterval": 0.5})

        def display(self, *_: Any, **__: Any) -> None:
            if (self.total or 0) > 1e7:
                say(
                    status=f"Downloading the model: {self.n / 1e6:.0f} of {self.total / 1e6:.0f} MB"
                )

    def download(file: str) -> Path:
        return Path(hf_hub_download(weights.repo, file, tqdm_class=Progress))

    weights.path.parent.mkdir(parents=True, exist_ok=True)
    partial = weights.path.with_suffix(".partial")
    say(status=weights.terms)
    with filelock.FileLock(weights.path.with_suffix(".lock")):
        if weights.path.exists():
            return
        if weights.repo in SMOLLM2 and not weights.file:
            from playground.models.local.convert import convert

            for file in ("config.json", "tokenizer.json", "tokenizer_config.json"):
                download(file)
            convert(
                download("model.safetensors").parent,
                partial,
                lambda done: say(status=f"Converting the model: {round(done * 20) * 5}%"),
            )
        else:
            file = weights.file or choose_file(weights.repo, list_repo_files(weights.repo))
            shutil.copyfile(download(file), partial)
        with partial.open("r+b") as written:
            os.fsync(written.fileno())
        partial.replace(weights.path)


def choose_file(repo: str, files: list[str]) -> str:
    found = [file for file in files if file.endswith(".gguf")]
    usual = [file for file in found if "q4_k_m" in file.lower()]
    if not found:
        raise ValueError("it holds no GGUF file, and only the SmolLM2 family is converted")
    if len(usual or found) > 1:
        raise ValueError(f"it holds several GGUF files, so name one, as in local:{repo}:{found[0]}")
    return (usual or found)[0]


def serve(name: str, key: str) -> object:
    weights = Weights.named(name)
    try:
        import xllamacpp
    except (ImportError, OSError):
        cure = INSTALL.get(sys.platform, "install the xllamacpp package")
        raise RuntimeError(
            f"The local model's runtime cannot load: {cure}, or choose a hosted model."
        ) from None
    if weights.needs_download:
        try:
            fetch(weights)
        except Exception as error:
            cause = str(error).strip().partition("\n")[0].rstrip(".")
            raise RuntimeError(
                f"Could not fetch {weights.repo} ({cause}): check the name, the network and "
                "the free disk space, then try again."
            ) from None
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


def main() -> None:
    settings = json.loads(sys.stdin.readline())

    def follow_parent() -> None:
        sys.stdin.read()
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
