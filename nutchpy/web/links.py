"""The addresses that pages and feeds point to."""

from urllib.parse import urlencode

from flask import request, url_for

from nutchpy.search.query.syntax import filter_clause
from nutchpy.web.sources.base import Question

_KEPT = (
    *("query", "start", "hitsPerPage", "hitsPerSite", "hitsPerDup", "dedupField"),
    *("site", "type", "lang", "sort", "reverse", "match"),
)


def is_web_url(url: str) -> bool:
    """Only these are made into links: `javascript:` and its like would run as our own."""
    return url.lower().startswith(("http://", "https://", "ftp://"))


def varied(endpoint: str = "pages.search", **changes: object) -> str:
    """The search that was asked for, with some parameters changed; None drops one."""
    given = {name: request.args.get(name) or None for name in _KEPT} | changes
    return _address(endpoint, given)


def feed(question: Question) -> str:
    """The search as RSS. Nutch's route has no filter parameters, so they join the query."""
    clauses = (str(filter_clause(name, value)) for name, value in question.filters.items())
    text = " ".join([question.text, *clauses])
    return varied(
        "apis.opensearch", query=text, match=question.match, **dict.fromkeys(question.filters)
    )


def about(page: str, url: str, holder: int | None = None, query: str | None = None) -> str:
    """A hit's `cached`, `original`, `explain` or `anchors` page."""
    match = request.args.get("match") if query else None
    return _address(
        f"pages.{page}", {"idx": holder, "id": url, "query": query or None, "match": match}
    )


def absolute(path: str) -> str:
    return request.host_url.rstrip("/") + path


def _address(endpoint: str, parameters: dict[str, object]) -> str:
    present = {name: value for name, value in parameters.items() if value is not None}
    return f"{url_for(endpoint)}?{urlencode(present)}"
