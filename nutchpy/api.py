"""What `import nutchpy` offers. Each call starts the workers that it needs, and ends them."""

import logging
import signal
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Literal

import pyarrow as pa

from nutchpy.app import open_context, stopping_on_signals, warm_up_for_crawl
from nutchpy.config.options.fetcher import delay_settings
from nutchpy.errors import InputError, NutchError
from nutchpy.jobs import crawl as cycle
from nutchpy.jobs.context import Context
from nutchpy.jobs.exchange.pages import Arrivals, Page, Section, live_pages, single_page
from nutchpy.jobs.holds.news import tell_site_news
from nutchpy.jobs.reports.changes import changes
from nutchpy.jobs.reports.sql.query import query_table
from nutchpy.jobs.reports.unreached import unreached
from nutchpy.jobs.reports.why.answer import Explanation, why
from nutchpy.jobs.shared.filterfaults import filter_faults
from nutchpy.jobs.shared.view import require_crawl
from nutchpy.model.clock import moment
from nutchpy.model.paths import as_strings
from nutchpy.search.results import Results
from nutchpy.search.searcher import Searcher
from nutchpy.storage.layout import CrawlFolder
from nutchpy.storage.unnamed import new_crawl, usual_crawl

__all__ = ["Crawl", "NutchError", "Page", "Section", "crawl", "fetch", "open"]

log = logging.getLogger(__name__)

SettingValues = Mapping[str, object] | None


class Crawl:
    """A crawl folder, from `nutchpy.crawl` or `nutchpy.open`. Each call reads its latest state."""

    dir: Path

    def __init__(self, dir: str | Path, settings: SettingValues = None) -> None:
        folder = Path(dir).expanduser()
        require_crawl(CrawlFolder(folder), "dir=")
        self.dir = folder.absolute()
        self._settings = dict(settings or {})
        self._searcher: Searcher | None = None

    def __repr__(self) -> str:
        return f"Crawl({str(self.dir)!r})"

    def pages(self) -> Iterator[Page]:
        """The current version of each live page, without duplicates, in no particular order."""
        with _context(self._settings) as ctx:
            yield from live_pages(ctx, self.dir)

    def search(
        self, query: str, *, rows: int = 10, start: int = 0, match: Literal["best", "all"] = "best"
    ) -> Results:
        """`query` is as for `nutchpy search`: some words or a question."""
        if self._searcher is None:
            with _context(self._settings) as ctx:
                self._searcher = Searcher(self.dir, ctx.settings)
        self._searcher.refresh()
        return self._searcher.search(query, start, rows, match=match)

    def why(self, url: str) -> Explanation:
        """What became of any URL. Print it to read it."""
        with _running(self._settings) as ctx:
            return why(ctx, self.dir, url)

    def changes(self, since: str | datetime | None = None) -> pa.Table:
        """A row with `url` and `change` for each page that was `added`, `changed` or `gone`.

        `since` is a time or an age such as `7d`; without it, the start of the last run.
        """
        with _running(self._settings) as ctx:
            start = None if since is None else moment(str(since), ctx.now(), "since")
            with changes(ctx, self.dir, start) as found:
                kinds = {"added": found.added, "changed": found.changed, "gone": found.gone}
                rows = [(url, kind) for kind, urls in kinds.items() for url in urls]
        columns = [pa.array([row[n] for row in rows], pa.string()) for n in (0, 1)]
        return pa.table(columns, ["url", "change"])

    def sql(self, query: str) -> pa.Table:
        """One SELECT over the views `pages`, `crawldb`, `linkdb` and `webpage`."""
        with _running(self._settings) as ctx:
            return query_table(ctx, self.dir, query)


def open(dir: str | Path | None = None, *, settings: SettingValues = None) -> Crawl:
    """A crawl that exists. Without `dir`, it is `crawl`, or else the newest `crawl-*`."""
    return Crawl(usual_crawl() if dir is None else dir, settings)


def fetch(url: str, *, settings: SettingValues = None) -> Page:
    """One page, with nothing stored. Redirects are followed, and robots.txt is obeyed."""
    with _running(settings) as ctx:
        ctx.engine.warm_up(single_page.__module__)
        return single_page(ctx, url)


