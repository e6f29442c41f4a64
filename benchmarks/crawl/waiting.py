"""Crawls that wait: for the slowest site, and for one round after another."""

import threading
from contextlib import ExitStack, contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from itertools import pairwise
from shutil import rmtree
from time import monotonic

from measure import LOOPBACK_ONLY, median, nutchpy, show
from sites import require_same, stored

LEVELS = 7


class Handler(SimpleHTTPRequestHandler):
    def do_GET(self):
        if self.path != "/robots.txt":
            self.server.times.append(monotonic())
        super().do_GET()

    def log_message(self, *_):
        pass


@contextmanager
def layered_site(folder, host, widths):
    """Level N has `widths[N]` pages, and its first page links to all of the next."""
    root = folder / host
    root.mkdir()
    levels = [[f"{level}-{n}.html" for n in range(width)] for level, width in enumerate(widths)]
    for names, below in pairwise([*levels, []]):
        for name in names:
            links = "".join(f'<a href="{link}">on</a> ' for link in below if name == names[0])
            (root / name).write_text(f"<title>{name}</title><p>Page {name} of {host}. {links}")
    with ThreadingHTTPServer((host, 0), partial(Handler, directory=root)) as server:
        server.times, server.seed = [], f"http://{host}:{server.server_port}/0-0.html"
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


def crawl(folder, servers, *flags):
    rmtree(folder / "crawl", ignore_errors=True)
    seeds = [server.seed for server in servers]
    fixed = ("-dir", "crawl", "-depth", "all", "-noIndex", "-D", LOOPBACK_ONLY)
    return nutchpy(folder, "crawl", *seeds, *fixed, *flags)


def long_tail(folder, runs, pages=50, delay=0.2):
    print(f"Six sites with a level of {pages} pages, each at another depth, and a {delay} s delay")
    flags = ("-scope", "host", "-delay", delay)
    with ExitStack() as stack:
        shapes = [[pages if at == n else 1 for at in range(LEVELS)] for n in range(1, LEVELS)]
        servers = [
            stack.enter_context(layered_site(folder, f"127.0.8.{n}", widths))
            for n, widths in enumerate(shapes, 1)
        ]
        in_rounds = crawl(folder, servers, *flags, "-Dfetcher.ahead=false")
        expected, alone, together = stored(folder, "parse_data"), [], []
        for _ in range(runs):
            alone.append(crawl(folder, servers[-1:], *flags))
            together.append(crawl(folder, servers, *flags))
            require_same(stored(folder, "parse_data"), expected)
    alone, together = median(alone), median(together)
    gap = min(b - a for server in servers for a, b in pairwise(server.times))
    show("one site alone", alone)
    show(
        "all, with fetcher.ahead=false", in_rounds, f"{in_rounds.seconds / alone.seconds:.2f} times"
    )
    show("all", together, f"{together.seconds / alone.seconds:.2f} times; shortest gap {gap:.3f} s")


def rounds(folder, runs, length=60):
    print(f"One more round, on a chain of {length} pages")
    with (
        layered_site(folder, "127.0.8.1", [1]) as short,
        layered_site(folder, "127.0.8.2", [1] * length) as chain,
    ):
        for label, flags in (("", ()), (", with -scope host", ("-scope", "host"))):
            # Numbered pages this far from the seed would be taken for an endless series.
            words = ("-delay", 0, f"-Ddb.trap.max.series.distance={length}", *flags)
            one, many = (
                median([crawl(folder, [site], *words) for _ in range(runs)])
                for site in (short, chain)
            )
            require_same({len(stored(folder, "parse_data"))}, {length})
            cpu = (many.cpu - one.cpu) / (length - 1)
            show(f"{length} rounds{label}", many, f"{cpu:.3f} CPU s a round")
