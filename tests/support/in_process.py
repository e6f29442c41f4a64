"""Runs a command line in this interpreter, and puts back all that a process would not share."""

import io
import logging
import os
import sys
import time
from concurrent.futures import wait
from contextlib import ExitStack, chdir, contextmanager
from unittest import mock

from nutchpy.cli.main import run
from nutchpy.engine.local import LocalEngine


def run_in_process(args, folder, env, stdin):
    """The exit status, standard output and standard error."""
    given, out, err = _stream(stdin), _stream(), _stream()
    with ExitStack() as stack:
        stack.enter_context(chdir(folder))
        stack.callback(time.tzset)
        stack.enter_context(mock.patch.dict(os.environ, env, clear=True))
        time.tzset()
        stack.enter_context(mock.patch.multiple(sys, stdin=given, stdout=out, stderr=err))
        stack.enter_context(_logging_restored())
        stack.enter_context(mock.patch("nutchpy.app.LocalEngine", _BorrowedEngine))
        status = run(args)
    return status, _written(out), _written(err)


def _stream(text=""):
    return io.TextIOWrapper(io.BytesIO(text.encode()), "utf-8", "backslashreplace")


def _written(stream):
    stream.seek(0)
    return stream.read()


@contextmanager
def _logging_restored():
    loggers = [logging.getLogger(), logging.getLogger("nutchpy")]
    before = [(logger.level, logger.propagate, logger.handlers[:]) for logger in loggers]
    try:
        yield
    finally:
        for logger, (level, propagate, handlers) in zip(loggers, before, strict=True):
            logger.setLevel(level)
            logger.propagate, logger.handlers = propagate, handlers


_idle_engines = {}


class _BorrowedEngine:
    """A real engine whose workers outlive the command, since starting one takes half a second."""

    def __init__(self, slots):
        self._key = slots, frozenset(os.environ.items())  # workers inherit the environment
        self._engine = _idle_engines.pop(self._key, None) or LocalEngine(slots)
        self._tasks = []

    def __getattr__(self, name):
        return getattr(self._engine, name)

    def submit(self, function, *args):
        self._tasks.append(self._engine.submit(function, *args))
        return self._tasks[-1]

    def close(self):
        if wait(self._tasks, timeout=0).not_done:
            self._engine.close()  # an abandoned task must stop with its command
        else:
            _idle_engines[self._key] = self._engine
