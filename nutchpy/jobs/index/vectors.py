"""Giving each passage of an index a vector: the stored one for the same text, or a new one."""

import logging
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from itertools import compress, tee
from pathlib import Path

import numpy as np
from more_itertools import constrained_batches
from xxhash import xxh3_64_intdigest

from nutchpy.content.passages import passages
from nutchpy.engine.batches import map_batches
from nutchpy.jobs.context import Context
from nutchpy.model.document import Document
from nutchpy.search.backends.base import Reader
from nutchpy.search.fields import main_of
from nutchpy.search.folder import IndexFolder
from nutchpy.search.semantic.model import Vectors, load_model
from nutchpy.search.semantic.parts import Keys, Part, Parts, PartWriter, Row
from nutchpy.search.semantic.stored import VECTORS, Manifest

log = logging.getLogger(__name__)

# Raise this when `passages` or `_texts` changes, so that every page is looked at again.
_RECIPE = 1
# A commit follows this many new passages, which take a second or two, or this many in all.
_BATCH_TEXTS = 64
_BATCH_ROWS = 8192


def update_vectors(
    ctx: Context, folder: IndexFolder, name: str, stored: Mapping[Path, Manifest]
) -> Counter[str]:
    """`stored` has the index's own manifest, if any, and those of others to take vectors from."""
    model = load_model(name)
    usable = {
        path: _sound(path, held) for path, held in stored.items() if held.digest == model.digest
    }
    own = Parts(usable.get(folder.path, ()))
    writer = PartWriter(folder.path, Manifest(name, model.digest))
    writer.commit(part.file for part in own.parts)

    reader = folder.reader()
    pages = np.fromiter((page for _, page in _pages(reader)), np.uint64)
    is_due = ~np.isin(pages, _finished(own))
    known = _KnownVectors(Parts(part for parts in usable.values() for part in parts))
    due, total = compress(_pages(reader), is_due), int(is_due.sum())
    if total:
        log.info("keyword search is ready; embedding the passages of %d pages", total)
    batches, copies = tee(_batches(_missing(reader, due, own, known)))
    texts = ([item.text for item in batch if item.vector is None] for batch in copies)
    counts: Counter[str] = Counter()
    for made, batch in zip(
        map_batches(ctx.engine, partial(_embed, name), texts), batches, strict=True
    ):
        fresh = iter(made)
        vectors = [next(fresh) if item.vector is None else item.vector for item in batch]
        writer.add([item.row for item in batch], np.stack(vectors))
        counts.update(passages_embedded=len(made), passages_reused=len(batch) - len(made))
        counts["pages"] += sum(item.row.passage + 1 == item.row.passages for item in batch)
        ctx.progress("embedding", counts["pages"], total)
    ctx.progress("embedding", total, total)
    # Last, since the passages of an old copy of a page may serve the new one.
    writer.keep_only(pages)
    return +counts


def _embed(model: str, texts: list[str]) -> Vectors:
    return load_model(model).embed(texts)


def _sound(index: Path, manifest: Manifest) -> list[Part]:
    parts = []
    for file in manifest.parts:
        if fault := file.damage(index / VECTORS):
            log.warning("%s; embedding its passages again", fault)
        else:
            parts.append(Part(index, file))
    return parts


def _pages(reader: Reader) -> Iterator[tuple[str, int]]:
    for (url, version), (_, inputs) in zip(reader.versions(), reader.inputs(), strict=True):
        yield url, xxh3_64_intdigest(f"{url} {version} {inputs}".encode(), _RECIPE)


def _finished(parts: Parts) -> Keys:
    pages, first, held = np.unique(parts.column("page"), return_index=True, return_counts=True)
    finished: Keys = pages[held == parts.column("passages")[first]]
    return finished


class _KnownVectors:
    """By the hash of their text. Sorted arrays take a tenth of the memory of a dict."""

    def __init__(self, parts: Parts) -> None:
        self._parts = parts
        self._hashes, self._numbers = np.unique(parts.column("text_hash"), return_index=True)

    def get(self, text_hash: int) -> Vectors | None:
        at = self._hashes.searchsorted(np.uint64(text_hash))
        if at == len(self._hashes) or self._hashes[at] != text_hash:
            return None
        part, row = self._parts.locate(self._numbers[at])
        vector: Vectors = part.vectors[row]
        return vector


@dataclass(frozen=True, slots=True)
class _Item:
    row: Row
    text: str
    vector: Vectors | None


def _missing(
    reader: Reader, due: Iterable[tuple[str, int]], own: Parts, known: _KnownVectors
) -> Iterator[_Item]:
    pages = own.column("page")
    is_half_done = ~np.isin(pages, _finished(own))
    numbers = own.column("passage")[is_half_done].tolist()
    held = set(zip(pages[is_half_done].tolist(), numbers, strict=True))
    for url, page in due:
        address = reader.find(url)
        assert address is not None
        texts = _texts(reader.document(address))
        for number, text in enumerate(texts):
            if (page, number) not in held:
                row = Row(url, page, number, len(texts), xxh3_64_intdigest(text.encode()))
                yield _Item(row, text, known.get(row.text_hash))


def _texts(document: Document) -> list[str]:
    """Each passage under its title and headings, which say what it is about. At least one."""
    title = document.first("title")
    texts = [
        "\n".join([title, *(line for line in passage.headings if line not in title), passage.text])
        for passage in passages(main_of(document))
    ]
    return texts or [title or document.id]


def _batches(items: Iterable[_Item]) -> Iterator[tuple[_Item, ...]]:
    def cost(item: _Item) -> int:
        return _BATCH_ROWS // _BATCH_TEXTS if item.vector is None else 1

    return constrained_batches(items, _BATCH_ROWS, get_len=cost)
