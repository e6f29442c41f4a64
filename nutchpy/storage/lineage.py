"""What a merged segment was made of, so that it can stand in for the originals.

A crawldb still names the originals: among the segments it has applied, and in each page's row.
"""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path

from nutchpy.storage.files import read_manifest, write_manifest
from nutchpy.storage.segment import Segment, SegmentState

_FILE, _KIND = "merged.json", "list of merged segments"


@dataclass(frozen=True)
class Lineage:
    # The originals, and whatever they in turn were merged from.
    names: list[str] = field(default_factory=list)
    # Those of `names` whose current copies are all here, under the same URLs.
    whole: list[str] = field(default_factory=list)
    # The originals' ids, and how many chunks each had.
    sources: dict[str, int] = field(default_factory=dict)
    # How many chunks were made of them; a later fetch may add more.
    chunks: int = 0
    # For a rerun of the merge to know its own output by: the ids of the segments that it was
    # given, a digest of them and its options, and which slice this is.
    inputs: list[str] = field(default_factory=list)
    digest: str = ""
    slice: int = 0


def read_lineage(segment: Segment) -> Lineage:
    path = segment.path / _FILE
    return Lineage(**read_manifest(path, _KIND)) if path.is_file() else Lineage()


def write_lineage(segment: Segment, lineage: Lineage) -> None:
    write_manifest(segment.path / _FILE, _KIND, asdict(lineage))


def applied_chunks(segment: Segment, state: SegmentState, absorbed: Mapping[str, int]) -> int:
    """How many of its chunks a crawldb has seen, or -1 if it has never seen the segment."""
    if state.id in absorbed:
        return absorbed[state.id]
    lineage = read_lineage(segment)
    seen = (absorbed.get(source, -1) >= chunks for source, chunks in lineage.sources.items())
    return lineage.chunks if lineage.sources and all(seen) else -1


def names_of(segment: Segment) -> set[str]:
    return {segment.name, *read_lineage(segment).names}


def names_with_copies(folder: Path) -> set[str]:
    """The segments that are in the folder, as themselves or merged into one that is."""
    paths = list(folder.iterdir())
    return {name for path in paths for name in (path.name, *read_lineage(Segment(path)).whole)}
