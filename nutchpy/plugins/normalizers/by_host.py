"""Normalizers whose rules are lines of `host value`."""

import re

from nutchpy.config.options import urls as options
from nutchpy.config.settings import Settings
from nutchpy.config.textfile import TextFile
from nutchpy.plugins.urlrules.rulefile import host_and_parents, rule_lines

_URL = re.compile(
    r"(?P<scheme>[^:/?#]+)://(?:[^/?#]*@)?(?P<host>\[[^\]]*\]|[^/:?#]*)(?P<port>:[0-9]*)?"
    r"(?P<path>[^?#]*)"
)
_SEPARATOR = r"[\s,;]+"
_EXTENSION = re.compile(r"\.[^/.]{1,5}$")


class _ByHost:
    """`*.example.org` covers that domain and its subdomains. The closest rule wins."""

    def __init__(self, file: TextFile, value_form: str, expected: str) -> None:
        self._values: dict[str, str] = {}
        form = rf"[^\s,;]+{_SEPARATOR}(?:{value_form})[\s,;]*(?:\s#.*)?"
        for line in rule_lines(file, form, expected):
            name, value, *_ = re.split(_SEPARATOR, line.text)
            self._values[line.host(name)] = line.host(value)

    def normalize(self, url: str, scope: str) -> str:
        if parts := _URL.match(url):
            host = parts["host"].lower()
            for name in (host, *(f"*.{parent}" for parent in host_and_parents(host))):
                if name in self._values:
                    return self._apply(self._values[name], parts)
        return url

    def _apply(self, value: str, parts: re.Match[str]) -> str:
        raise NotImplementedError


class HostNormalizer(_ByHost):
    def __init__(self, settings: Settings) -> None:
        file = settings.rule_file(options.HOSTS_FILE, options.HOSTS_RULES)
        super().__init__(file, r"[\w.-]+", "a host and the host to use in its place")

    def _apply(self, value: str, parts: re.Match[str]) -> str:
        return _with(parts, "host", value)


class ProtocolNormalizer(_ByHost):
    def __init__(self, settings: Settings) -> None:
        file = settings.rule_file(options.PROTOCOLS_FILE, options.PROTOCOLS_RULES)
        super().__init__(file, "https?|ftp", "a host and http or https")

    def _apply(self, value: str, parts: re.Match[str]) -> str:
        # A port belongs to one scheme.
        return parts.string if parts["port"] else _with(parts, "scheme", value)


class SlashNormalizer(_ByHost):
    def __init__(self, settings: Settings) -> None:
        file = settings.rule_file(options.SLASHES_FILE, options.SLASHES_RULES)
        super().__init__(file, "[-+]", "a host and + or -")

    def _apply(self, value: str, parts: re.Match[str]) -> str:
        path = parts["path"]
        if value == "-":
            path = path.rstrip("/") or "/"
        elif not path.endswith("/") and not _EXTENSION.search(path):
            path += "/"
        return _with(parts, "path", path)


def _with(parts: re.Match[str], name: str, value: str) -> str:
    return parts.string[: parts.start(name)] + value + parts.string[parts.end(name) :]
