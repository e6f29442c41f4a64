"""Each site's robots.txt: fetched once, kept for a day, and what to do when it cannot be had."""

import threading
from collections.abc import Callable
from dataclasses import dataclass

from cachetools import TLRUCache

from nutchpy.config.options import http
from nutchpy.config.settings import Settings
from nutchpy.fetching.addresses import WEB_SCHEMES, scheme_of
from nutchpy.fetching.politeness import retry_after
from nutchpy.fetching.redirects import location
from nutchpy.fetching.robots import SIZE_LIMIT, RobotsRules, agent_names
from nutchpy.model.content import FetchError, Request, Response
from nutchpy.model.datum import SECOND
from nutchpy.model.reasons import Reason, ReasonCode
from nutchpy.model.status import ProtocolStatus

MAX_REDIRECTS = 5
_RULES_SECONDS = 86_400
_FAILURE_SECONDS = 300
_CACHE_BYTES = 96 << 20
_SITE_BYTES = 800
_NO_RULES = RobotsRules()


@dataclass(slots=True)
class SiteRobots:
    """A site's rules, or one of three reasons why there are none to go by."""

    rules: RobotsRules = _NO_RULES
    forbidden: Reason | None = None
    unreachable: Reason | None = None
    deferred: Reason | None = None
    defer_ms: int = 0

    @property
    def is_failure(self) -> bool:
        return bool(self.unreachable or self.deferred)


class RobotsCache:
    """Thread-safe. Keyed by scheme, host and port; the least recently used go first."""

    def __init__(self, settings: Settings, fetch: Callable[[Request], Response]) -> None:
        self._fetch = fetch
        self._agents = agent_names(settings)
        self._allow_403 = settings[http.ROBOTS_403_ALLOW]
        self._defer = settings[http.ROBOTS_DEFER]
        self._defer_ms = settings[http.ROBOTS_DEFER_DELAY]
        self._lock = threading.Lock()
        self._known: TLRUCache[str, SiteRobots] = TLRUCache(
            _CACHE_BYTES, _expiry, getsizeof=lambda site: _SITE_BYTES + site.rules.weight
        )
        # One thread requests a site's file while the others wait for it.
        self._loading: dict[str, threading.Lock] = {}

    def forget_failures(self) -> None:
        with self._lock:
            for root in list(self._known):
                if (site := self._known.get(root)) and site.is_failure:
                    self._known.pop(root, None)

    def get(self, root: str, trusted: bool) -> SiteRobots:
        """Raises FetchError if the site is private and `trusted` is false."""
        with self._lock:
            if site := self._known.get(root):
                return site
            loading = self._loading.setdefault(root, threading.Lock())
        try:
            with loading:
                with self._lock:
                    site = self._known.get(root)
                if site is None:
                    site = self._load(root, trusted)
                    with self._lock:
                        self._known[root] = site
                return site
        finally:
            self._loading.pop(root, None)

    def _load(self, root: str, trusted: bool) -> SiteRobots:
        url = f"{root}/robots.txt"
        for hop in range(MAX_REDIRECTS + 1):
            try:
                response = self._fetch(Request(url, {}, trusted, SIZE_LIMIT + 1))
            except FetchError as error:
                if error.status != ProtocolStatus.BLOCKED:
                    return SiteRobots(
                        unreachable=ReasonCode.ROBOTS_UNREACHABLE.reason(detail=error)
                    )
                if hop == 0:
                    raise
                break
            if not 300 <= response.code < 400:
                return self._read(response)
            target = location(url, response.headers)
            if target is None or scheme_of(target) not in WEB_SCHEMES:
                break
            url, trusted = target, response.private
        # A redirect that cannot be followed counts as a missing file (RFC 9309, 2.3.1.2).
        return SiteRobots()

    def _read(self, response: Response) -> SiteRobots:
        code = response.code
        if 200 <= code < 300:
            return SiteRobots(RobotsRules(response.body, self._agents))
        if code == 403 and not self._allow_403:
            return SiteRobots(forbidden=ReasonCode.ROBOTS_FORBIDDEN.reason())
        if (code >= 500 or code == 429) and self._defer:
            return SiteRobots(
                deferred=ReasonCode.ROBOTS_DEFERRED.reason(http_code=code),
                defer_ms=max(self._defer_ms, int(retry_after(response.headers) * SECOND)),
            )
        return SiteRobots()


def _expiry(root: str, site: SiteRobots, now: float) -> float:
    return now + (_FAILURE_SECONDS if site.is_failure else _RULES_SECONDS)
