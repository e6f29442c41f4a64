"""Driving a fetcher in this process, and servers that break the rules of HTTP."""

import contextlib
import itertools
import socket
import threading

from nutchpy.config.settings import Settings
from nutchpy.fetching.fetcher import Fetcher
from nutchpy.jobs.context import wall_clock
from nutchpy.model.datum import CrawlDatum
from nutchpy.plugins.registry import Plugins

OK = b"HTTP/1.1 200 OK\r\n"


def anywhere(source, target):
    return target


class Harness:
    def __init__(self, properties, conf):
        defaults = {"http.agent.name": "testbot", "fetcher.server.delay": 0}
        settings = Settings.of(defaults | properties, [conf])
        self.fetcher = Fetcher(settings, Plugins(settings).instances("protocols"), wall_clock)

    def batches(self, *entries, follow=anywhere, stop=None):
        """A URL stands for a seed."""
        listed = (CrawlDatum(e, trusted=True) if isinstance(e, str) else e for e in entries)
        return self.fetcher.run(listed, follow, stop or threading.Event())

    def fetch(self, *entries, **options):
        return list(itertools.chain.from_iterable(self.batches(*entries, **options)))

    def records(self, *entries, **options):
        return {item.record.url: item.record for item in self.fetch(*entries, **options)}

    def get(self, url, **options):
        return self.fetcher.get(url, **{"obey_robots": False} | options)


def gaps(site):
    """Seconds between the starts of a site's page requests."""
    times = [hit.time for hit in site.hits if hit.path != "/robots.txt"]
    return [later - earlier for earlier, later in itertools.pairwise(times)]


def framed(body, *headers, status=OK):
    lines = [*headers, f"Content-Length: {len(body)}", ""]
    return status + "".join(f"{line}\r\n" for line in lines).encode("latin-1") + body


def chunk(data):
    return b"%x\r\n%s\r\n" % (len(data), data)


class Wire:
    """`answer` is bytes, or a function from the request's head to bytes or pieces of them.

    The connection is closed after an answer unless `keep_alive`, and always after an empty one.
    """

    def __init__(self, answer, host="127.0.4.1", keep_alive=False, tls=None):
        self.heads = []
        self.connections = 0
        self._answer = answer if callable(answer) else lambda head: answer
        self._keep_alive = keep_alive
        self._tls = tls
        self._listener = socket.create_server((host, 0), backlog=256)
        self.host, self.port = self._listener.getsockname()
        threading.Thread(target=self._accept, daemon=True).start()

    def url(self, path="/"):
        return f"{'https' if self._tls else 'http'}://{self.host}:{self.port}{path}"

    def close(self):
        with contextlib.suppress(OSError):
            self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()

    def _accept(self):
        with contextlib.suppress(OSError):
            while True:
                connection, _ = self._listener.accept()
                self.connections += 1
                threading.Thread(target=self._guarded, args=(connection,), daemon=True).start()

    def _guarded(self, connection):
        with contextlib.suppress(OSError):
            if self._tls:
                connection = self._tls.wrap_socket(connection, server_side=True)
            with connection:
                self.converse(connection)

    def converse(self, connection):
        while head := self.read_head(connection):
            answer = self._answer(head)
            for piece in [answer] if isinstance(answer, bytes) else answer:
                connection.sendall(piece)
            if not (self._keep_alive and answer):
                return

    def read_head(self, connection):
        data = b""
        while not data.endswith(b"\r\n\r\n"):
            if not (more := connection.recv(65536)):
                return None
            data += more
        self.heads.append(data.decode("latin-1"))
        return self.heads[-1]
