"""Pages in the layout of Nutch's commoncrawldump: a JSON text each, wrapped in CBOR."""

import io
import json
import tarfile
import time
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from email.utils import mktime_tz, parsedate_tz
from itertools import count
from pathlib import Path
from typing import Any

import cbor2

from nutchpy.config.options import http
from nutchpy.config.settings import Settings
from nutchpy.jobs.context import Context
from nutchpy.jobs.exchange.archives import names
from nutchpy.jobs.exchange.archives.bodies import TypeFilter
from nutchpy.jobs.exchange.archives.files import write_file
from nutchpy.jobs.exchange.archives.warc import decoded_headers, page_record, write_warcs
from nutchpy.jobs.exchange.outfolder import adding_files, make_folder
from nutchpy.model.content import Content, Headers, header
from nutchpy.model.datum import SECOND, FetchRecord
from nutchpy.model.urls import host_of
from nutchpy.plugins.parsers.decoding import Decoder
from nutchpy.plugins.protocols.http.body import ACCEPT_ENCODING
from nutchpy.storage.linkdb import LinkDb
from nutchpy.storage.segment import NAME_FORMAT, Segment
from nutchpy.storage.sql import open_sql, sql_budget

Pages = Iterable[tuple[FetchRecord, Content]]


@dataclass(frozen=True)
class Layout:
    gzip: bool = False
    warc: bool = False
    warc_size: int | None = None
    extension: str | None = None
    epoch_names: bool = False
    key_prefix: str = ""
    reverse_key: bool = False
    epoch_dates: bool = False
    json_arrays: bool = False
    linkdb: Path | None = None


def dump_common_crawl(
    ctx: Context, segments: Sequence[Segment], out: Path, types: TypeFilter, layout: Layout
) -> None:
    if layout.linkdb:
        LinkDb(layout.linkdb).require()
    pages = types.pages(segments)
    if layout.warc:
        records = (page_record(fetched, content) for fetched, content in pages)
        with adding_files(out) as draft:
            unused = _unused_names(out, ".warc.gz" if layout.gzip else ".warc")
            write_warcs(records, (draft / name for name in unused), layout.warc_size)
    elif layout.gzip:
        with adding_files(out) as draft:
            _write_tar(draft / next(_unused_names(out, ".tar.gz")), _documents(ctx, pages, layout))
    else:
        make_folder(out)
        for path, document in _documents(ctx, pages, layout):
            write_file(out / path, document)


def _unused_names(out: Path, ending: str) -> Iterator[str]:
    stem = time.strftime(NAME_FORMAT)
    numbered = (f"{stem}-{number:05}{ending}" for number in count())
    return (name for name in numbered if not (out / name).exists())


def _write_tar(path: Path, documents: Iterable[tuple[Path, bytes]]) -> None:
    with tarfile.open(path, "w:gz", compresslevel=6) as archive:
        for name, document in documents:
            member = tarfile.TarInfo(str(name))
            member.size, member.mtime = len(document), int(time.time())
            archive.addfile(member, io.BytesIO(document))


def _documents(ctx: Context, pages: Pages, layout: Layout) -> Iterator[tuple[Path, bytes]]:
    decoder, request = Decoder(ctx.settings), _request(ctx.settings, layout)
    with open_sql(sql_budget(ctx.settings)) as sql:
        for fetched, content in pages:
            document = _document(fetched, content, decoder.decode(content)[1], request, layout)
            if layout.linkdb:
                inlinks = LinkDb(layout.linkdb).inlinks(sql, content.url)
                document["inlinks"] = list(dict.fromkeys(url for url, _ in inlinks))
            yield _name(content, layout), cbor2.dumps(json.dumps(document, indent=2))


def _name(content: Content, layout: Layout) -> Path:
    url, extension = content.url, layout.extension and names.safe(layout.extension)
    if not layout.epoch_names:
        return names.hashed_name(url, extension)
    name = f"{content.fetch_time}.{extension or names.split_name(url)[1]}"
    return names.host_folder(url) / names.digest("sha1", url) / name


def _request(settings: Settings, layout: Layout) -> dict[str, Any]:
    sent = [
        ("Accept", settings[http.ACCEPT]),
        ("Accept-Encoding", ACCEPT_ENCODING),
        ("Accept-Language", settings[http.ACCEPT_LANGUAGE]),
        ("User-Agent", settings[http.AGENT_NAME]),
    ]
    client = {
        # Which machine fetched a page is not stored.
        "hostname": "",
        "address": "",
        "software": settings[http.AGENT_VERSION],
        "robots": "CLASSIC",
        "contact": {"name": settings[http.AGENT_NAME], "email": settings[http.AGENT_EMAIL]},
    }
    return {"method": "GET", "client": client, "headers": _headers(sent, layout), "body": None}


def _document(
    fetched: FetchRecord, content: Content, body: str, request: dict[str, Any], layout: Layout
) -> dict[str, Any]:
    key = url = content.url
    if layout.reverse_key:
        parts = (*names.host_folder(url).parts, names.digest("sha1", url), str(content.fetch_time))
        key = "_".join(parts)
    received = [
        (name, _date(value, layout) if name.lower() == "date" else value)
        for name, value in decoded_headers(content)
    ]
    return {
        "url": url,
        "timestamp": _date(header(content.headers, "last-modified") or "", layout),
        "request": request,
        "response": {
            "status": str(content.http_code),
            "server": {"hostname": host_of(url), "address": fetched.address or ""},
            "headers": _headers(received, layout),
            "body": body,
        },
        "key": f"{layout.key_prefix}-{key}" if layout.key_prefix else key,
        "imported": _date(header(content.headers, "date") or "", layout),
    }


def _headers(headers: Headers, layout: Layout) -> Headers | dict[str, str]:
    if layout.json_arrays:
        return headers
    joined: dict[str, str] = {}
    for name, value in headers:
        joined[name] = f"{joined[name]}, {value}" if name in joined else value
    return joined


def _date(text: str, layout: Layout) -> str:
    if not layout.epoch_dates:
        return text
    try:
        parsed = parsedate_tz(text)
        return str(mktime_tz(parsed) * SECOND) if parsed else ""
    except (ValueError, OverflowError):
        return ""
