"""Where a URL points: its origin, its IP addresses, and whether those are private."""

import ipaddress
import re
import socket
import time
from functools import lru_cache
from typing import NamedTuple

import ada_url

from nutchpy.config.options.http import PRIVATE_NETWORKS
from nutchpy.config.settings import Settings
from nutchpy.errors import ConfigError
from nutchpy.fetching.resources import raise_if_local, require_spare_resources
from nutchpy.model.content import FetchError
from nutchpy.model.status import ProtocolStatus

WEB_SCHEMES = ("http", "https")
DNS_SECONDS = 300
_PLAIN_URL = re.compile(r"(https?://[\w.:-]+)(/[!$-\[\]-~]*)", re.ASCII).fullmatch
_USERINFO = re.compile(r"^(\s*(?:[A-Za-z][\w+.-]*:)?//)[^/?#]*@")
_NAT64 = ipaddress.IPv6Network("64:ff9b::/96")


class Origin(NamedTuple):
    root: str  # `scheme://host[:port]`
    scheme: str
    host: str  # an IPv6 address keeps its brackets
    port: int


def split_url(url: str) -> tuple[Origin, str]:
    """The origin and the request target of a web URL, without user info or fragment."""
    try:
        if plain := _PLAIN_URL(url):
            return _origin(plain[1]), plain[2]
        parsed = ada_url.URL(url)
        origin = _origin(f"{parsed.protocol}//{parsed.host}")
        parsed.username = parsed.password = parsed.hash = ""
        return origin, parsed.href.removeprefix(origin.root)
    except ValueError:
        raise FetchError("malformed URL", ProtocolStatus.FAILED) from None


@lru_cache(maxsize=16_384)
def _origin(root: str) -> Origin:
    parsed = ada_url.URL(root)
    scheme = parsed.protocol.rstrip(":")
    if scheme not in WEB_SCHEMES:
        raise ValueError(root)
    port = int(parsed.port or (443 if scheme == "https" else 80))
    return Origin(parsed.origin, scheme, parsed.hostname, port)


def scheme_of(url: str) -> str:
    return url[: max(url.find(":"), 0)].lower()


def without_userinfo(url: str) -> str:
    return _USERINFO.sub(r"\1", url) if "@" in url else url


def resolve(host: str) -> tuple[str, ...]:
    """The host's addresses, or none. The answer is kept for up to five minutes."""
    try:
        return _lookup(host.strip("[]"), int(time.monotonic() // DNS_SECONDS))
    except (OSError, UnicodeError) as error:
        raise_if_local(error)
        require_spare_resources()
        return ()


@lru_cache(maxsize=16_384)
def _lookup(host: str, period: int) -> tuple[str, ...]:
    """`period` only makes the cached answer expire."""
    found = socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)
    return tuple(dict.fromkeys(str(address[0]) for *_, address in found))


class PrivateNetworks:
    """`address in networks` tells whether only a trusted URL may be fetched from it."""

    def __init__(self, settings: Settings) -> None:
        try:
            self._networks = [
                ipaddress.ip_network(text, strict=False) for text in settings[PRIVATE_NETWORKS]
            ]
        except ValueError as error:
            given = settings.given(PRIVATE_NETWORKS)
            origin = given.origin if given else "default"
            raise ConfigError(f"{origin}: {PRIVATE_NETWORKS.name}: {error}") from None
        self._is_private = lru_cache(maxsize=16_384)(self._match)

    def __contains__(self, address: str) -> bool:
        return self._is_private(address)

    def _match(self, text: str) -> bool:
        forms = [address := ipaddress.ip_address(text)]
        if isinstance(address, ipaddress.IPv6Address):
            translated = ipaddress.IPv4Address(address.packed[-4:]) if address in _NAT64 else None
            forms += filter(None, [address.ipv4_mapped, address.sixtofour, translated])
        if forms[-1].is_unspecified:  # connects to this machine
            forms.append(ipaddress.ip_address("127.0.0.1" if forms[-1].version == 4 else "::1"))
        return any(form in network for form in forms for network in self._networks)


def private_address_error(address: str) -> FetchError:
    return FetchError(
        f"{address} is a private address, and a public page led to it; inject the URL as a seed "
        f"or change {PRIVATE_NETWORKS.name}",
        ProtocolStatus.BLOCKED,
    )
