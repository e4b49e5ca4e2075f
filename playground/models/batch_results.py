"""Reads a batch's file of results, in which one bad line costs only its own request."""

import contextlib
import json
from collections.abc import Callable
from typing import Any

from playground.models.protocol import ModelError, Result

CANCELLED = "The batch was cancelled at the provider before this request ran."


def results_in(data: bytes, read: Callable[[dict[str, Any]], Result]) -> dict[str, Result]:
    found = {}
    for line in data.splitlines():
        with contextlib.suppress(ValueError, LookupError, TypeError, AttributeError, ModelError):
            item = json.loads(line.decode(errors="replace"), strict=False)
            found[item["custom_id"]] = read(item)
    return found
