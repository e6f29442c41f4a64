"""Idle connections, kept for the next request to the same site."""

import threading
from collections import OrderedDict
from collections.abc import Hashable
from typing import Generic, Protocol, TypeVar

from nutchpy.fetching.resources import connection_budget


class Closable(Protocol):
    def close(self) -> None: ...


T = TypeVar("T", bound=Closable)


class ConnectionPool(Generic[T]):
    """Thread-safe. When it is full, the connection that has been idle longest is closed."""

    def __init__(self, most: int | None = None) -> None:
        self._most = min(most or connection_budget(), connection_budget())
        self._lock = threading.Lock()
        self._idle: OrderedDict[Hashable, list[T]] = OrderedDict()
        self._count = 0

    def take(self, key: Hashable) -> T | None:
        with self._lock:
            return self._remove(key) if key in self._idle else None

    def give(self, key: Hashable, connection: T) -> None:
        with self._lock:
            self._idle.setdefault(key, []).append(connection)
            self._count += 1
            if self._count <= self._most:
                return
            oldest = self._remove(next(iter(self._idle)))
        oldest.close()

    def clear(self) -> None:
        with self._lock:
            idle, self._idle, self._count = self._idle, OrderedDict(), 0
        for connections in idle.values():
            for connection in connections:
                connection.close()

    def _remove(self, key: Hashable) -> T:
        connections = self._idle[key]
        if len(connections) == 1:
            del self._idle[key]
        self._count -= 1
        return connections.pop()
