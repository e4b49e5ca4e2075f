"""Turns whatever an SDK raised into one sentence, and says whether a retry may help."""

import contextlib
import math
import re
import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from email.utils import mktime_tz, parsedate_tz
from typing import Any
from urllib.parse import urlsplit

from playground.models.protocol import ModelError
from playground.text import one_line

_TOO_LONG = re.compile(r"too long|context (length|size|window)|too many tokens", re.IGNORECASE)
_BAD_KEY = re.compile(r"invalid_api_key|API key (not valid|expired)|pass a valid API key")
_FLAGGED = re.compile(r"moderation|flagged|content (policy|filter)", re.IGNORECASE)
_BILLING = re.compile(
    r"^You have reached your specified|^Your credit balance is too low|billing_error"
    r"|insufficient_quota|credit_balance_exhausted|(usage|spend)_limit_(exceeded|reached)"
)
_RESPONSES_ONLY = re.compile(r"only supported in v1/responses|not a chat model")
_LOGGED_OUT = re.compile(r"CredentialsError|IdentityTokenFileError|WorkloadIdentityError")
# An error inside a stream comes with status 200, and only its type tells what it is.
_STATUS_OF = {
    "authentication_error": 401,
    "permission_error": 403,
    "not_found_error": 404,
    "invalid_request_error": 400,
    "request_too_large": 413,
    "rate_limit_error": 429,
    "overloaded_error": 529,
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
            return self.stalled()
        if "Connect" in kinds.replace("APIConnectionError", ""):
            return ModelError(
                f"Cannot reach {host} for {self.model}: check that the server is running "
                "and the address is right.",
                retry=True,
                fatal=True,
            )
        if _LOGGED_OUT.search(kinds):
            return ModelError(
                f"The Anthropic profile has no login that works for {self.model}: log in again, "
                "or set ANTHROPIC_API_KEY.",
                fatal=True,
            )
        if "LocalProtocolError" in kinds or isinstance(error, UnicodeEncodeError):
            return ModelError(
                f"The key in {self.key_variable} holds a character that cannot be sent: "
                "set it again.",
                fatal=True,
            )
        if re.search("APIConnectionError|Timeout|ReadError|ProtocolError", kinds):
            said = f"The connection to {host} broke off: try again."
            return ModelError(said, retry=True, lost=True)
        if not hasattr(error, "body"):
            return self.garbled()
        headers = getattr(getattr(error, "response", None), "headers", {})
        return self.refusal(getattr(error, "status_code", 200), error.body, _wait(headers))

    def stalled(self) -> ModelError:
        advice = "try again, or raise `timeout` in the config file"
        return ModelError(f"{self.model} stalled: {advice}.", retry=True, stalled=True, lost=True)

    def garbled(self) -> ModelError:
        return ModelError(
            f"The reply from {self.model} broke off or was not a model's stream: "
            "check the server's address, and try again.",
            retry=True,
            lost=True,
        )

    def refusal(self, status: int, body: Any, wait: float = 0) -> ModelError:
        """`fatal` is only for what every other call would meet too."""
        host, fault = urlsplit(self.url).netloc.rpartition("@")[2], _unwrapped(body)
        said = str(fault.get("message") or fault.get("detail") or body or "")
        said = one_line(said.replace(self.key, "[key]") if len(self.key) > 3 else said, 200).rstrip(
            "."
        )
        more = {
            k: v
            for key in ("details", "metadata")
            if isinstance(fault.get(key), dict)
            for k, v in fault[key].items()
        }
        codes = " ".join(
            str(c) for c in (fault.get("type"), fault.get("code"), more.get("error_code"))
        )
        wait = wait or _retry_delay(fault.get("details"))
        if status == 200:
            code = str(fault.get("code"))
            status = (
                int(code)
                if re.fullmatch(r"[45]\d\d", code)
                else _STATUS_OF.get(str(fault.get("type")), 500)
            )
        if status == 401 or _BAD_KEY.search(f"{codes} {said}"):
            return ModelError(
                f"{host} refused the key ({said}): put a valid one in {self.key_variable}.",
                fatal=True,
            )
        if status == 402 and wait and more.get("limit_source") == "openrouter_in_flight_budget":
            return ModelError(
                f"{self.model} wants fewer calls at once ({said}): try again later.",
                retry=True,
                wait=wait,
            )
        flagged = "flagged_input" in more or "reasons" in more or _FLAGGED.search(said)
        if status == 403 and (flagged or said.startswith("<")):  # a page comes from a firewall
            return ModelError(f"{self.model} refused this request ({said}).")
        if status in (402, 403) or _BILLING.search(f"{said}\n{codes}"):
            return ModelError(
                f"The key in {self.key_variable} may not use {self.model} ({said}): "
                "check the account.",
                fatal=True,
            )
        if _RESPONSES_ONLY.search(said):
            return ModelError(
                f"{self.model} needs OpenAI's Responses API ({said}): choose a chat model.",
                fatal=True,
            )
        if "does not support chat" in said:
            return ModelError(
                f"{self.model} is no chat model ({said}): choose another.", fatal=True
            )
        if (status == 400 and "anthropic-workspace-id" in str(fault)) or (
            status == 404 and said.lower().startswith("workspace")
        ):
            return ModelError(
                f"The key in {self.key_variable} needs a workspace that it may use ({said}): "
                "put its id in ANTHROPIC_WORKSPACE_ID.",
                fatal=True,
            )
        if status == 429 and re.search(r"'quotaId': '[^']*PerDay", str(fault.get("details"))):
            return ModelError(
                f"The daily quota for {self.model} is spent ({said}): try again tomorrow, or "
                "raise the quota.",
                fatal=True,
            )
        if status == 404:
            return ModelError(
                f"{host} has no model {self.model} ({said}): check the name and the address.",
                fatal=True,
                not_found=True,
            )
        if status == 400 and re.search("grammar is too large|too complex for compilation", said):
            return ModelError(
                f"The schema is too large for {self.model} ({said}).", ending="too complex"
            )
        # OpenAI refuses a request that is larger than a minute's allowance with a 429.
        too_large = status == 413 or (status == 429 and said.startswith("Request too large"))
        if too_large or (status == 400 and _TOO_LONG.search(said)):
            return ModelError(
                f"The prompt is too long for {self.model} ({said}): shorten the context or "
                "the draft, or choose a model with more room."
            )
        if status in (429, 529) or (status == 503 and (wait or "busy" in said)):
            what = "is limiting the rate of calls" if status == 429 else "is overloaded"
            return ModelError(
                f"{self.model} {what} ({said}): try again later.", retry=True, wait=wait
            )
        if status >= 500 or status in (408, 409):
            return ModelError(f"{self.model} failed ({said}): try again.", retry=True)
        return ModelError(f"{self.model} rejected the request ({status}: {said}).")

    @contextlib.contextmanager
    def explaining(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            raise self.explain(error) from None


def _unwrapped(body: Any) -> dict[str, Any]:
    """The error's own object, out of any lists and `error` keys around it."""
    while (isinstance(body, list) and body) or (isinstance(body, dict) and body.get("error")):
        body = body[0] if isinstance(body, list) else body["error"]
    return body if isinstance(body, dict) else {"message": body}


def _retry_delay(details: object) -> float:
    """Gemini sends no `retry-after`. One of its error's details has a delay, such as "1.5s"."""
    for detail in details if isinstance(details, list) else ():
        delay = detail.get("retryDelay") if isinstance(detail, dict) else None
        if re.fullmatch(r"\d{1,9}(\.\d+)?s", str(delay)):
            return float(str(delay)[:-1])
    return 0


def _wait(headers: Mapping[str, str]) -> float:
    """`retry-after` is in seconds, or is a date."""
    given = headers.get("retry-after", "0")
    try:
        seconds = float(given)
    except ValueError:
        date = parsedate_tz(given)
        seconds = mktime_tz(date) - time.time() if date else 0
    return max(0, seconds) if math.isfinite(seconds) else 0
