"""The two forms in which an image can be sent: as its data, or as its address."""

import re

_DATA = re.compile(
    r"data:(image/(?:png|jpe?g|gif|webp))(?:;[\w=.-]+)*?;base64,(?=.)", re.IGNORECASE
)


def image_data(image: str) -> tuple[str, str] | None:
    """The media type and the base64 of a `data:` URL, if it is of a type that models take."""
    found = _DATA.match(image)
    return (found[1].lower().replace("jpg", "jpeg"), image[found.end() :]) if found else None


def is_address(image: str) -> bool:
    return image.startswith(("https://", "http://"))
