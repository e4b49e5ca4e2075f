"""Brings in another tool's file as our plain files."""

import re
from pathlib import Path

from playground import limits
from playground.errors import BadInput, notes_to
from playground.exchange.from_judge_prompt import from_judge_prompt, is_judge_prompt
from playground.exchange.from_promptfoo import from_promptfoo
from playground.exchange.imported import Imported
from playground.files.reading import read_text
from playground.files.writing import write_file
from playground.rubric.pasted import read_pasted
from playground.rubric.rubric import parse_rubric


def is_promptfoo_config(path: Path) -> bool:
    if path.suffix.lower() not in (".yaml", ".yml", ".json"):
        return False
    keys = r"(?m)^(?:\s{0,4}\"|\{.*\")?(prompts|providers|defaultTest)\"?\s*:"
    with notes_to(str):  # they come when it is read
        return bool(re.search(keys, read_text(path, limits.TABLE)))


def import_file(path: Path) -> Imported:
    """A promptfoo config, a judge prompt, or a rubric as a list, a scale or JSON."""
    suffix = path.suffix.lower()
    if suffix in (".js", ".cjs", ".mjs", ".ts", ".py"):
        raise BadInput(
            f"{path} is code, which is never run: save the config as YAML, or the prompt as text."
        )
    if suffix in (".csv", ".tsv", ".xlsx", ".jsonl", ".toml"):
        raise BadInput(
            f"{path} needs no import: give it to `eval`, `calibrate` or --rubric as it is."
        )
    if suffix in (".yaml", ".yml") or is_promptfoo_config(path):
        return from_promptfoo(path)
    if is_judge_prompt(text := read_text(path, limits.RUBRIC)):
        return from_judge_prompt(text, path.stem)
    pasted = read_pasted(text)
    pasted.name = pasted.name or path.stem
    return Imported(
        {"rubric.toml": parse_rubric(pasted.text, str(path)).text}, notes=pasted.remarks
    )


def require_room(files: dict[str, str], folder: Path) -> None:
    """Refuses a folder in which an import would replace a file that the user may have edited."""
    for name, text in files.items():
        if (path := folder / name).exists() and not (
            path.is_file() and path.read_bytes() == text.encode()
        ):
            raise BadInput(f"{path} exists, and is left as it is: name another folder.")


def write_files(files: dict[str, str], folder: Path) -> None:
    require_room(files, folder)
    for name, text in files.items():
        write_file(folder / name, text)
