"""Reads the tensors of a checkpoint, without loading the whole file."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Tensor = NDArray[np.float32]


class Tensors:
    def __init__(self, path: Path) -> None:
        self._raw = np.memmap(path, dtype=np.uint8, mode="r")
        self._body = 8 + int.from_bytes(self._raw[:8].tobytes(), "little")
        self._entries: dict[str, Any] = json.loads(self._raw[8 : self._body].tobytes())
        self._entries.pop("__metadata__", None)

    def __len__(self) -> int:
        return len(self._entries)

    def __iter__(self) -> Iterator[str]:
        return iter(self._entries)

    def __getitem__(self, name: str) -> Tensor:
        entry = self._entries[name]
        start, end = entry["data_offsets"]
        data = np.asarray(self._raw[self._body + start : self._body + end])
        if entry["dtype"] == "BF16":  # numpy has no bfloat16, which is the upper half of a float32
            return (
                (data.view(np.uint16).astype(np.uint32) << 16)
                .view(np.float32)
                .reshape(entry["shape"])
            )
        if entry["dtype"] != "F32":
            raise ValueError(f"its weights are {entry['dtype']}, which is not converted")
        return data.view(np.float32).reshape(entry["shape"])
