"""Bring a hostdb up to date from a crawldb, a list of scores and DNS."""

import uuid
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import pyarrow as pa

from nutchpy.config.options import hostdb as options
from nutchpy.fetching.addresses import resolve
from nutchpy.jobs.context import Context
from nutchpy.jobs.hosts.figures import figures_sql
from nutchpy.jobs.hosts.tophosts import TOP_HOST, read_top_hosts
from nutchpy.jobs.shared.expressions.variables import RECORDS
from nutchpy.jobs.shared.screening import screen_urls
from nutchpy.storage.crawldb import CrawlDb
from nutchpy.storage.hostdb import STATUS_COLUMNS, HostDb, key_sql
from nutchpy.storage.records import Staging
from nutchpy.storage.sql import Sql
from nutchpy.storage.sqltext import host_sql

_LOOKUPS_PER_BATCH = 5000
_ANSWER = pa.schema({"host": pa.string(), "found": pa.bool_()})


@dataclass(frozen=True)
class DnsChecks:
    """Which hosts to look up: those never checked, last found, or last not found."""

    new: bool = False
    known: bool = False
    failed: bool = False
    force: bool = False  # however recent the last check


@dataclass(slots=True)
class _Answer:
    host: str
    found: bool


def updatehostdb(
    ctx: Context,
    hostdb: Path,
    crawldb: Path | None = None,
    top_hosts: Path | None = None,
    *,
    checks: DnsChecks | None = None,
    normalize: bool = False,
    filter: bool = False,
    url_limit: int = 0,
) -> Counter[str]:
    """Hosts with fewer than `url_limit` records are left out."""
    records = CrawlDb(crawldb).snapshot().scan() if crawldb else None
    create = bool(crawldb or top_hosts)
    with HostDb(hostdb).writing(ctx.settings, ctx.engine, create) as update:
        sql, counts = update.sql, Counter[str]()
        scores = Staging(sql.scratch / "scores", TOP_HOST)
        for top_host in read_top_hosts(top_hosts) if top_hosts else ():
            scores.add(top_host)
        sources = {"known": update.scan(), "scores": scores.finish()}
        sources |= {"records": records} if records else {}
        counts["filtered_hosts"] = _open_screened(ctx, sql, sources, normalize, filter)
        sql.keep("hosts", _joined_sql(ctx, recount=records is not None))
        counts["url_limit_not_reached"] = sql.value(
            f"DELETE FROM hosts WHERE {RECORDS} < {url_limit}"
        )
        counts += _check_dns(ctx, sql, checks or DnsChecks())
        counts["total_hosts"] = sql.value("SELECT count(*) FROM hosts")
        update.replace(f"SELECT {key_sql('host')} AS url, * FROM hosts")
    return +counts


def _open_screened(
    ctx: Context, sql: Sql, sources: dict[str, str], normalize: bool, filter: bool
) -> int:
    """Make a view of each source, with hosts renamed or left out. Returns how many are out."""
    hosts = " UNION ".join(f"SELECT host FROM {source}" for source in sources.values())
    roots = f"SELECT {key_sql('host')} FROM ({hosts}) WHERE host <> ''"
    verdicts = screen_urls(ctx, sql, roots, "default", normalize=normalize, filter=filter)
    renamed = f"SELECT {host_sql()} AS host, {host_sql('new_url')} AS new_host FROM {verdicts}"
    sql.keep("verdicts", renamed)
    if filter and "records" in sources:
        # Rules often admit only one scheme, port or folder of a host, and so not `http://HOST/`.
        rejected = "(FROM verdicts WHERE new_host IS NULL)"
        sql.view("doubtful", f"(FROM {sources['records']} SEMI JOIN {rejected} USING (host))")
        urls = "SELECT url FROM doubtful"
        judged = screen_urls(ctx, sql, urls, "default", normalize=normalize, filter=True)
        admitted = f"doubtful ANTI JOIN (FROM {judged} WHERE new_url IS NULL) USING (url)"
        sql.run(f"DELETE FROM verdicts WHERE host IN (SELECT host FROM {admitted})")
    for name, source in sources.items():
        sql.view(
            name,
            f"""(SELECT s.* REPLACE (coalesce(new_host, s.host) AS host)
                 FROM {source} s LEFT JOIN verdicts v ON v.host = s.host
                 WHERE s.host <> '' AND (v.host IS NULL OR new_host IS NOT NULL))""",
        )
    return int(sql.value("SELECT count(*) FROM verdicts WHERE new_host IS NULL"))


