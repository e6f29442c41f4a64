"""Standard streams that may be closed, or whose reader may go away, and the exit statuses."""

import io
import os
import signal
import sys
from contextlib import suppress
from typing import Any

NOTHING_DUE = 1
CUT_OFF = 128 + signal.SIGPIPE
FAILURE = 255


class _Output(io.FileIO):
    """Remembers that output was lost, however the error is handled further up."""

    status = 0

    def write(self, data: Any) -> int:
        try:
            return super().write(data)
        except OSError as error:
            self.status = CUT_OFF if isinstance(error, BrokenPipeError) else FAILURE
            if self.fileno() == 2:
                return len(data)  # the work goes on without its progress lines
            if self.status == CUT_OFF:
                # Not an OSError, which a step could take for a fault in its own files.
                raise SystemExit(CUT_OFF) from None
            error.filename = "standard output"
            raise


class StandardStreams:
    """Replaces this process's streams with ones that write UTF-8 in any locale."""

    def __init__(self) -> None:
        _fill_closed_descriptors()
        self._outputs = [_Output(descriptor, "w", closefd=False) for descriptor in (1, 2)]
        sys.stdin = sys.stdin or io.TextIOWrapper(io.BytesIO())
        sys.stdout, sys.stderr = (
            io.TextIOWrapper(
                io.BufferedWriter(output),
                "utf-8",
                "backslashreplace",
                line_buffering=output.fileno() == 2 or output.isatty(),
            )
            for output in self._outputs
        )

    def finish(self, status: int) -> int:
        """Flush, and return the exit status. Lost output changes it, unless the command failed."""
        for stream in (sys.stdout, sys.stderr):
            with suppress(OSError, SystemExit):
                stream.flush()
        lost = max(output.status for output in self._outputs)
        return lost if lost and status in (0, NOTHING_DUE) else status


def _fill_closed_descriptors() -> None:
    """Otherwise a crawl's file would get the number, and a library's messages would land in it."""
    closed = [n for n, stream in enumerate((sys.stdin, sys.stdout, sys.stderr)) if stream is None]
    for _ in closed:
        os.set_inheritable(os.open(os.devnull, os.O_RDWR), True)  # takes the lowest free number
    for descriptor in set(closed) - {0}:
        # A closed output then behaves like any other that nobody reads.
        reader, writer = os.pipe()
        os.dup2(writer, descriptor)
        os.close(reader)
        os.close(writer)
