"""Reads the rows of a Parquet file, a batch at a time."""

import base64
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from playground.errors import BadInput
from playground.limits import Limit

MARK = b"PAR1"


def parquet_rows(path: Path, limit: Limit) -> Iterator[Any]:
    try:
        from arro3.io import read_parquet
    except ImportError:
        raise BadInput(
            f"{path} is Parquet, which needs the arro3-io package: install it, or export the "
            "file as JSONL or CSV."
        ) from None

    damaged = BadInput(f"{path} looks like Parquet, but is damaged or cut short: export it again.")
    with path.open("rb") as file:
        file.seek(-len(MARK), 2)
        if file.read() != MARK:
            raise damaged
    size = 0
    try:
        for batch in read_parquet(path):
            if (size := size + batch.nbytes) > limit.size:
                raise limit.refusal(f"{path}, unpacked,")
            for row in batch.to_struct_array().to_pylist():
                yield json.loads(json.dumps(row, default=_text), parse_constant=lambda _: None)
    except (BadInput, GeneratorExit, KeyboardInterrupt):
        raise
    except BaseException:  # the library's panic is no Exception
        raise damaged from None


def _text(value: object) -> str:
    return base64.b64encode(value).decode() if isinstance(value, bytes) else str(value)
