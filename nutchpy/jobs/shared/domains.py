"""Registered domains in SQL, which knows only hosts."""

from collections.abc import Callable
from dataclasses import dataclass

from nutchpy.model.urls import domain_of
from nutchpy.storage.records import Staging
from nutchpy.storage.sql import Sql
from nutchpy.storage.sqltext import Relation, subquery


@dataclass(slots=True)
class _HostDomain:
    host: str
    domain: str


def with_domain(sql: Sql, rows: Relation, group: Callable[[str], str] = domain_of) -> Relation:
    """The rows, which have a column `host`, with the column `domain` added."""
    staging = Staging(sql.scratch_path(), _HostDomain)
    for (host,) in sql.rows(f"SELECT DISTINCT host FROM {rows}"):
        staging.add(_HostDomain(host, group(host)))
    return subquery(f"FROM {rows} JOIN {staging.finish()} USING (host)")
