"""The engine for many machines: a Dask cluster whose workers share the crawl folder."""

import logging
import threading
import uuid
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from functools import cache
from typing import Any, TypeVar

from nutchpy.config.options.engine import DASK_SCHEDULER
from nutchpy.config.settings import Settings
from nutchpy.engine.local import LocalEngine
from nutchpy.errors import ConfigError, MissingExtraError, NutchError

T = TypeVar("T")

_CONNECT_SECONDS = 5
_WORKER_WAIT_SECONDS = 30
_LOG_TOPIC = "nutchpy"


class DaskEngine:
    is_local = False

    def __init__(self, settings: Settings) -> None:
        self._address = settings[DASK_SCHEDULER]
        if not self._address:
            raise ConfigError(f"engine=dask needs {DASK_SCHEDULER.name}, such as tcp://host:8786")
        self._run_id = uuid.uuid4().hex
        self._client: Any = None
        self._executor: Any = None
        self.slots = self._connect()

    @property
    def slots_at_hand(self) -> int:
        return self.slots

    def submit(self, function: Callable[..., T], *args: Any) -> Future[T]:
        call = _Call(self._run_id, function, args)
        future: Future[T] = self._executor.submit(_run_beside_worker, call)
        return future

    def run_all(self, tasks: Sequence[Callable[[], T]]) -> list[T]:
        return [future.result() for future in [self.submit(task) for task in tasks]]

    def warm_up(self, *modules: str, workers: int = 1) -> None:
        """A cluster's workers are already running."""

    def close(self) -> None:
        self._client.close()

    def _connect(self) -> int:
        try:
            import distributed
        except ImportError:
            raise MissingExtraError("engine=dask", "dask") from None
        logging.getLogger("distributed").setLevel(logging.CRITICAL)
        client_class: Any = distributed.Client
        try:
            self._client = client_class(self._address, timeout=_CONNECT_SECONDS)
        except (OSError, ValueError) as error:
            raise NutchError(
                f"cannot reach a Dask scheduler at {self._address} ({DASK_SCHEDULER.name}): {error}"
            ) from None
        try:
            self._client.wait_for_workers(1, timeout=_WORKER_WAIT_SECONDS)
        except TimeoutError:
            self._client.close()
            raise NutchError(f"the Dask scheduler at {self._address} has no workers") from None
        self._client.subscribe_topic(_LOG_TOPIC, self._log)
        self._executor = self._client.get_executor(pure=False)
        return int(sum(self._client.nthreads().values()))

    def _log(self, event: tuple[float, tuple[str, str, int, str]]) -> None:
        _, (run_id, name, level, message) = event
        if run_id == self._run_id:
            logging.getLogger(name).log(level, "%s", message)


class _Call:
    """Opaque to Dask, which searches tuples and dataclasses for tasks of its own."""

    def __init__(self, run_id: str, function: Callable[..., Any], args: tuple[Any, ...]) -> None:
        self.run_id = run_id
        self.function = function
        self.args = args


_pool_lock = threading.Lock()


@cache
def _pool() -> LocalEngine:
    return LocalEngine(1)


def _run_beside_worker(call: _Call) -> Any:
    """In a child of the Dask worker, so that a crashing parser costs one page, as locally."""
    from distributed import get_worker

    with _pool_lock:
        pool = _pool()

    def log(name: str, level: int, message: str) -> None:
        get_worker().log_event(_LOG_TOPIC, (call.run_id, name, level, message))

    return pool.run_in_worker(call.function, call.args, log)
