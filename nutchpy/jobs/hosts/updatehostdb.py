"""Bring a hostdb up to date from a crawldb, a list of scores and DNS."""

from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from more_itertools import chunked

from nutchpy.config.options import hostdb as options
from nutchpy.fetching.addresses import resolve
from nutchpy.jobs.context import Context
from nutchpy.jobs.hosts.figures import host_figures
from nutchpy.jobs.hosts.tophosts import TopHost, read_top_hosts
from nutchpy.jobs.shared.screening import screen_urls
from nutchpy.storage.crawldb import CrawlDb
from nutchpy.storage.hostdb import RECORDS, STATUS_COLUMNS, HostDb, root_url_sql
from nutchpy.storage.records import Staging
from nutchpy.storage.sql import Sql, TempTable
from nutchpy.storage.sqltext import Relation, host_sql, subquery

_LOOKUPS_PER_BATCH = 5000


@dataclass(frozen=True)
class DnsChecks:
    """Which hosts to look up: those never checked, last found, or last not found."""

    new: bool = False
    known: bool = False
    failed: bool = False
    force: bool = False  # however recent the last check


@dataclass(slots=True)
class _DnsAnswer:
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
        staging = Staging(sql.scratch_path(), TopHost)
        for top_host in read_top_hosts(top_hosts) if top_hosts else ():
            staging.add(top_host)
        known, scores = update.scan(), staging.finish()
        verdicts = _screen_hosts(ctx, sql, [known, scores], records, normalize, filter)
        counts["filtered_hosts"] = sql.value(f"SELECT count(*) - count(new_host) FROM {verdicts}")
        figures = host_figures(ctx.settings, _screened(records, verdicts)) if records else None
        hosts = sql.store(_joined(_screened(known, verdicts), _screened(scores, verdicts), figures))
        too_small = f"DELETE FROM {hosts} WHERE {RECORDS} < {url_limit}"
        counts["url_limit_not_reached"] = sql.value(too_small)
        counts += _check_dns(ctx, sql, hosts, checks or DnsChecks())
        update.replace(subquery(f"SELECT {root_url_sql('host')} AS url, * FROM {hosts}"))
        counts["total_hosts"] = update.rows
    return +counts


def _screen_hosts(
    ctx: Context,
    sql: Sql,
    tables: list[Relation],
    records: Relation | None,
    normalize: bool,
    filter: bool,
) -> Relation:
    """Each `host` that does not pass as it is, with its `new_host` unless it is rejected."""
    hosts = " UNION ".join(f"SELECT host FROM {rows}" for rows in (*tables, records) if rows)
    roots = subquery(f"SELECT {root_url_sql('host')} AS url FROM ({hosts}) WHERE host <> ''")
    judged = screen_urls(ctx, sql, roots, "default", normalize=normalize, filter=filter)
    verdicts = sql.store(
        f"SELECT {host_sql()} AS host, {host_sql('new_url')} AS new_host FROM {judged}"
    )
    if not (filter and records):
        return verdicts
    # Rules often admit only one scheme, port or folder of a host, and so not `http://HOST/`.
    doubtful = subquery(f"""SELECT url, host FROM {records}
                            SEMI JOIN (FROM {verdicts} WHERE new_host IS NULL) USING (host)""")
    judged = screen_urls(ctx, sql, doubtful, "default", normalize=normalize, filter=True)
    admitted = f"FROM {doubtful} ANTI JOIN (FROM {judged} WHERE new_url IS NULL) USING (url)"
    return sql.store(f"FROM {verdicts} ANTI JOIN ({admitted}) USING (host)")


def _screened(rows: Relation, verdicts: Relation) -> Relation:
    """With their hosts renamed, and without those of rejected hosts."""
    return subquery(f"""SELECT r.* REPLACE (coalesce(new_host, r.host) AS host)
                        FROM {rows} r LEFT JOIN {verdicts} v ON v.host = r.host
                        WHERE r.host <> '' AND (v.host IS NULL OR new_host IS NOT NULL)""")


def _joined(known: Relation, scores: Relation, figures: Relation | None) -> str:
    """New figures replace the old, if there are any; scores and DNS results carry over."""
    # Normalizing may have given several hosts one name.
    known = subquery(f"""FROM {known} QUALIFY
                         row_number() OVER (PARTITION BY host ORDER BY last_check DESC, url) = 1""")
    names = (*STATUS_COLUMNS.values(), "connection_failures")
    return f"""
        SELECT host, {", ".join(f"coalesce(f.{name}, 0) AS {name}" for name in names)},
               coalesce(k.dns_failures, 0) AS dns_failures, coalesce(k.last_check, 0) AS last_check,
               coalesce(s.score, k.score, 0) AS score, coalesce(f.metadata, map()) AS metadata,
               coalesce(f.homepage, k.homepage) AS homepage, coalesce(f.site, k.site) AS site,
               coalesce(s.named, f.trusted, k.trusted) AS trusted
        FROM {figures or known} f FULL JOIN {known} k USING (host)
        FULL JOIN (SELECT host, max(score) AS score, true AS named FROM {scores} GROUP BY host) s
            USING (host)"""


def _check_dns(ctx: Context, sql: Sql, hosts: TempTable, checks: DnsChecks) -> Counter[str]:
    """Look up the hosts that are due, and record the answers in `hosts`."""
    if not (checks.new or checks.known or checks.failed):
        return Counter()
    now, interval = ctx.now(), ctx.settings[options.RECHECK_INTERVAL]
    due = f"{checks.force} OR last_check + {interval}::HUGEINT * (dns_failures + 1) <= {now}"
    again = f"if(dns_failures > 0, {checks.failed}, {checks.known}) AND ({due})"
    wanted = sql.store(f"SELECT host FROM {hosts} WHERE if(last_check = 0, {checks.new}, {again})")
    answers = _look_up(ctx, sql, wanted)
    outcome = """CASE WHEN found IS NULL THEN 'skipped_not_eligible'
                      WHEN last_check = 0 THEN if(found, 'new_known_host', 'new_unknown_host')
                      WHEN NOT found THEN 'existing_unknown_host'
                      ELSE if(dns_failures > 0, 'rediscovered_host', 'existing_known_host') END"""
    joined = subquery(f"FROM {hosts} LEFT JOIN {answers} USING (host)")
    counts = Counter(dict(sql.all(f"SELECT {outcome}, count(*) FROM {joined} GROUP BY 1")))
    sql.run(f"""UPDATE {hosts} SET last_check = {now}, dns_failures = if(found, 0, dns_failures + 1)
                FROM {answers} a WHERE a.host = {hosts}.host""")
    if (most := ctx.settings[options.PURGE_THRESHOLD]) is not None:
        purge = f"DELETE FROM {hosts} WHERE dns_failures > {most}"
        counts["purged_unknown_host"] = sql.value(purge)
    return counts


def _look_up(ctx: Context, sql: Sql, hosts: TempTable) -> Relation:
    answers = Staging(sql.scratch_path(), _DnsAnswer)
    names = (host for (host,) in sql.rows(f"SELECT host FROM {hosts}"))
    with ThreadPoolExecutor(ctx.settings[options.RESOLVERS]) as pool:
        for batch in chunked(names, _LOOKUPS_PER_BATCH):
            for host, addresses in zip(batch, pool.map(resolve, batch), strict=True):
                answers.add(_DnsAnswer(host, bool(addresses)))
                ctx.progress("looking up hosts", answers.count, hosts.rows)
    return answers.finish()
