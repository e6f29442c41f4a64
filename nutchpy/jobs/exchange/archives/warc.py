"""Segments as WARC 1.0."""

import io
import json
import re
import time
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from http.client import responses
from itertools import chain, count
from pathlib import Path
from typing import Any

from warcio.recordbuilder import RecordBuilder
from warcio.statusandheaders import StatusAndHeaders
from warcio.warcwriter import WARCWriter

from nutchpy import __version__
from nutchpy.jobs.context import Context
from nutchpy.jobs.exchange.archives.bodies import read_bodies, stored_chunks
from nutchpy.jobs.parse.step import ensure_parsed
from nutchpy.jobs.shared.outputs import new_folder, require_absent
from nutchpy.model.content import Content, Headers
from nutchpy.model.datum import SECOND, FetchRecord
from nutchpy.model.layouts import parse_status
from nutchpy.model.parsed import ParseData, ParseText
from nutchpy.model.status import Status
from nutchpy.storage.pending import open_segments
from nutchpy.storage.records import read_records
from nutchpy.storage.segment import DATA, TEXT, Chunk, Segment

# Common Crawl's way to keep a header that describes the body as it was before decoding.
_WIRE_PREFIX = "X-Crawler-"
_CONTROLS = re.compile(r"[\x00-\x08\x0a-\x1f\x7f]")
_BUILDER = RecordBuilder()


@dataclass(frozen=True)
class WarcOptions:
    only_successes: bool = False
    parse_data: bool = False
    parse_text: bool = False


class _VerbatimHead(StatusAndHeaders):  # type: ignore[misc]
    """warcio would percent-encode the bytes that are not ASCII."""

    def to_ascii_bytes(self, filter_func: Any = None) -> bytes:
        return bytes(f"{self.to_str()}\r\n", "latin-1", "replace")


def export_warc(
    ctx: Context, paths: Sequence[Path], out: Path, options: WarcOptions
) -> Counter[str]:
    """Write the new folder `out`. Counts the records by type."""
    segments = open_segments(paths)
    require_absent(out)
    if options.parse_data or options.parse_text:
        ensure_parsed(ctx, segments)
    chunks = ((segment, chunk) for segment in segments for chunk in stored_chunks(segment))
    records = chain.from_iterable(_records(segment, chunk, options) for segment, chunk in chunks)
    with new_folder(out) as draft:
        return write_warcs(records, (draft / f"part-{number:05}.warc" for number in count()))


def write_warcs(
    records: Iterable[Any], paths: Iterator[Path], most_bytes: int | None = None
) -> Counter[str]:
    """Goes on to the next path when a file has reached `most_bytes`. `.gz` is compressed."""
    counts: Counter[str] = Counter()
    rest = iter(records)
    record = next(rest, None)
    for path in paths:
        with path.open("wb") as file:
            writer = WARCWriter(file, gzip=path.suffix == ".gz")
            info = {"software": f"nutchpy/{__version__}", "format": "WARC File Format 1.0"}
            writer.write_record(writer.create_warcinfo_record(path.name, info))
            while record:
                writer.write_record(record)
                counts[record.rec_type] += 1
                record = next(rest, None)
                if most_bytes and file.tell() >= most_bytes:
                    break
        if not record:
            break
    return counts


def page_record(fetched: FetchRecord, content: Content) -> Any:
    fields = {"WARC-IP-Address": fetched.address, "WARC-Truncated": content.truncated and "length"}
    if not content.url.startswith(("http:", "https:")):
        kind = content.content_type or "application/octet-stream"
        return _record("resource", content, content.body, fields, warc_content_type=kind)
    status = f"{content.http_code} {responses.get(content.http_code, 'Unknown')}"
    head = _VerbatimHead(status, decoded_headers(content), protocol="HTTP/1.1")
    return _record("response", content, content.body, fields, http_headers=head)


def decoded_headers(content: Content) -> Headers:
    """The headers in their order, corrected to describe the decoded body that is stored."""
    length, headers = str(len(content.body)), []
    for name, value in content.headers:
        is_coding = name.lower() in ("content-encoding", "transfer-encoding")
        if is_coding or (name.lower() == "content-length" and value.strip() != length):
            name = _WIRE_PREFIX + name
        headers.append((_CONTROLS.sub("", name), _CONTROLS.sub(" ", value)))
    if not any(name.lower() == "content-length" for name, _ in headers):
        headers.append(("Content-Length", length))
    return headers


def _records(segment: Segment, chunk: Chunk, options: WarcOptions) -> Iterator[Any]:
    def by_fetch(wanted: bool, part: str, kind: Any) -> dict[tuple[str, int], Any]:
        rows = read_records(segment.file(part, chunk), kind) if wanted else ()
        return {(row.url, row.fetch_time): row for row in rows}

    parsed = by_fetch(options.parse_data, DATA, ParseData)
    texts = by_fetch(options.parse_text, TEXT, ParseText)
    for fetched, content in read_bodies(segment, chunk):
        if options.only_successes and fetched.status != Status.FETCH_SUCCESS:
            continue
        yield (page := page_record(fetched, content))
        link = {"WARC-Refers-To": page.rec_headers.get_header("WARC-Record-ID")}
        if data := parsed.get((content.url, content.fetch_time)):
            kind = "application/json"
            yield _record("metadata", content, _as_json(data), link, warc_content_type=kind)
        if text := texts.get((content.url, content.fetch_time)):
            kind = "text/plain; charset=utf-8"
            yield _record("conversion", content, text.text.encode(), link, warc_content_type=kind)


def _record(kind: str, page: Content, payload: bytes, fields: dict[str, Any], **more: Any) -> Any:
    date = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(page.fetch_time // SECOND))
    given = {"WARC-Type": kind, "WARC-Date": date} | {k: v for k, v in fields.items() if v}
    url = _CONTROLS.sub("", page.url).replace(" ", "%20")
    return _BUILDER.create_warc_record(
        url, kind, io.BytesIO(payload), len(payload), warc_headers_dict=given, **more
    )


def _as_json(data: ParseData) -> bytes:
    links = zip(data.outlink_urls, data.outlink_anchors, strict=True)
    described = {
        "status": parse_status(data),
        "title": data.title,
        "outlinks": [{"url": url, "anchor": anchor} for url, anchor in links],
        "parseMeta": data.metadata,
    }
    return json.dumps(described).encode()
