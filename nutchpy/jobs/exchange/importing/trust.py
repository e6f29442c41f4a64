"""Which imported URLs may be fetched from a private address. Nothing is looked up in the DNS."""

from contextlib import suppress

from nutchpy.fetching.addresses import PrivateNetworks
from nutchpy.model.status import LIVE, Status
from nutchpy.model.urls import is_ip_literal, suffix_of
from nutchpy.storage.sql import Sql
from nutchpy.storage.sqltext import host_sql, listed

_ANSWERED = listed((*LIVE, Status.DB_REDIR_TEMP, Status.DB_REDIR_PERM))


def looks_private(host: str, private: PrivateNetworks) -> bool:
    """A private address, or a name that has no public suffix."""
    if ":" in host or is_ip_literal(host):
        with suppress(ValueError):
            return host.strip("[]") in private
        return False
    return not suffix_of(host)


def trusted_sql(sql: Sql, records: str, private: PrivateNetworks) -> str:
    """A condition on the rows of a dump.

    If only private hosts have answered, no public page can have supplied a link, so all are
    trusted. Otherwise only the hosts that have answered are.
    """
    hosts = f"SELECT {host_sql()} AS host, bool_or(status IN {_ANSWERED}) AS answered"
    sql.keep("hosts", f"{hosts} FROM {records} GROUP BY 1")
    answered = sql.rows("SELECT host FROM hosts WHERE answered")
    if all(looks_private(host, private) for (host,) in answered):
        return "true"
    return f"{host_sql()} IN (SELECT host FROM hosts WHERE answered)"
