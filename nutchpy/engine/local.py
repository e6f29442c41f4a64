"""The engine for one machine: a pool of worker processes, started when first needed."""

import logging
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from typing import Any, TypeVar

from nutchpy.engine.worker import Log, Worker

T = TypeVar("T")


class LocalEngine:
    is_local = True

    def __init__(self, slots: int) -> None:
        self.slots = slots
        self._threads = ThreadPoolExecutor(slots, "engine")
        self._lock = threading.Lock()
        self._idle: list[Worker] = []
        self._busy: set[Worker] = set()
        self._closed = False

    @property
    def slots_at_hand(self) -> int:
        with self._lock:
            return min(self.slots, 1 + len(self._idle))

    def submit(self, function: Callable[..., T], *args: Any) -> Future[T]:
        return self._threads.submit(self.run_in_worker, function, args, _log_here)

    def run_all(self, tasks: Sequence[Callable[[], T]]) -> list[T]:
        return list(self._threads.map(lambda task: task(), tasks))

    def warm_up(self, *modules: str, workers: int = 1) -> None:
        with self._lock:
            while len(self._idle) + len(self._busy) < min(workers, self.slots):
                self._idle.insert(0, Worker(modules))  # those that are ready get work first

    def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)
        with self._lock:
            self._closed = True
            for worker in self._busy:
                worker.kill()
            while self._idle:
                self._idle.pop().close()

    def run_in_worker(self, function: Callable[..., T], args: tuple[Any, ...], log: Log) -> T:
        with self._lock:
            if self._closed:
                raise CancelledError
            worker = self._idle.pop() if self._idle else Worker()
            self._busy.add(worker)
        try:
            return worker.run(function, args, log)
        finally:
            with self._lock:
                self._busy.remove(worker)
                if worker.is_fit:
                    self._idle.append(worker)
                else:
                    worker.close()


def _log_here(name: str, level: int, message: str) -> None:
    logging.getLogger(name).log(level, "%s", message)
