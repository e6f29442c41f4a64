"""The crawldb's list of held hosts, and the sites that their owners have withdrawn."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, replace

from nutchpy.config.options.db import INTERVAL_DEFAULT
from nutchpy.config.options.outages import HOLD_DAYS
from nutchpy.config.settings import Settings
from nutchpy.errors import InputError
from nutchpy.model.datum import DAY, SECOND
from nutchpy.model.holds import FAILED_LOGIN, FEWEST_BAD, Hold
from nutchpy.model.javatext import iso_time
from nutchpy.model.reasons import ReasonCode
from nutchpy.model.status import ProtocolStatus
from nutchpy.model.urls import host_of
from nutchpy.storage.meta import Meta
from nutchpy.storage.pages import HAS_COPY
from nutchpy.storage.segment import SegmentState
from nutchpy.storage.sql import Sql
from nutchpy.storage.sqltext import Condition, Relation, listed, quote, subquery
from nutchpy.storage.table import Transaction


@dataclass(frozen=True)
class HeldHost:
    host: str
    answer: str
    pages: int
    since_time: int
    until_time: int | None  # when the answers will be believed; never after a failed login

    def __str__(self) -> str:
        return self.sentence(iso_time)

    def sentence(self, when: Callable[[int], str]) -> str:
        if self.until_time is None:
            return (
                f"{self.host} is held since {when(self.since_time)}, after {self.answer}. "
                f"Its {self.pages} pages are kept, and each run tries again."
            )
        return (
            f"{self.host} is held since {when(self.since_time)}: it answered {self.answer}. "
            f"Its {self.pages} pages are kept until {when(self.until_time)}, and each run "
            f"tries again. Mend the site, or if the change is meant, run "
            f"`crawl -accept {self.host}`."
        )


@dataclass(frozen=True)
class WithdrawnHost:
    """Most of its pages have left the index because the site said so."""

    host: str
    answer: str
    pages: int

    def __str__(self) -> str:
        return (
            f"{self.host} has lost {self.pages} pages, which is most of them, through "
            f"{self.answer}. If that is a mistake, mend the site and run `crawl -refetch`."
        )


def describe(hold: Hold) -> str:
    if hold.answer == FAILED_LOGIN:
        return f"{hold.answer}: {hold.detail}"
    detail = f" ({hold.detail})" if hold.detail else ""
    return f"{hold.answer}{detail}, as at {hold.example}"


def take_verdicts(settings: Settings, meta: Meta, name: str, state: SegmentState) -> None:
    """Note what the review of a segment found, unless a later round has looked at the host."""
    days = settings[HOLD_DAYS]
    holds = {hold.host: hold for hold in meta.holds}
    for host in state.sound:
        if host in holds and holds[host].segment <= name and not holds[host].accepted:
            del holds[host]
    for found in state.broken:
        old = holds.get(found.host)
        if old is None or old.segment <= name:
            holds[found.host] = found.following(old, days)
    meta.holds = [holds[host] for host in sorted(holds)] if days else []


def forget_settled(update: Transaction) -> None:
    """Stop believing a host once the pages that it lost are gone, so the next outage is held."""
    believed = {h.host: h for h in update.meta.holds if h.believed and not h.accepted}
    if not believed:
        return
    pages = update.sql.all(f"""
        SELECT host, bool_or(retries > 0 OR reason_code = {quote(ReasonCode.HELD.value)}),
               coalesce(max(last_fetch_time), 0)
        FROM {update.scan()} WHERE {HAS_COPY} AND host IN {listed(believed)} GROUP BY host""")
    # Pages that were not due yet will go the same way, unless the site has shown signs of life.
    losing = {host for host, waits, last in pages if waits or last < believed[host].since_time}
    update.meta.holds = [h for h in update.meta.holds if h.host not in believed or h.host in losing]


def accept(update: Transaction, names: Iterable[str], now: int) -> None:
    """Believe whatever these hosts answer, until the next call."""
    update.meta.holds = [replace(hold, accepted=False) for hold in update.meta.holds if hold.answer]
    forget_settled(update)
    holds = {hold.host: hold for hold in update.meta.holds}
    for name in names:
        host = host_of(name if "://" in name else f"http://{name}")
        if host not in holds and not update.sql.has_rows(
            update.scan().where(Condition(f"host = {quote(host)}"))
        ):
            held = ", ".join(hold.host for hold in standing(update.meta)[:10]) or "none"
            raise InputError(f"-accept {name}: the crawl has no page of that host (held: {held})")
        hold = holds.get(host) or Hold(host, "", "", "", now, now, "")
        holds[host] = replace(hold, believed=True, accepted=True)
    update.meta.holds = [holds[host] for host in sorted(holds)]


def believe_unchecked(settings: Settings, meta: Meta, now: int) -> None:
    """A host that is no longer asked, say because of a new filter, must not alert for ever."""
    span = settings[HOLD_DAYS] * DAY
    meta.holds = [
        replace(hold, believed=True) if now - hold.checked_time >= span else hold
        for hold in meta.holds
    ]


def standing(meta: Meta) -> list[Hold]:
    return [hold for hold in meta.holds if not hold.believed]


def held_hosts(settings: Settings, sql: Sql, db: Relation, holds: Sequence[Hold]) -> list[HeldHost]:
    pages = live_pages(sql, db, [hold.host for hold in holds])
    span = round(settings[HOLD_DAYS] * DAY)
    ends = {h.host: h.since_time + span for h in holds if h.answer != FAILED_LOGIN}
    return [
        HeldHost(h.host, describe(h), pages.get(h.host, 0), h.since_time, ends.get(h.host))
        for h in holds
    ]


def withdrawn_hosts(settings: Settings, sql: Sql, db: Relation, since: int) -> list[WithdrawnHost]:
    """Those that lost pages since then.

    Earlier losses count too, as pages fall due by turns, less the pages that took their place.
    """
    if not (settings[HOLD_DAYS] and sql.has_rows(db.where(Condition(f"gone_time >= {since}")))):
        return []
    wish = f"""CASE WHEN {HAS_COPY} THEN if(noindex, 'noindex', NULL)
        WHEN http_code = 410 THEN 'HTTP 410'
        WHEN starts_with(reason_code, {quote(ReasonCode.REDIRECT_DROPPED.value)})
            THEN 'redirects that are not followed'
        WHEN protocol_status = {ProtocolStatus.ROBOTS_DENIED:d} THEN 'robots.txt' END"""
    lately = since - settings[INTERVAL_DEFAULT] * SECOND
    just_lost = f"count(wish) FILTER (gone_time >= {since})"
    rows = subquery(f"""
        SELECT host, mode(wish ORDER BY wish) AS answer, count(wish) AS pages
        FROM (SELECT *, if(gone_time >= {lately}, {wish}, NULL) AS wish,
                     min(gone_time) FILTER (wish IS NOT NULL) OVER (PARTITION BY host) AS first_loss
              FROM {db}
              WHERE host IN (SELECT host FROM {db} WHERE gone_time >= {since}))
        GROUP BY host
        HAVING pages >= {FEWEST_BAD} AND {just_lost} > 0
            AND greatest({just_lost}, pages - count(*) FILTER (added_time >= first_loss))
                > count(*) FILTER ({HAS_COPY} AND NOT noindex)""")
    return list(sql.records(WithdrawnHost, rows, "host"))


def newly_denied(settings: Settings, now: int) -> Condition:
    """Pages lately lost to robots.txt, which is often a slip.

    Each run reads the rules for them again, and `prune` spares their last copies.
    """
    lately = f"gone_time > {now - round(settings[HOLD_DAYS] * DAY)} AND {settings[HOLD_DAYS]} > 0"
    return Condition(f"(protocol_status = {ProtocolStatus.ROBOTS_DENIED:d} AND {lately}) IS TRUE")


def live_pages(sql: Sql, db: Relation, hosts: Collection[str]) -> dict[str, int]:
    if not hosts:
        return {}
    rows = f"FROM {db} WHERE {HAS_COPY} AND host IN {listed(hosts)}"
    return dict(sql.all(f"SELECT host, count(*) {rows} GROUP BY host"))
