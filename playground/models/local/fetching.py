"""Downloads a model: its makers' GGUF file if the hub has it, or else a checkpoint to convert."""

import contextlib
import hashlib
import os
import shutil
import threading
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import filelock
import huggingface_hub as hub
from huggingface_hub.errors import HfHubHTTPError
from huggingface_hub.file_download import http_get
from huggingface_hub.utils import build_hf_headers, disable_progress_bars

from playground.models.local.weights import Weights

CHECKPOINT = ("config.json", "tokenizer.json", "tokenizer_config.json", "model.safetensors")


@dataclass(frozen=True)
class HubFile:
    repo: str
    name: str
    size: int
    etag: str  # for a large file, its SHA-256
    revision: str | None = None

    @classmethod
    def at(cls, repo: str, name: str, revision: str | None = None) -> "HubFile":
        found = hub.get_hf_file_metadata(hub.hf_hub_url(repo, name, revision=revision), timeout=10)
        return cls(
            repo, name, found.size or 0, "".join(filter(str.isalnum, found.etag or "")), revision
        )

    @property
    def users_copy(self) -> Path | None:
        """The file in Hugging Face's own cache, where the user may already have it."""
        found = hub.try_to_load_from_cache(self.repo, self.name, revision=self.revision)
        return Path(found) if isinstance(found, str) else None

    def is_whole_at(self, path: Path) -> bool:
        if len(self.etag) != 64:
            return True
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest() == self.etag


def files_of(weights: Weights) -> list[HubFile]:
    if not (known := weights.known):
        name = weights.file or choose_file(weights.repo, hub.list_repo_files(weights.repo))
        return [HubFile.at(weights.repo, name)]
    if known.ready:
        with contextlib.suppress(HfHubHTTPError):  # a mirror may lack it
            return [HubFile.at(*known.ready)]
    return [HubFile.at(weights.repo, name, known.revision) for name in CHECKPOINT]


def choose_file(repo: str, files: list[str]) -> str:
    found = [file for file in files if file.endswith(".gguf")]
    usual = [file for file in found if "q4_k_m" in file.lower()]
    if not found:
        raise ValueError("it holds no GGUF file, and only SmolLM2 and flan-t5 are converted")
    if len(usual or found) > 1:
        raise ValueError(f"it holds several GGUF files, so name one, as in local:{repo}:{found[0]}")
    return (usual or found)[0]


def true_terms(weights: Weights) -> str:
    """With the size that the hub gives, if it can be reached."""
    try:
        return weights.terms(sum(file.size for file in files_of(weights)) / 1e9)
    except Exception:
        return weights.terms()


def fetch(weights: Weights, status: Callable[[str], None]) -> None:
    """A download that is stopped goes on from there. One that is done leaves only the model."""
    target = weights.path
    work = target.with_name(f"{target.name}.download")
    work.mkdir(parents=True, exist_ok=True)
    with filelock.FileLock(target.with_name(f"{target.name}.lock")):
        if not target.exists():
            files = files_of(weights)
            status(weights.terms(sum(file.size for file in files) / 1e9))
            _require_space(files, work)
            paths = {file.name: _download(file, work, status) for file in files}
            made = _finished(weights, paths, work / "model", status)
            for path in made.iterdir() if made.is_dir() else [made]:
                with path.open("r+b") as written:
                    os.fsync(written.fileno())
            made.replace(target)
        shutil.rmtree(work, ignore_errors=True)


def _require_space(files: list[HubFile], work: Path) -> None:
    needed = sum(file.size for file in files if not (file.users_copy and files[1:]))
    needed -= sum(path.stat().st_size for path in work.glob("*.part"))
    if files[1:]:  # the converted model, and a temporary copy of it
        needed += 2 * sum(file.size for file in files) // 3
    if (free := shutil.disk_usage(work).free) < needed:
        raise OSError(
            f"it needs {needed / 1e9:.1f} GB in {work.parent}, which has {free / 1e9:.1f} GB free; "
            "PLAYGROUND_CACHE names another folder"
        )


def _download(file: HubFile, work: Path, status: Callable[[str], None]) -> Path:
    """The hub's own `hf_hub_download` starts again after a kill."""
    if (copy := file.users_copy) and file.is_whole_at(copy):
        return copy
    path = work / f"{file.etag}-{Path(file.name).name}.part"
    disable_progress_bars()
    with path.open("ab") as out, _reporting(path, file.size, status):
        url, headers = (
            hub.hf_hub_url(file.repo, file.name, revision=file.revision),
            build_hf_headers(),
        )
        http_get(url, out, resume_size=out.tell(), headers=headers, expected_size=file.size or None)
    if not file.is_whole_at(path):
        path.unlink()
        raise OSError(f"{file.name} arrived damaged")
    return path


@contextlib.contextmanager
def _reporting(path: Path, size: int, status: Callable[[str], None]) -> Iterator[None]:
    done = threading.Event()

    def report() -> None:
        while not done.wait(0.5):
            status(f"Downloading the model: {path.stat().st_size / 1e6:.0f} of {size / 1e6:.0f} MB")

    (thread := threading.Thread(target=report, daemon=True)).start()
    try:
        yield
    finally:
        done.set()
        thread.join()


def _finished(
    weights: Weights, paths: dict[str, Path], made: Path, status: Callable[[str], None]
) -> Path:
    if len(paths) == 1:
        (path,) = paths.values()
        return path if path.parent == made.parent else Path(shutil.copyfile(path, made))
    status("Converting the model")
    if weights.is_t5:
        from playground.models.local.convert_t5 import convert_t5

        convert_t5(paths, made)
    else:
        from playground.models.local.convert_smollm import convert_smollm

        convert_smollm(
            paths, made, lambda done: status(f"Converting the model: {round(done * 20) * 5}%")
        )
    return made
