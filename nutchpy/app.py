"""The one place that wires a run's settings, plugins, clock, engine and signals."""

import logging
import os
import signal
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from types import FrameType

from nutchpy.config.loading import find_conf_dirs, load_settings
from nutchpy.config.options.engine import ENGINE, MEMORY_MB, WORKERS
from nutchpy.config.settings import Settings
from nutchpy.engine.base import Engine, usable_cores
from nutchpy.engine.local import LocalEngine
from nutchpy.jobs.context import Context, Stop
from nutchpy.model.paths import OneOrMore, as_paths
from nutchpy.plugins.registry import Plugins

log = logging.getLogger(__name__)

_MEGABYTES_PER_WORKER = 300
_FOR_PARSING = ("nutchpy.jobs.parse", "nutchpy.plugins.parsers.html.parser")
_FOR_INDEXING = (
    "nutchpy.jobs.shared.maincontent",
    "nutchpy.jobs.sameness",
    "nutchpy.jobs.index",
    "nutchpy.search.backends.whoosh.index",
)


@contextmanager
def open_context(
    settings: Mapping[str, object] | None = None,
    conf_dirs: OneOrMore | None = None,
    conf_files: OneOrMore = (),
    tool_file: str | None = None,
) -> Iterator[Context]:
    """What a job needs. `settings` are like `-D`; `conf_dirs` default to the command line's."""
    folders = find_conf_dirs(os.environ) if conf_dirs is None else as_paths(conf_dirs)
    overrides = {name: str(value) for name, value in (settings or {}).items()}
    plugins = Plugins(load_settings(folders, as_paths(conf_files), overrides, tool_file))
    for name in plugins.missing():
        setting = plugins.included_by(name)
        log.warning("%s names %s, which is not installed; going on without it", setting, name)
    with closing(_engine(plugins.settings)) as engine:
        yield Context(plugins, engine)


def _engine(settings: Settings) -> Engine:
    if settings[ENGINE] == "dask":
        from nutchpy.engine.dask import DaskEngine

        return DaskEngine(settings)
    affordable = max(1, settings[MEMORY_MB] // _MEGABYTES_PER_WORKER - 1)
    return LocalEngine(settings[WORKERS] or min(usable_cores(), affordable))


def warm_up_for_crawl(ctx: Context, index: bool) -> None:
    """A worker loads its libraries while this process loads its own."""
    ctx.engine.warm_up(*_FOR_PARSING, *(_FOR_INDEXING if index else ()))


class Interrupted(KeyboardInterrupt):
    def __init__(self, signal_number: int) -> None:
        super().__init__()
        self.signal_number = signal_number


@contextmanager
def stopping_on_signals(stop: Stop, signals: Sequence[int]) -> Iterator[None]:
    """The first signal lets a fetch commit what it has; a second, or any other step, stops now."""
    received: list[int] = []

    def handle(number: int, frame: FrameType | None) -> None:
        received.append(number)
        stop.set()
        if not stop.listening or len(received) > 1:
            raise KeyboardInterrupt

    before = {number: signal.signal(number, handle) for number in signals}
    try:
        yield
    except BaseException:
        # Libraries turn an interruption into errors of their own.
        if received:
            raise Interrupted(received[0]) from None
        raise
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
