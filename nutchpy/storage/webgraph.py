"""The web graph: numbered URLs, the links between the numbers, and their ranks.

Each is one immutable Parquet file, and replacing the manifest that names them is the commit.
"""

import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa

from nutchpy.config.settings import Settings
from nutchpy.errors import InputError
from nutchpy.storage.files import MANIFEST, read_manifest, sync, write_manifest
from nutchpy.storage.lock import exclusive
from nutchpy.storage.sql import Sql, open_sql, sql_budget
from nutchpy.storage.sqltext import scan

_KIND = "web graph"
_ID = pa.int64()
_SCHEMAS = {
    # `fetch_time` is that of a page's links. A page without links stays, to keep older ones out.
    "urls": pa.schema(
        {"id": _ID, "url": pa.string(), "host": pa.string(), "fetch_time": pa.int64()}
        | {"inlinks": pa.int64(), "outlinks": pa.int64()}
    ),
    "links": pa.schema({"source": _ID, "target": _ID}),
    "ranks": pa.schema({"id": _ID, "score": pa.float32()}),
}


@dataclass(frozen=True)
class Graph:
    """One version. Its files last until two more have been committed."""

    path: Path
    files: dict[str, str]

    @property
    def is_ranked(self) -> bool:
        return "ranks" in self.files

    def scan(self, name: str) -> str:
        return scan([self.path / self.files[name]] if name in self.files else [], _SCHEMAS[name])

    def nodes(self) -> str:
        """A FROM item of the URLs at either end of a link, each with its `score`."""
        return f"""(SELECT * REPLACE (coalesce(score, 0) AS score)
                    FROM {self.scan("urls")} LEFT JOIN {self.scan("ranks")} USING (id)
                    WHERE inlinks + outlinks > 0)"""


@dataclass(frozen=True)
class GraphUpdate:
    sql: Sql
    before: Graph
    files: dict[str, str]

    def write(self, name: str, query: str) -> int:
        """Replace one of the files. Returns the number of rows."""
        self.files[name] = f"{name}-{uuid.uuid4().hex[:12]}.parquet"
        path = self.before.path / self.files[name]
        rows = self.sql.copy(query, path)
        sync(path)
        return rows


def read_graph(path: Path) -> Graph:
    if not (path / MANIFEST).is_file():
        raise InputError(f"{path}: no web graph here; `nutchpy webgraph` builds one")
    return Graph(path, read_manifest(path / MANIFEST, _KIND)["files"])


@contextmanager
def updating_graph(path: Path, settings: Settings, create: bool = False) -> Iterator[GraphUpdate]:
    """Lock the graph. In the session, a join's right side is the one that is held in memory."""
    if create and not (path / MANIFEST).is_file():
        if any(path.glob("[!.]*")):
            raise InputError(f"{path}: not a {_KIND}, and not an empty folder")
        path.mkdir(parents=True, exist_ok=True)
    else:
        read_graph(path)
    with exclusive(path):
        if not (path / MANIFEST).is_file():
            write_manifest(path / MANIFEST, _KIND, {"files": {}})
        before, work = read_graph(path), path / ".work"
        shutil.rmtree(work, ignore_errors=True)
        work.mkdir()
        with open_sql(sql_budget(settings), work) as sql:
            # DuckDB cannot tell how many rows `unnest` gives, and would hold the links instead.
            sql.run("SET disabled_optimizers = 'join_order,build_side_probe_side'")
            update = GraphUpdate(sql, before, dict(before.files))
            yield update
        work.rmdir()
        write_manifest(path / MANIFEST, _KIND, {"files": update.files})
        kept = {*before.files.values(), *update.files.values()}
        for file in (file for name in _SCHEMAS for file in path.glob(f"{name}-*.parquet")):
            if file.name not in kept:
                file.unlink()
