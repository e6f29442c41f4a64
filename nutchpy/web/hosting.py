"""Runs a WSGI application on Waitress."""

import ipaddress
import logging
import socket
from typing import Any, Self

from flask import Flask
from waitress.server import create_server

from nutchpy.config.options.web import HANDLERS, TRUSTED_PROXY
from nutchpy.config.settings import Settings
from nutchpy.errors import InputError

_MAX_HEADER_BYTES = 1 << 18
_MAX_BODY_BYTES = 1 << 22
_MAX_CONNECTIONS = 500
_IDLE_SECONDS = 30


class Listener:
    """A bound port. Clients that come before `serve` is called wait for it."""

    def __init__(self, host: str, port: int) -> None:
        host = host.strip("[]")
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        try:
            self._socket = socket.create_server((host, port), family=family, backlog=1024)
        except (OSError, TypeError) as error:
            # `create_server` wraps the system's error in one that repeats the address.
            cause = getattr(error.__context__ or error, "strerror", error)
            raise InputError(f"cannot listen on {host} port {port}: {cause}") from None
        address, port = self._socket.getsockname()[:2]
        self.is_local = ipaddress.ip_address(address).is_loopback
        self.url = f"http://[{address}]:{port}/" if ":" in address else f"http://{address}:{port}/"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: object, traceback: object) -> bool:
        """Ctrl-C is how a server ends, even if it comes before `serve` is under way."""
        self._socket.close()
        return isinstance(error, KeyboardInterrupt)

    def serve(self, app: Flask, settings: Settings) -> None:
        """Returns on KeyboardInterrupt."""
        logging.getLogger("waitress.queue").setLevel(logging.ERROR)
        proxy: dict[str, Any] = {}
        if settings[TRUSTED_PROXY]:
            proxy["trusted_proxy"] = settings[TRUSTED_PROXY]
            proxy["trusted_proxy_headers"] = "x-forwarded-for x-forwarded-host x-forwarded-proto"
        create_server(
            app,
            sockets=[self._socket],
            threads=settings[HANDLERS],
            ident="nutchpy",
            max_request_header_size=_MAX_HEADER_BYTES,
            max_request_body_size=_MAX_BODY_BYTES,
            connection_limit=_MAX_CONNECTIONS,
            channel_timeout=_IDLE_SECONDS,
            asyncore_use_poll=True,
            **proxy,
        ).run()
