"""Batch ids. A segment's is its own name, unless a file inside it records another."""

import re

from nutchpy.errors import InputError
from nutchpy.storage.crawldb import CrawlDb
from nutchpy.storage.files import read_manifest, write_manifest
from nutchpy.storage.layout import CrawlFolder
from nutchpy.storage.pending import segments_in
from nutchpy.storage.segment import Segment

_RECORD = "batch.json"
_ID = re.compile(r"\w[\w.:+-]{0,199}")


def require_valid_id(batch: str) -> None:
    if not _ID.fullmatch(batch):
        raise InputError(f"batch id {batch!r}: expected up to 200 letters, digits and _.:+-")


def record_id(segment: Segment, batch: str) -> None:
    write_manifest(segment.path / _RECORD, "batch", {"id": batch})


def batch_id(segment: Segment) -> str:
    path = segment.path / _RECORD
    return str(read_manifest(path, "batch")["id"]) if path.exists() else segment.name


def find_batch(crawl: CrawlFolder, batch: str | None) -> list[Segment]:
    """The batch's segments, oldest first; for None, those of every batch."""
    segments = segments_in(crawl.segments)
    if batch is None:
        CrawlDb(crawl.crawldb).require()
        return segments
    if found := [segment for segment in segments if batch in (segment.name, batch_id(segment))]:
        return found
    hint = f" (the latest is {batch_id(segments[-1])})" if segments else ""
    raise InputError(f"{batch}: no such segment, and no batch of that id in {crawl.path}{hint}")
