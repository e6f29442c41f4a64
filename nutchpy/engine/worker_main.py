"""The program that a worker process runs: tasks in, log records and results out."""

import gc
import importlib
import logging
import mmap
import os
import sys
import threading
import traceback
from multiprocessing.connection import Connection

from nutchpy.engine import watchdog


class _Forwarder(logging.Handler):
    def __init__(self, parent: Connection) -> None:
        super().__init__()
        self._parent = parent

    def emit(self, record: logging.LogRecord) -> None:
        self._parent.send(("log", (record.name, record.levelno, record.getMessage())))


def _die_with_parent(lifeline: int) -> None:
    os.read(lifeline, 1)
    os._exit(1)


def serve(channel: int, lifeline: int, status: int, modules: list[str]) -> None:
    threading.Thread(target=_die_with_parent, args=(lifeline,), daemon=True).start()
    watchdog.attach(mmap.mmap(status, watchdog.STATUS.size))
    parent = Connection(channel)
    forwarder = _Forwarder(parent)
    logging.getLogger().addHandler(logging.NullHandler())
    logging.getLogger("nutchpy").addHandler(forwarder)
    logging.getLogger("nutchpy").setLevel(logging.INFO)
    gc.set_threshold(50_000)
    while True:
        while modules and not parent.poll():
            importlib.import_module(modules.pop(0))
            gc.freeze()
        try:
            function, args = parent.recv()
            reply = ("result", function(*args))
        except Exception as error:
            error.add_note(traceback.format_exc())
            reply = ("error", error)
        forwarder.acquire()
        try:
            parent.send(reply)
        except OSError:
            return  # the parent has gone
        finally:
            forwarder.release()


if __name__ == "__main__":
    serve(int(sys.argv[1]), int(sys.argv[2]), int(sys.argv[3]), sys.argv[4:])
