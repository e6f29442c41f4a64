"""Writing the local index: from stored pages, and from the documents of an index."""

import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import Any

from nutchpy.engine.batches import map_batches
from nutchpy.jobs.context import Context
from nutchpy.jobs.index.documents import PageTask, Tally
from nutchpy.model.document import Document
from nutchpy.plugins.writers.local import LocalWriter
from nutchpy.search.backends.base import COPY_BATCH
from nutchpy.search.folder import TANTIVY, IndexFolder, Writing, backend, naming_damage


@dataclass(frozen=True)
class CopyTask:
    """An index stores every field, so its documents can be written again without the crawl."""

    source: IndexFolder
    urls: list[str]

    def documents(self, tally: Tally) -> Iterator[Document]:
        reader = self.source.reader()
        with naming_damage(self.source.path):
            # In stored order, neighbours share a compressed block.
            for address in sorted(filter(None, map(reader.find, self.urls))):
                yield reader.document(address)


def copy_tasks(source: IndexFolder, urls: Iterable[str]) -> Iterator[CopyTask]:
    rest = iter(urls)
    while batch := list(islice(rest, COPY_BATCH)):
        yield CopyTask(IndexFolder(source.path.absolute()), batch)


@dataclass(frozen=True)
class _Build:
    kind: str
    work: Path

    def __call__(self, task: PageTask | CopyTask) -> tuple[list[Any], Tally]:
        tally = Tally()
        # A folder for each attempt, since a cluster may run a task twice.
        scratch = Path(tempfile.mkdtemp(dir=self.work))
        return backend(self.kind).build(scratch, task.documents(tally)), tally


def chosen_backend(ctx: Context) -> str | None:
    """Tantivy if its plugin is on; otherwise the folder decides."""
    classes = (plugin.load() for plugin in ctx.plugins.enabled("writers"))
    chosen = {kind.backend for kind in classes if issubclass(kind, LocalWriter)}
    return TANTIVY if TANTIVY in chosen else None


@contextmanager
def open_index(ctx: Context, path: Path, kind: str | None = None) -> Iterator[Writing]:
    """Lock an index, converting it first if another back end is chosen, and tidy it after."""
    folder = IndexFolder(path)
    with folder.writing(chosen_backend(ctx) or kind) as writing:
        if folder.exists() and writing.is_new:
            urls = (url for url, _ in folder.reader().versions())
            write(ctx, writing, copy_tasks(folder, urls))
        yield writing
        if writing.is_new:
            writing.commit(())
        elif urls_to_move := folder.reader().untidy():
            write(ctx, writing, copy_tasks(folder, urls_to_move))


def write(
    ctx: Context,
    writing: Writing,
    tasks: Iterable[PageTask | CopyTask],
    deleted: Iterable[str] = (),
    total: int = 0,
) -> Sequence[Tally]:
    """Build in parallel and commit once. `total` is the number of pages, to show progress."""
    tallies: list[Tally] = []

    def built() -> Iterator[Any]:
        done = 0
        for shards, tally in map_batches(ctx.engine, _Build(writing.kind, writing.work), tasks):
            tallies.append(tally)
            done += tally.counts["indexed_total"]
            ctx.progress("index", done, total)
            yield from shards
        ctx.progress("index", total, total)

    writing.commit(built(), chain(deleted, (url for tally in tallies for url in tally.dropped)))
    return tallies
