"""On musl Linux, such as Alpine, builds the package without the local models' runtimes.

They have no wheels there, so pip would refuse the whole install. No marker tells musl from glibc.
"""

from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface
from packaging import tags

LOCAL_RUNTIMES = ("ctranslate2", "xllamacpp")


class WithoutLocalRuntimes(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if any(name.startswith("musllinux") for name in tags.platform_tags()):
            needed = self.metadata.core.dependencies
            needed[:] = [each for each in needed if not each.startswith(LOCAL_RUNTIMES)]
