"""Registered domains in SQL, which knows only hosts."""

import uuid
from collections.abc import Callable
from dataclasses import dataclass

import pyarrow as pa

from nutchpy.model.urls import domain_of
from nutchpy.storage.records import Staging
from nutchpy.storage.sql import Sql


@dataclass(slots=True)
class _Row:
    host: str
    domain: str


def with_domain(sql: Sql, source: str, group: Callable[[str], str] = domain_of) -> str:
    """`source`, a FROM item with the column `host`, with the column `domain` added."""
    schema = pa.schema({"host": pa.string(), "domain": pa.string()})
    staging = Staging(sql.scratch / uuid.uuid4().hex, schema)
    for (host,) in sql.rows(f"SELECT DISTINCT host FROM {source}"):
        staging.add(_Row(host, group(host)))
    return f"(FROM {source} JOIN (SELECT host, domain FROM {staging.finish()}) USING (host))"
