"""Each page's body as a file."""

import json
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from nutchpy.jobs.exchange.archives.bodies import TypeFilter
from nutchpy.jobs.exchange.outfolder import make_folder
from nutchpy.jobs.shared.outputs import write_text
from nutchpy.storage.segment import Segment


def dump_files(
    segments: Sequence[Segment], out: Path, types: TypeFilter, name_of: Callable[[str], Path]
) -> None:
    """Also writes, for each segment, which URL each file came from. A later copy wins."""
    make_folder(out)

    def written(segment: Segment) -> Iterator[str]:
        yield "{"
        for number, (_, content) in enumerate(types.pages([segment])):
            path = out.absolute() / name_of(content.url)
            write_file(path, content.body)
            yield f"{',' if number else ''}\n{json.dumps(str(path))}: {json.dumps(content.url)}"
        yield "\n}\n"

    for segment in segments:
        write_text(out / f"{segment.name}_filenameToUrl.json", written(segment))


def write_file(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)
