"""`protocol-playwright`: pages as they stand after their scripts have run in Chromium."""

import fnmatch
import time

from nutchpy.config.options import fetcher, http
from nutchpy.config.settings import Settings
from nutchpy.errors import MissingExtraError
from nutchpy.fetching.addresses import WEB_SCHEMES
from nutchpy.fetching.fetcher import Fetcher
from nutchpy.model.content import Content, FetchError, Request, Response
from nutchpy.model.datum import SECOND, FetchRecord
from nutchpy.model.plugins import Rejected
from nutchpy.model.status import ProtocolStatus, Status
from nutchpy.model.urls import host_of
from nutchpy.plugins.protocols.http.body import effective_limit
from nutchpy.plugins.protocols.http.with_curl import CurlProtocol

_MOST_REDIRECTS = 5
# These describe the page as it was sent, not as it was rendered.
_STALE_HEADERS = ("content-type", "content-length", "content-encoding", "etag", "last-modified")


class PlaywrightProtocol:
    """The browser has no network. A fetcher makes its requests, under the crawl's usual rules."""

    schemes: tuple[str, ...] = WEB_SCHEMES

    def __init__(self, settings: Settings) -> None:
        try:
            from nutchpy.plugins.protocols.http.browser import Browser
        except ModuleNotFoundError:
            raise MissingExtraError("protocol-playwright", "playwright") from None
        self._browser = Browser(settings)
        self._hosts = [name.lower() for name in settings[http.RENDER_HOSTS]]
        self._limit = effective_limit(settings[http.CONTENT_LIMIT])
        self._plain = CurlProtocol(settings)
        # Giving up on a host is for the fetcher that calls this plugin.
        never_giving_up = settings.with_values({fetcher.MAX_FAILURES.name: -1})
        self._fetcher = Fetcher(never_giving_up, [self._plain], lambda: int(time.time() * SECOND))

    def fetch(self, request: Request) -> Response:
        host = host_of(request.url)
        is_page = request.content_limit is None  # robots.txt and sitemaps bring their own limit
        if not (is_page and any(fnmatch.fnmatchcase(host, name) for name in self._hosts)):
            return self._plain.fetch(request)
        # Never conditional: an unchanged shell says nothing about what its scripts will show.
        fetched = self._fetcher.get(request.url, trusted=request.allow_private)
        record, content = fetched.record, fetched.content
        if content is None:
            return _response_without_content(record)
        headers, body, truncated = content.headers, content.body, content.truncated
        if content.http_code == 200 and content.content_type == "text/html":
            html = self._browser.render(content, lambda *asked: self._resource(record, *asked))
            body = html.encode(errors="replace")
            body, truncated = body[: self._limit], truncated or len(body) > self._limit
            headers = [pair for pair in headers if pair[0].lower() not in _STALE_HEADERS]
            headers.append(("Content-Type", "text/html; charset=utf-8"))
        return Response(
            content.http_code, headers, body, truncated, record.address, record.links_trusted
        )

    def close(self) -> None:
        self._browser.close()
        self._fetcher.close()

    def _resource(self, page: FetchRecord, url: str, is_script: bool) -> Content | None:
        # Another host's data may be fetched with credentials, so a page must not read it.
        def follow(source: str, target: str) -> str | Rejected:
            is_allowed = is_script or host_of(target) == host_of(page.url)
            return target if is_allowed else Rejected("another host")

        if isinstance(follow(page.url, url), Rejected):
            return None
        fetched = self._fetcher.get(
            url, trusted=page.links_trusted, redirects=_MOST_REDIRECTS, follow=follow
        )
        return fetched.content if fetched.record.status == Status.FETCH_SUCCESS else None


def _response_without_content(record: FetchRecord) -> Response:
    """Turn the inner fetcher's record back into the error answer, or raise its failure."""
    if record.http_code is None:
        status = ProtocolStatus(record.protocol_status or ProtocolStatus.EXCEPTION)
        raise FetchError(record.protocol_message or record.reason or status.label, status)
    seconds = ((record.retry_time or record.fetch_time) - record.fetch_time) // SECOND
    return Response(record.http_code, [("Retry-After", str(seconds))], address=record.address)
