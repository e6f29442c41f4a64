"""A page as it is requested, received, stored and parsed."""

from dataclasses import dataclass, field
from typing import IO

from nutchpy.model.columns import Int16
from nutchpy.model.status import ProtocolStatus

# In wire order, repeats included.
Headers = list[tuple[str, str]]


def header_values(headers: Headers, name: str) -> list[str]:
    """Every value of the header, whose `name` must be given in lower case."""
    return [value for key, value in headers if key.lower() == name]


def header(headers: Headers, name: str) -> str | None:
    """The first value of the header, whose `name` must be given in lower case."""
    return next((value for key, value in headers if key.lower() == name), None)


@dataclass(slots=True)
class Request:
    url: str
    headers: dict[str, str] = field(default_factory=dict)
    allow_private: bool = False
    # Bytes of body to keep, in place of the protocol's own setting.
    content_limit: int | None = None
    # Whether a large body may come back in `Response.spool`.
    may_spool: bool = False


@dataclass(slots=True)
class Response:
    """One answer, in HTTP's terms whatever the protocol. The body is already decompressed."""

    code: int
    headers: Headers = field(default_factory=list)
    body: bytes = b""
    truncated: bool = False
    address: str | None = None
    private: bool = False
    # In place of `body`: a temporary file, positioned at its end, that the caller closes.
    spool: IO[bytes] | None = None


class FetchError(Exception):
    """A protocol got no usable answer."""

    def __init__(self, message: str, status: ProtocolStatus = ProtocolStatus.EXCEPTION) -> None:
        super().__init__(message)
        self.status = status


@dataclass(slots=True)
class Content:
    """A row of a segment's `content`."""

    url: str
    content_type: str  # the declared media type, in lower case and without parameters
    headers: Headers
    body: bytes
    truncated: bool = False
    http_code: Int16 = 200
    fetch_time: int = 0


@dataclass(slots=True)
class Parse:
    """What a parser found. URLs are absolute, with fragments, not yet normalized or filtered."""

    title: str = ""
    text: str = ""
    # (url, anchor) in document order, repeats included.
    outlinks: list[tuple[str, str]] = field(default_factory=list)
    # (url, reason) for links that are not to be followed, such as `nofollow`.
    skipped_links: list[tuple[str, str]] = field(default_factory=list)
    metadata: dict[str, list[str]] = field(default_factory=dict)
    content_type: str = ""  # the media type that it was parsed as
    noindex: bool = False
    noarchive: bool = False
    refresh_url: str | None = None
    refresh_seconds: int = 0
    page_starts: list[int] = field(default_factory=list)  # in `text`, for a PDF


class ParseError(Exception):
    """A parser cannot read this content. The message says why."""


class NoParserError(ParseError):
    """No enabled parser takes this media type."""
