"""Passwords, tokens, cookies and extra headers, each for its own host."""

import base64
import logging
import re
from collections.abc import Callable
from dataclasses import dataclass

from nutchpy.config.options import http
from nutchpy.config.setting import Setting
from nutchpy.config.settings import Settings
from nutchpy.config.textfile import UNDECODABLE, TextFile
from nutchpy.config.xmlfile import parse_xml
from nutchpy.errors import ConfigError
from nutchpy.fetching.addresses import Origin, split_url
from nutchpy.model.content import FetchError

log = logging.getLogger(__name__)

_SCOPE = re.compile(r"(?:(https?)://)?(\[[^\]]+\]|[^/:@?#*=;,]+)(?::(\d{1,5}))?/?", re.IGNORECASE)
_LINE = re.compile(r"\s*(\S+?)[,;]?\s+(\S.*?)\s*")
_HEADER = re.compile(r"([\w!#$%&'*+.^`|~-]+)\s*:\s*(.+)", re.ASCII)
_CONTROL = re.compile(rf"[\x00-\x08\x0a-\x1f\x7f{UNDECODABLE}]")
_SECRET_HEADER = re.compile(r"auth|key|token|secret|session|pass|cookie|sign", re.IGNORECASE)
_FRAMING_HEADERS = ("content-length", "transfer-encoding", "accept-encoding", "connection")
# A shorter text would be found in pages by chance.
_SHORTEST_SECRET = 8
_ORDINARY_WORD = re.compile(r"[A-Za-z][a-z]{,14}")


@dataclass(frozen=True)
class _HostHeader:
    scheme: str | None
    port: int | None
    name: str
    value: str


class Credentials:
    """An error gives a line's number and never its text, which may hold a secret."""

    def __init__(self, settings: Settings) -> None:
        self._by_host: dict[str, list[_HostHeader]] = {}
        if file := _optional_file(settings, http.AUTH_FILE):
            self._read_nutch_xml(file)
        # `cookies.txt` in the working folder is more likely curl's or a browser's than ours.
        file = _optional_file(settings, http.COOKIE_FILE)
        if file and (settings.is_set(http.COOKIE_FILE) or _is_in_conf(file, settings)):
            self._read_lines(file, _cookie)
        for setting, read in (
            (http.BASIC_AUTH, _basic),
            (http.BEARER_AUTH, _bearer),
            (http.HOST_COOKIES, _cookie),
            (http.HOST_HEADERS, _header),
        ):
            self._read_lines(TextFile(setting.name, settings[setting]), read)

    def headers(self, origin: Origin) -> dict[str, str]:
        headers: dict[str, str] = {}
        for header in self._by_host.get(origin.host, ()):
            if header.scheme in (None, origin.scheme) and header.port in (None, origin.port):
                if header.name == "Cookie" and "Cookie" in headers:
                    headers["Cookie"] += f"; {header.value}"
                else:
                    headers[header.name] = header.value
        return headers

    def _read_lines(self, file: TextFile, read: Callable[[str], tuple[str, str]]) -> None:
        for number, line in file.lines():
            try:
                match = _LINE.fullmatch(line)
                if match is None:
                    raise ValueError("expected a host, a space and a value")
                if _CONTROL.search(match[2]):
                    raise ValueError("the value holds a control character or is not UTF-8")
                self._add(match[1], *read(match[2]))
            except ValueError as error:
                raise ConfigError(f"{file.where(number)}: {error}") from None

    def _read_nutch_xml(self, file: TextFile) -> None:
        for account in parse_xml(file, "auth-configuration").iter("credentials"):
            where = file.where(account.sourceline or 1)
            scopes = [scope for scope in account.iter("authscope") if scope.get("host")]
            if len(scopes) != len(account) or not scopes:
                log.warning("%s: only basic authentication for <authscope host=...> is used", where)
            name, value = _basic(f"{account.get('username', '')}:{account.get('password', '')}")
            for scope in scopes:
                port = scope.get("port", "").strip()
                host = scope.get("host", "").strip() + (f":{port}" if port.isdigit() else "")
                try:
                    if scope.get("scheme", "").lower() in ("", "basic"):
                        self._add(host, name, value)
                    else:
                        log.warning("%s: only basic authentication is supported", where)
                except ValueError as error:
                    raise ConfigError(f"{where}: {error}") from None

    def _add(self, scope: str, name: str, value: str) -> None:
        problem = ValueError("expected a host such as example.org or https://example.org:8443")
        match = _SCOPE.fullmatch(scope)
        if match is None:
            raise problem
        scheme = match[1] and match[1].lower()
        try:
            origin, _ = split_url(f"{scheme or 'http'}://{match[2]}:{match[3] or ''}/")
        except FetchError:
            raise problem from None
        port = origin.port if scheme or match[3] else None
        self._by_host.setdefault(origin.host, []).append(
            _HostHeader(scheme, port, name, on_wire(value))
        )


def on_wire(value: str) -> str:
    """Typed text as a header value: UTF-8, with a character for each byte."""
    return value.encode(errors="surrogateescape").decode("latin-1")


def basic_token(user_and_password: str) -> str:
    return "Basic " + base64.b64encode(user_and_password.encode(errors="surrogateescape")).decode()


def secrets_in(headers: dict[str, str]) -> list[str]:
    """What a server could echo from these headers and must not be stored, the longest first."""
    found = set()
    for name, value in headers.items():
        if name == "Cookie":
            for pair in map(str.strip, value.split(";")):
                text = pair.partition("=")[2]
                found.add(pair if _ORDINARY_WORD.fullmatch(text) else text)
        elif _SECRET_HEADER.search(name):
            found.add(value.rpartition(" ")[2])
    return sorted((text for text in found if len(text) >= _SHORTEST_SECRET), key=len, reverse=True)


def _optional_file(settings: Settings, setting: Setting[str]) -> TextFile | None:
    if settings[setting] in ("", setting.default):
        return settings.find_file(settings[setting]) if settings[setting] else None
    return settings.rule_file(setting)


def _is_in_conf(file: TextFile, settings: Settings) -> bool:
    return file.path is not None and file.path.parent in settings.conf_dirs


def _basic(value: str) -> tuple[str, str]:
    if ":" not in value:
        raise ValueError("expected HOST USER:PASSWORD")
    return "Authorization", basic_token(value)


def _bearer(value: str) -> tuple[str, str]:
    return "Authorization", "Bearer " + re.sub(r"(?i)^bearer\s+", "", value)


def _cookie(value: str) -> tuple[str, str]:
    if not re.match(r"[^\s=]+\s*=", value):
        raise ValueError("expected HOST NAME=VALUE")
    return "Cookie", value


def _header(value: str) -> tuple[str, str]:
    match = _HEADER.fullmatch(value)
    if match is None:
        raise ValueError("expected HOST Header: value")
    if match[1].lower() in _FRAMING_HEADERS:
        raise ValueError(f"{match[1]} cannot be set")
    return match[1].title(), match[2]
