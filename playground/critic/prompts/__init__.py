"""What critics are asked: one file for each way of asking.

Every constant of such a file is part of the key of each opinion that was asked for in that way. So
after a change to a word, stored opinions are not reused.
"""

from types import ModuleType

from playground.text import digest


def wording_of(prompts: ModuleType) -> str:
    return digest(sorted(item for item in vars(prompts).items() if item[0].isupper()))
