"""Finding segments, and telling which of them a crawldb still waits for."""

from collections.abc import Sequence
from pathlib import Path

from nutchpy.errors import InputError
from nutchpy.storage.lineage import applied_chunks
from nutchpy.storage.meta import Meta
from nutchpy.storage.segment import Segment, list_segments


def open_segments(paths: Sequence[Path]) -> list[Segment]:
    """Checked, without repeats, and oldest first."""
    segments = {path.resolve(): Segment(path) for path in paths}
    for segment in segments.values():
        if not segment.exists() and any(segment.path.glob("*/crawl_generate")):
            raise InputError(
                f"{segment.path}: this holds segments; name one, or put -dir before it"
            )
        segment.require()
    return sorted(segments.values(), key=lambda segment: segment.name)


def segments_in(folder: Path) -> list[Segment]:
    """The folder's segments; none if there is no such folder yet."""
    return (
        [segment for segment in list_segments(folder) if segment.exists()]
        if folder.exists()
        else []
    )


def pending_segments(crawldb: Path, meta: Meta, folder: Path) -> list[Segment]:
    """Segments in `folder`, or generated elsewhere, that hold anything the crawldb has not seen."""
    recorded = (Segment((crawldb.resolve() / path).resolve()) for path in meta.pending)
    present = (*filter(Segment.exists, recorded), *segments_in(folder))
    states = ((segment, segment.state()) for segment in present)
    pending = {
        segment.path.resolve(): segment
        for segment, state in states
        if applied_chunks(segment, state, meta.absorbed) < len(state.chunks)
    }
    return sorted(pending.values(), key=lambda segment: segment.name)


def segments_beside(crawldb: Path, given: Sequence[Segment] = ()) -> list[Segment]:
    """Those of the crawldb's own crawl, and those in the same folders as the `given` ones."""
    folders = [crawldb.resolve().parent / "segments", *(s.path.resolve().parent for s in given)]
    return [segment for folder in dict.fromkeys(folders) for segment in segments_in(folder)]
