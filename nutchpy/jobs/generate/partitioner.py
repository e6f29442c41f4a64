"""Dividing the due URLs among the new segments, within topN and the cap for each host."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

from nutchpy.storage.records import Staging
from nutchpy.storage.sql import Sql
from nutchpy.storage.sqltext import Relation


@dataclass(slots=True)
class _Chosen:
    url: str
    number: int


@dataclass(slots=True)
class _Host:
    host: str


class SegmentPartitioner:
    """A URL goes to the first segment that has room for it. `cap` is given a host or domain."""

    def __init__(
        self, sql: Sql, segments: int, top_n: int | None, cap: Callable[[str], int | None]
    ) -> None:
        self._sql = sql
        self._top_n = top_n
        self._cap = cap
        self._most_segments = segments
        self._first_open = 0
        self._per_group: list[Counter[str]] = []
        self._overflowing: dict[str, str] = {}  # host to group
        self._chosen = Staging(sql.scratch_path(), _Chosen)
        self.sizes: list[int] = []

    @property
    def is_full(self) -> bool:
        return self._first_open >= self._most_segments

    @property
    def groups_overflowing(self) -> int:
        return len(set(self._overflowing.values()))

    def add(self, url: str, host: str, group: str) -> bool:
        cap = self._cap(group)
        for number in range(self._first_open, self._most_segments if cap != 0 else 0):
            if number == len(self.sizes):
                self.sizes.append(0)
                self._per_group.append(Counter())
            if cap is None or self._per_group[number][group] < cap:
                self._place(url, None if cap is None else group, number)
                return True
        self._overflowing[host] = group
        return False

    def full_hosts(self) -> Relation | None:
        """The hosts that have reached their cap in every segment."""
        if not self._overflowing:
            return None
        hosts = Staging(self._sql.scratch_path(), _Host)
        for host in self._overflowing:
            hosts.add(_Host(host))
        return hosts.finish()

    def chosen(self) -> Relation:
        """Each chosen `url` and the `number` of its segment."""
        return self._chosen.finish()

    def _place(self, url: str, group: str | None, number: int) -> None:
        self._chosen.add(_Chosen(url, number))
        self.sizes[number] += 1
        if group is not None:
            self._per_group[number][group] += 1
        # A later segment takes only what an earlier one cannot, so they fill in order.
        while self._first_open < len(self.sizes) and self.sizes[self._first_open] == self._top_n:
            self._first_open += 1
