"""A pool of DuckDB connections, since starting one takes longer than a small step's queries."""

import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress

import duckdb

Connection = duckdb.DuckDBPyConnection

# A session's tables live in this catalog, and go with it.
USE_SESSION = "USE session"
_FIXED = {
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "python_enable_replacements": False,
    "preserve_insertion_order": False,
}
# A longer session gains nothing from reuse, and its instance may hold on to much memory.
_SHORT_SECONDS = 2
_idle: list[tuple[Connection, Mapping[str, str]]] = []  # each with the options that it has


@contextmanager
def connected(options: Mapping[str, str], reusable: bool) -> Iterator[Connection]:
    """An empty database. `options` are SQL literals; if `reusable`, the caller sets no others."""
    connection, started = _take(options), time.monotonic()
    is_kept = False
    try:
        connection.execute(f"ATTACH ':memory:' AS session; {USE_SESSION}")
        yield connection
        if reusable and time.monotonic() - started < _SHORT_SECONDS:
            connection.execute("USE memory; DETACH session")
            _idle.append((connection, options))
            is_kept = True
    finally:
        if not is_kept:
            connection.interrupt()  # after Ctrl-C, closing would wait for the query to end
            connection.close()


def _take(options: Mapping[str, str]) -> Connection:
    with suppress(IndexError):
        connection, present = _idle.pop()
        # The folder is set even if its name is the same, since it may have been made anew.
        kept = {item for item in present.items() if item[0] != "temp_directory"}
        try:
            return _set(connection, options.items() - kept)
        except duckdb.NotImplementedException:  # one that has spilled cannot change its folder
            connection.close()
    connection = duckdb.connect(config={**_FIXED})
    with suppress(duckdb.InvalidInputException):  # in a notebook without widgets, it is off already
        connection.execute("SET enable_progress_bar = false")
    return _set(connection, options.items())


def _set(connection: Connection, options: Iterable[tuple[str, str]]) -> Connection:
    for name, value in options:
        connection.execute(f"SET {name} = {value}")
    return connection
