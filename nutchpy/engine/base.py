"""What jobs may ask of an engine. Tasks and their results must pickle."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from typing import Any, Protocol, TypeVar

T = TypeVar("T")


class Engine(Protocol):
    @property
    def slots(self) -> int:
        """How many tasks run at once."""

    @property
    def is_local(self) -> bool:
        """Whether tasks run on this machine, so that a small job is quicker done in place."""

    @property
    def slots_at_hand(self) -> int:
        """How many could run at once with no wait for a worker to start, if the caller runs one."""

    def submit(self, function: Callable[..., T], *args: Any) -> Future[T]:
        """Run Python-heavy work in a worker process, where `watchdog.watched` applies.

        Paths must be absolute. If the process dies, the future raises TaskDiedError.
        """

    def run_all(self, tasks: Sequence[Callable[[], T]]) -> list[T]:
        """Run work that is done outside the interpreter, such as SQL, and wait for all of it."""

    def warm_up(self, *modules: str, workers: int = 1) -> None:
        """See that so many workers run. New ones import these modules while they have no task."""

    def close(self) -> None: ...


def usable_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1