def _joined_sql(ctx: Context, recount: bool) -> str:
    """Counts are made afresh from a crawldb; scores and DNS results carry over."""
    known = "FROM known QUALIFY row_number() OVER (PARTITION BY host ORDER BY last_check DESC) = 1"
    fresh = figures_sql(ctx.settings, "records") if recount else known
    names = (*STATUS_COLUMNS.values(), "connection_failures")
    return f"""
        SELECT host, {", ".join(f"coalesce(f.{name}, 0) AS {name}" for name in names)},
               coalesce(k.dns_failures, 0) AS dns_failures, coalesce(k.last_check, 0) AS last_check,
               coalesce(s.score, k.score, 0) AS score, coalesce(f.metadata, map()) AS metadata,
               coalesce(f.homepage, k.homepage) AS homepage, coalesce(f.site, k.site) AS site,
               coalesce(s.named, f.trusted, k.trusted) AS trusted
        FROM ({fresh}) f FULL JOIN ({known}) k USING (host)
        FULL JOIN (SELECT host, max(score) AS score, true AS named FROM scores GROUP BY host) s
            USING (host)"""


def _check_dns(ctx: Context, sql: Sql, checks: DnsChecks) -> Counter[str]:
    if not (checks.new or checks.known or checks.failed):
        return Counter()
    now, interval = ctx.now(), ctx.settings[options.RECHECK_INTERVAL]
    due = f"{checks.force} OR last_check + {interval}::HUGEINT * (dns_failures + 1) <= {now}"
    again = f"if(dns_failures > 0, {checks.failed}, {checks.known}) AND ({due})"
    answers = _look_up(ctx, sql, f"FROM hosts WHERE if(last_check = 0, {checks.new}, {again})")
    outcome = """CASE WHEN found IS NULL THEN 'skipped_not_eligible'
                      WHEN last_check = 0 THEN if(found, 'new_known_host', 'new_unknown_host')
                      WHEN NOT found THEN 'existing_unknown_host'
                      ELSE if(dns_failures > 0, 'rediscovered_host', 'existing_known_host') END"""
    joined = f"hosts LEFT JOIN {answers} USING (host)"
    counts = Counter(dict(sql.all(f"SELECT {outcome}, count(*) FROM {joined} GROUP BY 1")))
    sql.run(f"""UPDATE hosts SET last_check = {now}, dns_failures = if(found, 0, dns_failures + 1)
                FROM {answers} a WHERE a.host = hosts.host""")
    if (most := ctx.settings[options.PURGE_THRESHOLD]) is not None:
        counts["purged_unknown_host"] = sql.value(f"DELETE FROM hosts WHERE dns_failures > {most}")
    return counts


def _look_up(ctx: Context, sql: Sql, query: str) -> str:
    """A FROM item of each `host` of the query and whether it was `found`."""
    total = sql.keep("unchecked", f"SELECT host FROM ({query})")
    answers = Staging(sql.scratch / uuid.uuid4().hex, _ANSWER)
    hosts = (host for (host,) in sql.rows("FROM unchecked"))
    with ThreadPoolExecutor(ctx.settings[options.RESOLVERS]) as pool:
        while batch := list(islice(hosts, _LOOKUPS_PER_BATCH)):
            for host, addresses in zip(batch, pool.map(resolve, batch), strict=True):
                answers.add(_Answer(host, bool(addresses)))
                ctx.progress("looking up hosts", answers.count, total)
    return answers.finish()
