"""An import's counts, and its warnings, of which only the first are shown."""

import logging
from collections import Counter
from dataclasses import dataclass, field

log = logging.getLogger(__name__)

BAD = "bad_records"
_MOST_WARNINGS = 100


@dataclass
class Tally:
    counts: Counter[str] = field(default_factory=Counter)
    _warned: set[str] = field(default_factory=set)

    def reject(self, place: str, cause: object) -> None:
        self.counts[BAD] += 1
        if self.counts[BAD] <= _MOST_WARNINGS:
            log.warning("%s: %s", place, cause)
        elif self.counts[BAD] == _MOST_WARNINGS + 1:
            log.warning("further bad records are only counted")

    def doubt(self, kind: str, place: str, message: str) -> None:
        """Count a record that is imported though part of it is a guess. Each kind warns once."""
        self.counts[kind] += 1
        if kind not in self._warned:
            self._warned.add(kind)
            log.warning("%s: %s", place, message)
