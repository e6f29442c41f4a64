"""Signs that a link belongs to an endless set of generated pages."""

import re
from collections import Counter

from nutchpy.config.options import urls as options
from nutchpy.config.setting import Setting
from nutchpy.config.settings import Settings
from nutchpy.model.plugins import Rejected

DEEP_PATH = Rejected("trap-deep-path", options.TRAP_PATH_DEPTH.name)
REPEATS = Rejected("trap-repeats", options.TRAP_REPEATS.name)
MANY_PARAMETERS = Rejected("trap-many-parameters", options.TRAP_PARAMETERS.name)
SERIES = Rejected("trap-series", options.TRAP_SERIES_DISTANCE.name)

_UNLIMITED = 1 << 62
_NUMBER_OR_ID = re.compile(r"(?<!%)(?<!%.)[0-9]|[a-zA-Z]{20}")


def bound(settings: Settings, setting: Setting[int | None]) -> int:
    """The setting's value, or a huge number if the limit is switched off."""
    value = settings[setting]
    return _UNLIMITED if value is None else value


class TrapLimits:
    def __init__(self, settings: Settings) -> None:
        self._depth = bound(settings, options.TRAP_PATH_DEPTH)
        self._repeats = bound(settings, options.TRAP_REPEATS)
        self._parameters = bound(settings, options.TRAP_PARAMETERS)
        self.series_distance = bound(settings, options.TRAP_SERIES_DISTANCE)

    def check(self, url: str) -> Rejected | None:
        address, _, query = url.partition("?")
        segments = address.rstrip("/").split("/")[3:]
        if len(segments) > self._depth:
            return DEEP_PATH
        if self._repeats_too_often(segments):
            return REPEATS
        if query:
            parameters = query.split("&")
            if len(parameters) > self._parameters:
                return MANY_PARAMETERS
            # A URL passed on inside a URL, as by a login link, gains a `25` each time round.
            nested = self._repeats < len(query) and "%" + "25" * (self._repeats + 1) in query
            if nested or self._repeats_too_often(parameters):
                return REPEATS
        return None

    def _repeats_too_often(self, parts: list[str]) -> bool:
        return len(parts) > self._repeats and max(Counter(parts).values()) > self._repeats


def is_numbered(url: str) -> bool:
    """Whether the path or query holds a number or a long id, as generated URLs do."""
    return _NUMBER_OR_ID.search(url.split("/", 3)[-1]) is not None
