"""The hostdb: one row for each host, stored under the URL `http://HOST/`."""

from dataclasses import dataclass, field
from pathlib import Path

from nutchpy.model.columns import Float32
from nutchpy.model.status import Status
from nutchpy.storage.schemas import schema_of
from nutchpy.storage.table import Table

STATUS_COLUMNS = {
    Status.DB_UNFETCHED: "unfetched",
    Status.DB_FETCHED: "fetched",
    Status.DB_GONE: "gone",
    Status.DB_REDIR_TEMP: "redir_temp",
    Status.DB_REDIR_PERM: "redir_perm",
    Status.DB_NOTMODIFIED: "not_modified",
}
# How many URLs a host has, as SQL.
RECORDS = " + ".join(STATUS_COLUMNS.values())


@dataclass(slots=True)
class HostDatum:
    url: str
    unfetched: int = 0
    fetched: int = 0
    gone: int = 0
    redir_temp: int = 0
    redir_perm: int = 0
    not_modified: int = 0
    dns_failures: int = 0
    connection_failures: int = 0
    score: Float32 = 0.0
    last_check: int = 0
    homepage: str | None = None
    metadata: dict[str, str] = field(default_factory=dict)
    site: str | None = None  # the scheme, host and port by which the crawl first came to it
    trusted: bool | None = None  # whether `site` may be a private address


def root_url_sql(host: str) -> str:
    return f"'http://' || {host} || '/'"


class HostDb(Table):
    def __init__(self, path: Path) -> None:
        path = path.parent if path.name == "current" else path
        super().__init__(path, "hostdb", schema_of(HostDatum))
