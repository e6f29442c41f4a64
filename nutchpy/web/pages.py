"""The search page, and the pages about one hit."""

import re
from dataclasses import replace
from pathlib import PurePosixPath
from typing import TypeVar
from urllib.parse import urlsplit

from flask import Blueprint, Response, abort, make_response, render_template

from nutchpy.search.query.best import BEST
from nutchpy.search.query.syntax import literal_search
from nutchpy.web import arguments
from nutchpy.web.cached import inert
from nutchpy.web.guards import OWN_PAGE, POLICY
from nutchpy.web.sources.base import Answer, CachedPage, Question, Source, UnavailableError

T = TypeVar("T")

_HITS_PER_SITE = 2
_PAGES_EACH_WAY = 3
_MEDIA_TYPE = re.compile(r"[\w.+-]+/[\w.+-]+", re.ASCII)
_ROBOTS = "User-agent: *\nAllow: /$\nDisallow: /\n"


def pages(source: Source) -> Blueprint:
    routes = Blueprint("pages", __name__)

    @routes.get("/", endpoint="home")
    @routes.get("/search.jsp")
    def search() -> str:
        return _search_page(source)

    @routes.get("/explain.jsp")
    def explain() -> str:
        (url, holder), query = arguments.page_address(), arguments.text("query")
        found = _present(source.explain(url, holder, Question(query, match=arguments.match(BEST))))
        return render_template("explain.html", page=found, holder=holder, query=query)

    @routes.get("/anchors.jsp")
    def anchors() -> str:
        (url, holder), query = arguments.page_address(), arguments.text("query")
        found = _present(source.anchors(url, holder))
        return render_template("anchors.html", page=found, holder=holder, query=query)

    @routes.get("/cached.jsp")
    def cached() -> Response:
        return _cached_page(source)

    @routes.get("/servlet/cached")
    def original() -> Response:
        return _download(_allowed(source.copy(*arguments.page_address(), True)))

    @routes.get("/robots.txt")
    def robots() -> Response:
        return Response(_ROBOTS, mimetype="text/plain")

    return routes


def _search_page(source: Source) -> str:
    question = arguments.question(
        arguments.number("hitsPerPage", 0) or arguments.DEFAULT_ROWS,
        arguments.number("hitsPerSite", arguments.default_per_site(_HITS_PER_SITE)),
        chosen=arguments.filters(),
        usual_match=BEST,
    )
    answer = source.search(question)
    if not question.text:
        return render_template("home.html", answer=answer)
    if answer.missing and not answer.facets:
        raise UnavailableError("No searcher is answering; try again in a moment.")
    starts = _page_starts(question, answer)
    return render_template(
        "results.html",
        query=question.text,
        question=replace(question, per_group=question.limit_in(answer.facets)),
        answer=answer,
        starts=starts,
        literal=literal_search(question.text),
    )


def _page_starts(question: Question, answer: Answer) -> range:
    """Where the nearby pages start. When hits are grouped, only the next is known to exist."""
    start, rows = question.start, question.rows
    last = start + rows if answer.results.has_more else start
    if last > start and not question.limit_in(answer.facets):
        last = max(last, min(start + _PAGES_EACH_WAY * rows, answer.results.total - 1))
    first = max(start % rows, start - _PAGES_EACH_WAY * rows)
    return range(first, min(last, arguments.MAX_START) + 1, rows)


def _cached_page(source: Source) -> Response:
    (url, holder), query = arguments.page_address(), arguments.text("query")
    copy = _allowed(source.copy(url, holder, False))
    markup = inert(copy.html, url)
    page = render_template("cached.html", page=copy, markup=markup, holder=holder, query=query)
    response = make_response(page)
    # Should anything get past the sanitizer, it has no origin and no scripts.
    response.headers[POLICY] = f"{OWN_PAGE}; sandbox allow-forms allow-downloads"
    response.headers["X-DNS-Prefetch-Control"] = "off"
    return response


def _download(copy: CachedPage) -> Response:
    known = _MEDIA_TYPE.fullmatch(copy.media_type)
    response = Response(
        copy.original, content_type=known[0] if known else "application/octet-stream"
    )
    name = re.sub(r"[^\w.-]", "_", PurePosixPath(urlsplit(copy.document.id).path).name, flags=re.A)
    response.headers.set("Content-Disposition", "attachment", filename=name[-100:] or "index")
    response.headers[POLICY] = "default-src 'none'; sandbox"
    return response


def _allowed(copy: CachedPage | None) -> CachedPage:
    if copy is None:
        abort(404, "No copy of that page is stored.")
    if copy.forbidden:
        abort(403, "That page asks search engines not to show a copy of it (noarchive).")
    return copy


def _present(found: T | None) -> T:
    if found is None:
        abort(404, "That page is not in the index.")
    return found
