"""The addresses that pages and feeds point to."""

from collections.abc import Mapping
from urllib.parse import urlencode

from flask import request, url_for

from nutchpy.search.query.syntax import filter_clause

_KEPT = (
    *("query", "start", "hitsPerPage", "hitsPerSite", "hitsPerDup", "dedupField"),
    *("site", "type", "lang", "sort", "reverse"),
)


def is_web_url(url: str) -> bool:
    """Only these are made into links: `javascript:` and its like would run as our own."""
    return url.lower().startswith(("http://", "https://", "ftp://"))


def varied(endpoint: str = "pages.search", **changes: object) -> str:
    """The search that was asked for, with some parameters changed; None drops one."""
    given = {name: request.args.get(name) or None for name in _KEPT} | changes
    return _address(endpoint, given)


def feed(query: str, filters: Mapping[str, str]) -> str:
    """The search as RSS. Nutch's route has no filter parameters, so they join the query."""
    clauses = (str(filter_clause(name, value)) for name, value in filters.items())
    text = " ".join([query, *clauses])
    return varied("apis.opensearch", query=text, **dict.fromkeys(filters))


def about(page: str, url: str, holder: int | None = None, query: str | None = None) -> str:
    """A hit's `cached`, `original`, `explain` or `anchors` page."""
    return _address(f"pages.{page}", {"idx": holder, "id": url, "query": query or None})


def absolute(path: str) -> str:
    return request.host_url.rstrip("/") + path


def _address(endpoint: str, parameters: dict[str, object]) -> str:
    present = {name: value for name, value in parameters.items() if value is not None}
    return f"{url_for(endpoint)}?{urlencode(present)}"
