"""Answering one line at a time, from standard input or a loopback port."""

import logging
import socketserver
import sys
import threading
from collections.abc import Callable
from typing import Any

import click

from nutchpy.cli.support.arguments import together
from nutchpy.cli.support.output import say
from nutchpy.errors import InputError, NutchError

log = logging.getLogger(__name__)

MAX_LINE_BYTES = 65_536
_IDLE_SECONDS = 60


LISTEN = together(
    click.option(
        "-listen",
        type=click.IntRange(0, 65_535),
        metavar="PORT",
        help="Answer lines sent to this port of 127.0.0.1.",
    ),
    click.option(
        "-keepClientCnxOpen", "keep_open", is_flag=True, help="Answer many lines a connection."
    ),
)
STDIN = click.option("-stdin", is_flag=True, help="Read a URL from each line of standard input.")


def answer_lines(answer: Callable[[str], str], listen: int | None, keep_open: bool = False) -> None:
    """Answer each line that is not blank: on the port if there is one, else on standard input."""
    if listen is not None:
        _listen(answer, listen, keep_open)
        return
    for raw in sys.stdin.buffer:
        if line := _decoded(raw):
            say(answer(line))


def _decoded(raw: bytes) -> str:
    return raw.decode("utf-8-sig", "replace").strip()


def _listen(answer: Callable[[str], str], port: int, keep_open: bool) -> None:
    one_at_a_time = threading.Lock()

    class Handler(socketserver.StreamRequestHandler):
        timeout = _IDLE_SECONDS

        def handle(self) -> None:
            while line := _decoded(self.rfile.readline(MAX_LINE_BYTES)):
                try:
                    with one_at_a_time:
                        reply = answer(line)
                except NutchError as error:
                    reply = f"error: {error}"
                self.wfile.write(f"{reply}\n".encode())
                if not keep_open:
                    return

    class Server(socketserver.ThreadingTCPServer):
        allow_reuse_address = daemon_threads = True

        def handle_error(self, request: Any, client_address: Any) -> None:
            log.warning("dropped a connection: %s", sys.exception())

    try:
        server = Server(("127.0.0.1", port), Handler)
    except OSError as error:
        raise InputError(f"cannot listen on 127.0.0.1:{port}: {error.strerror}") from None
    with server:
        log.info("listening on 127.0.0.1:%d", server.server_address[1])
        server.serve_forever()
