"""Keeps a session's address from one start to the next: on this computer, outside the session."""

import secrets
from pathlib import Path

from pydantic import Field, ValidationError

from playground.files.toml import Form
from playground.files.writing import cache_folder, write_file
from playground.text import digest


class Address(Form):
    secret: str = Field(default_factory=lambda: secrets.token_urlsafe(16), pattern=r"^[\w-]{22}$")
    port: int = Field(default=0, ge=0, le=65535)


def address_file(session: Path, room: str) -> Path:
    """A copy of the session, or a new one in its place, gets an address of its own."""
    return cache_folder() / "rooms" / f"{digest([str(session.resolve()), room])[:32]}.json"


def recall(file: Path) -> Address:
    try:
        return Address.model_validate_json(file.read_bytes())
    except (OSError, ValidationError):
        return Address()


def keep(file: Path, address: Address) -> None:
    write_file(file, address.model_dump_json(), private=True)
