"""The files of vectors: Arrow tables with a row for each passage, mapped and scanned in place."""

import uuid
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numkong
import numpy as np
import pyarrow as pa
from more_itertools import constrained_batches
from numpy.typing import NDArray

from nutchpy.engine.base import usable_cores
from nutchpy.errors import StorageError
from nutchpy.search.semantic.model import Vectors
from nutchpy.search.semantic.stored import VECTORS, Manifest
from nutchpy.storage.files import StoredFile

Keys = NDArray[np.uint64]
Numbers = NDArray[np.intp]

_PART_ROWS = 65_536
_MAX_SMALL_PARTS = 32
# How much the mean of a page's passages counts beside the nearest. A huge page has some passage
# near any question, but a page about the subject has many.
_WHOLE_PAGE = 0.3
_COLUMNS = {
    "url": pa.string(),
    "page": pa.uint64(),
    "passage": pa.uint32(),
    "passages": pa.uint32(),
    "text_hash": pa.uint64(),
}


@dataclass(frozen=True, slots=True)
class Row:
    url: str
    page: int  # a hash that changes when the page is indexed anew
    passage: int
    passages: int  # how many the page has, so that a page that was left half done is known
    text_hash: int


class Part:
    def __init__(self, index: Path, file: StoredFile) -> None:
        self.file = file
        path = index / VECTORS / file.name
        try:
            with pa.memory_map(str(path)) as mapped:
                self.rows = pa.ipc.open_file(mapped).get_batch(0)
            self.rows.validate()
            self.vectors: Vectors = self.rows["vector"].values.to_numpy().reshape(file.rows, -1)
        except (pa.ArrowException, OSError, KeyError, ValueError):
            raise StorageError(f"{path}: damaged; the next `nutchpy crawl` mends it") from None

    def similarities(self, query: Vectors) -> NDArray[np.float32]:
        """The cosine of each row. With the processor's byte instructions, no index is needed."""
        cosines = np.asarray(numkong.cdist(query, self.vectors, metric="dot"), np.float32).ravel()
        cosines /= self.rows["length"].to_numpy() * _lengths(query)
        return cosines


def _lengths(vectors: Vectors) -> NDArray[np.float32]:
    return np.asarray(np.linalg.norm(vectors.astype(np.float32), axis=1))


class Parts:
    """Several parts as one run of numbered rows."""

    def __init__(self, parts: Iterable[Part]) -> None:
        self.parts = list(parts)
        self._starts = np.cumsum([0, *(part.file.rows for part in self.parts)])

    def column(self, name: str) -> Keys:
        columns = (part.rows[name].to_numpy() for part in self.parts)
        return np.concatenate([np.empty(0, np.uint64), *columns])

    def locate(self, number: int) -> tuple[Part, int]:
        which = int(self._starts.searchsorted(number, "right")) - 1
        return self.parts[which], int(number - self._starts[which])

    def nearest(self, query: Vectors, least: float) -> Iterator[tuple[str, int, float]]:
        """The URL, nearest passage and similarity of each page, nearest first.

        Pages are left out unless one of their passages has a cosine of `least`.
        """
        # One core cannot read memory as fast as it can multiply.
        with ThreadPoolExecutor(usable_cores()) as pool:
            each = pool.map if self._starts[-1] > _PART_ROWS else map
            cosines = np.concatenate([*each(lambda part: part.similarities(query), self.parts)])
        order, starts, counts = self._by_page
        cosines = cosines[order]
        best, mean = np.maximum.reduceat(cosines, starts), np.add.reduceat(cosines, starts) / counts
        similarities = (1 - _WHOLE_PAGE) * best + _WHOLE_PAGE * mean
        pages = np.flatnonzero(best >= least)
        for page in pages[np.argsort(-similarities[pages])]:
            own = slice(starts[page], starts[page] + counts[page])
            part, row = self.locate(order[own][cosines[own].argmax()])
            url, passage = part.rows["url"][row].as_py(), part.rows["passage"][row].as_py()
            yield url, passage, float(similarities[page])

    @cached_property
    def _by_page(self) -> tuple[Numbers, Numbers, Numbers]:
        """The rows' numbers, page by page; where each page starts among them; how many it has."""
        pages = self.column("page")
        order = np.lexsort((self.column("passage"), pages))
        _, starts, counts = np.unique(pages[order], return_index=True, return_counts=True)
        return order, starts, counts


class PartWriter:
    """Each change is one commit. Needs the folder's lock."""

    def __init__(self, index: Path, manifest: Manifest) -> None:
        self._index = index
        self.manifest = manifest

    def add(self, rows: Sequence[Row], vectors: Vectors) -> None:
        columns = {
            name: pa.array([getattr(row, name) for row in rows], kind)
            for name, kind in _COLUMNS.items()
        }
        columns["length"] = pa.array(_lengths(vectors))
        columns["vector"] = pa.FixedSizeListArray.from_arrays(vectors.ravel(), vectors.shape[1])
        self.commit([*self.manifest.parts, self._write([pa.record_batch(columns)])])
        if len(small := self._small()) > _MAX_SMALL_PARTS:
            self._rewrite({file: Part(self._index, file).rows for file in small})

    def keep_only(self, pages: Keys) -> int:
        """Drop the rows of other pages, join small parts, and return how many rows went."""
        before = self._rows()
        for file in self.manifest.parts:
            rows = Part(self._index, file).rows
            if not (is_kept := np.isin(rows["page"].to_numpy(), pages)).all():
                self._rewrite({file: rows.filter(is_kept)})
        if len(small := self._small()) > 1:
            self._rewrite({file: Part(self._index, file).rows for file in small})
        return before - self._rows()

    def commit(self, files: Iterable[StoredFile]) -> None:
        self.manifest = replace(self.manifest, parts=tuple(files))
        self.manifest.write(self._index)
        live = {file.name for file in self.manifest.parts}
        for path in (self._index / VECTORS).glob("*.arrow"):
            if path.name not in live:
                path.unlink()

    def _rows(self) -> int:
        return sum(file.rows for file in self.manifest.parts)

    def _small(self) -> list[StoredFile]:
        return [file for file in self.manifest.parts if file.rows < _PART_ROWS // 2]

    def _rewrite(self, changed: dict[StoredFile, pa.RecordBatch]) -> None:
        groups = constrained_batches(filter(len, changed.values()), _PART_ROWS, strict=False)
        kept = [file for file in self.manifest.parts if file not in changed]
        self.commit([*kept, *map(self._write, groups)])

    def _write(self, batches: Sequence[pa.RecordBatch]) -> StoredFile:
        table = pa.Table.from_batches(batches).combine_chunks()
        path = self._index / VECTORS / f"{uuid.uuid4().hex}.arrow"
        with path.open("wb") as file, pa.ipc.new_file(file, table.schema) as writer:
            writer.write_table(table)
        return StoredFile.seal(path, len(table))
