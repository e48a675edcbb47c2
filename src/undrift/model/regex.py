"""Regular expressions that are compiled when first used, since most runs need few of them."""

import re
from typing import Any, cast


class _Uncompiled:
    def __init__(self, pattern: str, flags: int) -> None:
        self.pattern, self._flags = pattern, flags

    def __getattr__(self, name: str) -> Any:
        """Keeps each method that it looks up, so that only the first call comes through here."""
        found = self.__dict__[name] = getattr(re.compile(self.pattern, self._flags), name)
        return found


def regex(pattern: str, flags: int = 0) -> re.Pattern[str]:
    """Like `re.compile`, for a module's constants. Call its methods: `re`'s functions refuse it."""
    return cast(re.Pattern[str], _Uncompiled(pattern, flags))
