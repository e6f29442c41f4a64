"""What merging crawldbs and merging linkdbs have in common."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

from nutchpy.errors import InputError
from nutchpy.jobs.shared.outputs import new_folder
from nutchpy.storage.sqltext import Relation, subquery
from nutchpy.storage.table import Snapshot, Table

log = logging.getLogger(__name__)
T = TypeVar("T", bound=Table)


def existing_tables(tables: Iterable[T]) -> list[T]:
    """Without repeats. A missing one is skipped, as long as another is there."""
    distinct = list({table.path.resolve(): table for table in tables}.values())
    found = [table for table in distinct if table.path.exists()]
    for table in found or distinct:
        table.require()
    for table in distinct:
        if table not in found:
            log.warning("%s: no such %s; skipping it", table.path, table.kind)
    return found


@contextmanager
def merging_into(out: Table, inputs: Sequence[Table]) -> Iterator[Path]:
    """Yields where to write: `out` if it is an input, or else a draft that becomes `out`."""
    if any(table.path.resolve() == out.path.resolve() for table in inputs):
        yield out.path
        return
    if out.exists():
        raise InputError(
            f"{out.path}: already holds a {out.kind}; name it as an input too, or remove it"
        )
    if out.path.is_dir() and not any(out.path.iterdir()):
        out.path.rmdir()
    with new_folder(out.path) as draft:
        yield draft


def all_rows(snapshots: Iterable[Snapshot]) -> Relation:
    """With the number of each row's snapshot in the column `_input`."""
    parts = (
        f"SELECT * EXCLUDE (host), {number} AS _input FROM {snapshot.scan()}"
        for number, snapshot in enumerate(snapshots)
    )
    return subquery(" UNION ALL BY NAME ".join(parts))


def absorbed_by_any(snapshots: Iterable[Snapshot]) -> dict[str, int]:
    """What any input has taken from a segment must not be taken from it again."""
    absorbed: dict[str, int] = {}
    for snapshot in snapshots:
        for segment, chunks in snapshot.meta.absorbed.items():
            absorbed[segment] = max(chunks, absorbed.get(segment, 0))
    return absorbed
