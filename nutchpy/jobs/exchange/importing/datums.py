"""From a dump's fields to a crawldb record."""

import re
from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

from nutchpy.config.options.db import MAX_INTERVAL
from nutchpy.config.setting import parse_number
from nutchpy.config.textfile import UNDECODABLE
from nutchpy.jobs.exchange.importing.dates import parse_date
from nutchpy.jobs.exchange.importing.dumps import DumpRecord
from nutchpy.jobs.exchange.importing.tally import Tally
from nutchpy.model.datum import DAY, SECOND, CrawlDatum
from nutchpy.model.javatext import float32
from nutchpy.model.status import DB_STATUSES, ProtocolStatus, Status
from nutchpy.plugins.normalizers.basic import CANONICAL, canonical

T = TypeVar("T")

# A dump does not say which URLs were seeds, and `-scope` must not take every URL for one.
ASSUMED_DISTANCE = 1
_PROTOCOL_STATUS = re.compile(r"\w+\((\d+)\), lastModified=-?\d+(?:: (.*)|, (args.*))?", re.DOTALL)
_SIGNATURE = re.compile(r"(?:[0-9a-f]{2})+")
_MAX_SCORE = 3.4028235e38
# Metadata that has a column of its own: the column, and for a number its largest value.
_COLUMNS = {
    "_repr_": ("repr_url", None),
    "Content-Type": ("content_type", None),
    "_parse_error_": ("parse_error", None),
    "_rs_": ("response_ms", MAX_INTERVAL),
    "nutch.protocol.code": ("http_code", 999),
    "fixedInterval": ("fixed_interval", MAX_INTERVAL),
    "_depth_": ("depth", MAX_INTERVAL),
    "_maxdepth_": ("max_depth", MAX_INTERVAL),
}


def to_datum(fields: DumpRecord, place: str, now: int, tally: Tally) -> CrawlDatum:
    """Raises ValueError, naming the field."""
    fetch_time, doubt = _read("fetch time", fields.fetch_time, parse_date)
    datum = CrawlDatum(
        _read("URL", fields.url, _url),
        _read("status", fields.status, _status),
        fetch_time,
        _read("modified time", fields.modified_time, parse_date)[0],
        _read("retries", fields.retries, _count),
        _read("interval", fields.interval, _count),
        _read("score", fields.score, _score),
        _read("signature", fields.signature, _signature),
        fields.metadata,
    )
    if any(UNDECODABLE in value for value in fields.metadata.values()):
        tally.doubt("metadata_not_utf8", place, "metadata holds bytes that are not UTF-8")
    if doubt:
        tally.doubt("time_zone_assumed", place, doubt)
    _move_to_columns(datum)
    datum.distance = datum.depth - 1 if datum.depth else ASSUMED_DISTANCE
    # A dump has only the time that a URL is next due, and the schedule that led there.
    if datum.status != Status.DB_UNFETCHED:
        datum.last_fetch_time = min(now, fetch_time - datum.interval * SECOND)
    elif datum.retries:
        datum.last_fetch_time = min(now, fetch_time - DAY)
    return datum


def _read(name: str, text: str, parse: Callable[[str], T]) -> T:
    try:
        return parse(text.strip())
    except ValueError as error:
        raise ValueError(f"{name} {text[:100]!r}: {error}") from None


def _url(text: str) -> str:
    if UNDECODABLE in text:
        raise ValueError("not UTF-8")
    try:
        if CANONICAL.fullmatch(text) or (text.isprintable() and canonical(text)):
            return text
    except ValueError:
        pass
    raise ValueError("not a URL")


def _status(text: str) -> int:
    if (code := _count(text)) not in DB_STATUSES:
        raise ValueError(f"expected a crawldb status, from 1 to {max(DB_STATUSES):d}")
    return code


def _count(text: str) -> int:
    """CSV writes intervals as 32-bit floats."""
    if not 0 <= (number := parse_number(text)) <= MAX_INTERVAL * 1.000001:
        raise ValueError(f"expected a number from 0 to {MAX_INTERVAL}")
    return min(round(number), MAX_INTERVAL)


def _score(text: str) -> float:
    if abs(score := parse_number(text)) > _MAX_SCORE:
        raise ValueError(f"expected at most {_MAX_SCORE}")
    return float32(score)


def _signature(text: str) -> str | None:
    text = text.lower()
    if text in ("null", ""):
        return None
    if not _SIGNATURE.fullmatch(text):
        raise ValueError("expected hexadecimal digits or null")
    return text


def _move_to_columns(datum: CrawlDatum) -> None:
    """A value that does not fit its column stays in the metadata."""
    metadata = datum.metadata
    if match := _PROTOCOL_STATUS.fullmatch(metadata.get("_pst_", "")):
        with suppress(ValueError):
            datum.protocol_status = ProtocolStatus(int(match[1]))
            datum.protocol_message = match[2] or match[3]
            del metadata["_pst_"]
    if metadata.get("_truncated_") == "true":
        datum.truncated = bool(metadata.pop("_truncated_"))
    for key in metadata.keys() & _COLUMNS.keys():
        column, largest = _COLUMNS[key]
        with suppress(ValueError):
            if largest is None:
                setattr(datum, column, metadata.pop(key))
            elif (number := _count(metadata[key])) <= largest:
                setattr(datum, column, number)
                del metadata[key]
