"""Turns whatever an SDK raised into one sentence, and says whether a retry may help."""

import math
import re
from dataclasses import dataclass
from urllib.parse import urlsplit

from playground.models.protocol import ModelError
from playground.text import one_line

_TOO_LONG = re.compile(r"too long|context (length|size|window)|too many tokens", re.IGNORECASE)
# An error inside a stream comes with status 200, and only its type tells what it is.
_STATUS_OF = {
    "authentication_error": 401,
    "permission_error": 403,
    "not_found_error": 404,
    "invalid_request_error": 400,
    "rate_limit_error": 429,
}


@dataclass(frozen=True)
class Server:
    model: str
    url: str
    key_variable: str
    key: str = ""

    def __repr__(self) -> str:
        return f"Server({self.model})"

    def explain(self, error: Exception) -> ModelError:
        if isinstance(error, ModelError):
            return error
        kinds = " ".join(type(e).__name__ for e in (error, error.__cause__))
        host = urlsplit(self.url).netloc.rpartition("@")[2]
        if "ReadTimeout" in kinds:
            return ModelError(
                f"{self.model} stalled: try again, or raise `timeout` in the config file.",
                retry=True,
                stalled=True,
            )
        if "Connect" in kinds.replace("APIConnectionError", ""):
            return ModelError(
                f"Cannot reach {host} for {self.model}: check that the server is running "
                "and the address is right.",
                retry=True,
                fatal=True,
            )
        if "LocalProtocolError" in kinds or isinstance(error, UnicodeError):
            return ModelError(
                f"The key in {self.key_variable} holds a character that cannot be sent: "
                "set it again.",
                fatal=True,
            )
        if re.search("APIConnectionError|Timeout|ReadError|ProtocolError", kinds):
            return ModelError(f"The connection to {host} broke off: try again.", retry=True)
        if not hasattr(error, "body"):
            return self.garbled()
        return self._refused(error, host)

    def garbled(self) -> ModelError:
        return ModelError(
            f"The reply from {self.model} broke off or was not a model's stream: "
            "check the server's address, and try again.",
            retry=True,
        )

    def _refused(self, error: Exception, host: str) -> ModelError:
        body = getattr(error, "body", None)
        body = body.get("error", body) if isinstance(body, dict) else body
        said = str(body.get("message", body) if isinstance(body, dict) else body or "")
        said = one_line(said.replace(self.key, "[key]") if len(self.key) > 3 else said).rstrip(".")
        status = getattr(error, "status_code", 200)
        if status == 200:
            status = _STATUS_OF.get(str(getattr(error, "type", "")), 500)
        if status == 401:
            return ModelError(
                f"{host} refused the key: put a valid one in {self.key_variable}.", fatal=True
            )
        if status in (402, 403) or getattr(error, "code", "") == "insufficient_quota":
            return ModelError(
                f"The key in {self.key_variable} may not use {self.model} ({said}): "
                "check the account.",
                fatal=True,
            )
        if status == 404:
            return ModelError(
                f"{host} has no model {self.model}: check the name and the server's address.",
                fatal=True,
            )
        if status == 413 or (status == 400 and _TOO_LONG.search(said)):
            return ModelError(
                f"The prompt is too long for {self.model} ({said}): shorten the context or "
                "the draft, or choose a model with more room."
            )
        if status in (429, 529):
            what = "is limiting the rate of calls" if status == 429 else "is overloaded"
            return ModelError(
                f"{self.model} {what} ({status}): try again later.", retry=True, wait=_wait(error)
            )
        if status >= 500 or status in (408, 409):
            return ModelError(f"{self.model} failed ({said}): try again.", retry=True)
        return ModelError(f"{self.model} rejected the request ({status}: {said}).")


def _wait(error: Exception) -> float:
    headers = getattr(getattr(error, "response", None), "headers", {})
    try:
        seconds = float(headers.get("retry-after", 0))
    except ValueError:
        return 0
    return max(0, seconds) if math.isfinite(seconds) else 0
