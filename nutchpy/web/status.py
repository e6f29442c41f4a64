"""The status page: the crawl's `status` as charts, and `why` as a form."""

import threading
from pathlib import Path

from flask import Blueprint, abort, render_template, request

from nutchpy.jobs.context import Context
from nutchpy.jobs.reports.status import status
from nutchpy.jobs.reports.why.answer import MAX_URL_LENGTH, why
from nutchpy.storage.crawldb import CrawlDb
from nutchpy.storage.layout import CrawlFolder
from nutchpy.web.sources.base import UnavailableError

# `status` and `why` read the whole crawl. They run one at a time, and leave threads for searches.
_MOST_WAITING = 4


def status_page(ctx: Context, folder: Path) -> Blueprint:
    routes = Blueprint("status", __name__)
    waiting, turn = threading.Semaphore(_MOST_WAITING), threading.Lock()

    def render(url: str) -> str:
        if url:
            return render_template("why.html", why=why(ctx, folder, url))
        return render_template("status.html", status=status(ctx, folder))

    @routes.get("/status")
    def show() -> str:
        url = request.args.get("url", "").strip()
        if len(url) > MAX_URL_LENGTH:
            abort(400, f"url has {len(url)} characters; the limit is {MAX_URL_LENGTH}.")
        if not CrawlDb(CrawlFolder(folder).crawldb).exists():
            raise UnavailableError("This server's folder holds no crawldb to report on.")
        if not waiting.acquire(blocking=False):
            raise UnavailableError("The status page is busy; try again in a moment.")
        try:
            with turn:
                return render(url)
        finally:
            waiting.release()

    return routes