def crawl(
    seeds: str | Path | Sequence[str | Path] = (),
    *,
    dir: str | Path | None = None,
    scope: Literal["host", "domain", "prefix", "none"] | None = None,
    depth: int | Literal["all"] = 5,
    top_n: int | None = None,
    delay: float | Literal["auto"] | None = None,
    refetch: bool = False,
    sitemaps: bool = False,
    render: Literal["auto", "none"] | None = None,
    semantic: bool = False,
    index: bool = True,
    settings: SettingValues = None,
    on_page: Callable[[Page], object] | None = None,
) -> Crawl:
    """Do what `nutchpy crawl` does. `seeds` are URLs, or files or folders that list URLs.

    `on_page` is called in this thread with each page that is downloaded. Where the command would
    exit with 255, this raises NutchError; the pages are kept either way.
    """
    seeds = as_strings(seeds)
    if not seeds and dir is None:
        raise InputError("name a URL, a seed file or a folder of them, or a crawl's dir")
    folder = new_crawl() if dir is None else Path(dir).expanduser()
    plan = cycle.Plan(
        depth=None if depth == "all" else depth,
        top_n=top_n,
        scope=scope,
        refetch=refetch,
        sitemaps=sitemaps,
        index=index,
        semantic=semantic,
        render=render,
    )
    given = dict(settings or {}) | ({} if delay is None else delay_settings(delay))
    with _running(given) as ctx:
        outcome = _run(ctx, folder, seeds, plan, on_page)
        for warning in unreached(plan, outcome, partial(_next_call, folder, bool(given))):
            log.warning("%s", warning)
        tell_site_news(ctx, folder, outcome.sites)
    if outcome.sites.alerts:
        raise NutchError("\n".join(outcome.sites.alerts))
    if outcome.every_fetch_failed:
        raise NutchError(f"every fetch failed; nutchpy.open({str(folder)!r}).why(URL) says why")
    if faults := filter_faults(*outcome.counts.values()):
        raise NutchError(faults)
    if errors := outcome.counts["index"]["errors_total"]:
        raise NutchError(f"{errors} pages could not be indexed, as the warnings say")
    return Crawl(folder, given)


def _run(
    ctx: Context,
    folder: Path,
    seeds: Sequence[str],
    plan: cycle.Plan,
    on_page: Callable[[Page], object] | None,
) -> cycle.Outcome:
    warm_up_for_crawl(ctx, plan.index)
    if on_page is None:
        return cycle.crawl(ctx, folder, seeds, plan)
    if not ctx.engine.is_local:
        raise InputError("on_page needs the local engine; use pages() when the crawl has ended")
    arrivals = Arrivals(ctx, on_page)
    watched = replace(ctx, watchers=[arrivals])
    return cycle.crawl(watched, folder, seeds, plan, lambda step, counts: arrivals.deliver())


def _next_call(
    folder: Path, has_settings: bool, seed: str = "", refetch: bool = False, render: bool = False
) -> str:
    arguments = [repr(seed)] * bool(seed) + [f"dir={str(folder)!r}", "depth='all'"]
    arguments += ["refetch=True"] * refetch + ["render='auto'"] * render + ["..."] * has_settings
    return f"nutchpy.crawl({', '.join(arguments)})"


@contextmanager
def _context(settings: SettingValues) -> Iterator[Context]:
    values = {
        name: ",".join(map(str, value)) if isinstance(value, list | tuple) else value
        for name, value in (settings or {}).items()
    }
    with open_context(values, tool_file="crawl-tool.xml") as ctx:
        yield ctx


@contextmanager
def _running(settings: SettingValues) -> Iterator[Context]:
    """Ctrl-C lets a fetch commit what it has, unless the program handles Ctrl-C itself."""
    is_ours = (
        threading.current_thread() is threading.main_thread()
        and signal.getsignal(signal.SIGINT) is signal.default_int_handler
    )
    with _context(settings) as ctx, stopping_on_signals(ctx.stop, [signal.SIGINT] * is_ours):
        yield ctx
