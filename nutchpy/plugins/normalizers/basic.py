"""The form of a URL that browsers use, with Nutch's rules for escapes and slashes on top."""

import re
import string
from typing import TYPE_CHECKING

from nutchpy.config.settings import Settings

if TYPE_CHECKING:
    import pyarrow as pa

_UNRESERVED = frozenset(string.ascii_letters + string.digits + "-._~")
_OCTET = r"(?:25[0-5]|2[0-4][0-9]|1[0-9][0-9]|[1-9]?[0-9])"
# Most URLs are canonical already, and this tells so in a fraction of the time that parsing takes.
CANONICAL = re.compile(
    rf"""https?://
    (?: (?:(?!xn--)[a-z0-9-]++\.)*+ (?!xn--)[a-z][a-z0-9-]*+ | {_OCTET}(?:\.{_OCTET}){{3}} )
    (?: :(?!80/|443/) (?:[1-5][0-9]{{4}}|[1-9][0-9]{{0,3}}) )?
    (?: /(?![./]) [a-zA-Z0-9_\-.~!$&'()*+,;=:@]*+ )++
    (?: \? [a-zA-Z0-9_\-.~!$&()*+,;=:@/?]++ )?""",
    re.ASCII | re.VERBOSE,
)
_PARTS = re.compile(r"([a-z]+)://([^/@]*@)?([^/]*)([^?#]*)\??([^#]*)")
_ESCAPE_OR_UNSAFE = re.compile(r"%[0-9a-fA-F]{2}|[%\[\]^{}`|]")
_SLASHES = re.compile("//+")


class BasicNormalizer:
    drops_fragment = True

    def __init__(self, settings: Settings) -> None:
        pass

    def normalize(self, url: str, scope: str) -> str:
        return url if CANONICAL.fullmatch(url) else canonical(url)

    def leaves_alone(self, urls: "pa.Array", scope: str) -> "pa.Array":
        import pyarrow as pa

        return pa.array(filter(CANONICAL.fullmatch, urls.to_pylist()), pa.string())


def canonical(url: str) -> str:
    """Raises ValueError for something that is no URL."""
    from ada_url import normalize_url

    parsed = normalize_url(url.partition("#")[0].strip())
    parts = _PARTS.match(parsed)
    if not parts or parts[1] not in ("http", "https", "ftp", "file"):
        return parsed
    scheme, user, host, path, query = parts.groups("")
    rest = _SLASHES.sub("/", path) + (f"?{query}" if query else "")
    user = user if scheme == "ftp" else ""
    return f"{scheme}://{user}{host}{_ESCAPE_OR_UNSAFE.sub(_escape, rest)}"


def _escape(match: re.Match[str]) -> str:
    found = match[0]
    if len(found) == 1:
        return f"%{ord(found):02X}"
    character = chr(int(found[1:], 16))
    return character if character in _UNRESERVED else found.upper()
