"""Each site's robots.txt: fetched once, kept for a day, and what to do when it cannot be had."""

import threading
import time
from collections import OrderedDict
from collections.abc import Callable
from dataclasses import dataclass, field

from nutchpy.config.options import http
from nutchpy.config.settings import Settings
from nutchpy.fetching.addresses import WEB_SCHEMES, scheme_of
from nutchpy.fetching.politeness import retry_after
from nutchpy.fetching.redirects import location
from nutchpy.fetching.robots import SIZE_LIMIT, RobotsRules, agent_names
from nutchpy.model.content import FetchError, Request, Response
from nutchpy.model.datum import SECOND
from nutchpy.model.status import ProtocolStatus

MAX_REDIRECTS = 5
_RULES_SECONDS = 86_400
_FAILURE_SECONDS = 300
_CACHE_BYTES = 96 << 20
_SITE_BYTES = 800
_NO_RULES = RobotsRules()


@dataclass(slots=True)
class SiteRobots:
    """What came of asking for robots.txt. Of the three causes, at most one is set."""

    rules: RobotsRules = _NO_RULES
    forbidden: str | None = None
    unreachable: str | None = None
    deferred: str | None = None
    defer_ms: int = 0
    learned: float = field(default_factory=time.monotonic)


class RobotsCache:
    """Thread-safe. Keyed by scheme, host and port; the least recently used go first."""

    def __init__(self, settings: Settings, fetch: Callable[[Request], Response]) -> None:
        self._fetch = fetch
        self._agents = agent_names(settings)
        self._allow_403 = settings[http.ROBOTS_403_ALLOW]
        self._defer = settings[http.ROBOTS_DEFER]
        self._defer_ms = settings[http.ROBOTS_DEFER_DELAY]
        self._lock = threading.Lock()
        self._known: OrderedDict[str, SiteRobots] = OrderedDict()
        self._loading: dict[str, threading.Lock] = {}
        self._weight = 0
        self._round_began = 0.0

    def forget_failures(self) -> None:
        self._round_began = time.monotonic()

    def get(self, root: str, trusted: bool) -> SiteRobots:
        """Raises FetchError if the site is private and `trusted` is false."""
        with self._lock:
            if site := self._fresh(root):
                return site
            loading = self._loading.setdefault(root, threading.Lock())
        try:
            with loading:
                with self._lock:
                    site = self._fresh(root)
                return site or self._keep(root, self._load(root, trusted))
        finally:
            self._loading.pop(root, None)

    def _fresh(self, root: str) -> SiteRobots | None:
        site = self._known.get(root)
        if site is None:
            return None
        self._known.move_to_end(root)
        age = time.monotonic() - site.learned
        if site.unreachable or site.deferred:
            return site if age < _FAILURE_SECONDS and site.learned > self._round_began else None
        return site if age < _RULES_SECONDS else None

    def _keep(self, root: str, site: SiteRobots) -> SiteRobots:
        with self._lock:
            if old := self._known.pop(root, None):
                self._weight -= _SITE_BYTES + old.rules.weight
            self._known[root] = site
            self._weight += _SITE_BYTES + site.rules.weight
            while self._weight > _CACHE_BYTES:
                self._weight -= _SITE_BYTES + self._known.popitem(last=False)[1].rules.weight
        return site

    def _load(self, root: str, trusted: bool) -> SiteRobots:
        url = f"{root}/robots.txt"
        for hop in range(MAX_REDIRECTS + 1):
            try:
                response = self._fetch(Request(url, {}, trusted, SIZE_LIMIT + 1))
            except FetchError as error:
                if error.status != ProtocolStatus.BLOCKED:
                    return SiteRobots(unreachable=str(error))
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
            return SiteRobots(forbidden=f"robots.txt answered 403 ({http.ROBOTS_403_ALLOW.name})")
        if (code >= 500 or code == 429) and self._defer:
            return SiteRobots(
                deferred=f"robots.txt answered {code} ({http.ROBOTS_DEFER.name})",
                defer_ms=max(self._defer_ms, int(retry_after(response.headers) * SECOND)),
            )
        return SiteRobots()
