"""Which proxy, if any, a site is reached through."""

import fnmatch
import ipaddress
import os
from dataclasses import dataclass, field
from urllib.parse import unquote, urlsplit

from nutchpy.config.options import http
from nutchpy.config.settings import Settings
from nutchpy.errors import ConfigError
from nutchpy.fetching.addresses import WEB_SCHEMES, Origin
from nutchpy.plugins.protocols.http.credentials import basic_token


@dataclass(frozen=True)
class Proxy:
    url: str  # without user info
    authorization: str = field(default="", repr=False)


class Proxies:
    def __init__(self, settings: Settings) -> None:
        self._exceptions = [name.lower() for name in settings[http.PROXY_EXCEPTIONS]]
        self._no_proxy: list[str] = []
        self._by_scheme: dict[str, Proxy] = {}
        if host := settings[http.PROXY_HOST].strip():
            proxy = _parse(host, http.PROXY_HOST.name, settings[http.PROXY_PORT])
            if user := settings[http.PROXY_USERNAME]:
                proxy = Proxy(proxy.url, basic_token(f"{user}:{settings[http.PROXY_PASSWORD]}"))
            self._by_scheme = dict.fromkeys(WEB_SCHEMES, proxy)
            return
        self._no_proxy = _variable("no_proxy").lower().replace(",", " ").split()
        for scheme in WEB_SCHEMES:
            name = f"{scheme}_proxy" if _variable(f"{scheme}_proxy") else "all_proxy"
            if url := _variable(name):
                self._by_scheme[scheme] = _parse(url, name, None)

    def choose(self, origin: Origin) -> Proxy | None:
        if any(fnmatch.fnmatchcase(origin.host, name) for name in self._exceptions):
            return None
        if any(_covers(item, origin) for item in self._no_proxy):
            return None
        return self._by_scheme.get(origin.scheme)


def _variable(name: str) -> str:
    return os.environ.get(name, os.environ.get(name.upper(), "")).strip()


def _parse(text: str, source: str, default_port: int | None) -> Proxy:
    problem = ConfigError(f"{source}: expected an HTTP proxy, such as http://proxy.example:3128")
    try:
        parts = urlsplit(text if "://" in text else f"http://{text}")
        port = parts.port or default_port or (443 if parts.scheme == "https" else 80)
    except ValueError:
        raise problem from None
    if parts.scheme not in WEB_SCHEMES or not parts.hostname:
        raise problem
    host = f"[{parts.hostname}]" if ":" in parts.hostname else parts.hostname
    account = f"{unquote(parts.username or '')}:{unquote(parts.password or '')}"
    return Proxy(f"{parts.scheme}://{host}:{port}", basic_token(account) if parts.username else "")


def _covers(item: str, origin: Origin) -> bool:
    """Whether an item of `no_proxy` (`*`, a domain, `host:port` or a range) names the site."""
    try:
        network = ipaddress.ip_network(item.strip("[]"), strict=False)
        return ipaddress.ip_address(origin.host.strip("[]")) in network
    except ValueError:
        suffix = "." + item.lstrip("*.")
        names = (f".{origin.host}", f".{origin.host}:{origin.port}")
        return item == "*" or any(name.endswith(suffix) for name in names)
