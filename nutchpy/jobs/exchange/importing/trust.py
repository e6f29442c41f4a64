"""Which imported URLs may be fetched from a private address. Nothing is looked up in the DNS."""

from contextlib import suppress

from nutchpy.fetching.addresses import PrivateNetworks
from nutchpy.model.status import DB_REDIRECTS, LIVE
from nutchpy.model.urls import is_ip_literal, suffix_of
from nutchpy.storage.sql import Sql
from nutchpy.storage.sqltext import ALWAYS, Condition, Relation, host_sql, listed

_ANSWERED = listed((*LIVE, *DB_REDIRECTS))


def looks_private(host: str, private: PrivateNetworks) -> bool:
    """A private address, or a name that has no public suffix."""
    if ":" in host or is_ip_literal(host):
        with suppress(ValueError):
            return host.strip("[]") in private
        return False
    return not suffix_of(host)


def trust_condition(sql: Sql, records: Relation, private: PrivateNetworks) -> Condition:
    """Which of a dump's records are trusted.

    If only private hosts have answered, no public page can have supplied a link, so all are
    trusted. Otherwise only the hosts that have answered are.
    """
    answered = sql.store(f"SELECT DISTINCT {host_sql()} FROM {records} WHERE status IN {_ANSWERED}")
    if all(looks_private(host, private) for (host,) in sql.rows(f"FROM {answered}")):
        return ALWAYS
    return Condition(f"{host_sql()} IN (FROM {answered})")
