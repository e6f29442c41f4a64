"""Spreading a stream of batches over an engine, in bounded memory."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from itertools import chain, islice
from typing import TypeVar

from nutchpy.engine.base import Engine

A = TypeVar("A")
T = TypeVar("T")


def map_batches(engine: Engine, function: Callable[[A], T], batches: Iterable[A]) -> Iterator[T]:
    """Results in order. The caller runs one itself, if that saves starting a worker."""
    rest, at_hand = iter(batches), engine.slots_at_hand
    first = list(islice(rest, at_hand + 1))
    if len(first) <= at_hand and engine.is_local:
        others = [engine.submit(function, batch) for batch in first[1:]]
        yield from map(function, first[:1])
        yield from (future.result() for future in others)
        return
    running: deque[Future[T]] = deque()
    for batch in chain(first, rest):
        running.append(engine.submit(function, batch))
        if len(running) > 2 * engine.slots:
            yield running.popleft().result()
    while running:
        yield running.popleft().result()
