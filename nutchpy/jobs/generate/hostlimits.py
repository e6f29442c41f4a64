"""Each host's own cap and delay, worked out from a hostdb for `generate`."""

import logging
import sys
from dataclasses import replace
from pathlib import Path

from nutchpy.config.options import hostdb as options
from nutchpy.config.setting import Setting
from nutchpy.jobs.context import Context
from nutchpy.jobs.generate.step import Selection
from nutchpy.jobs.shared.expressions.variables import host_variable
from nutchpy.model.datum import SECOND
from nutchpy.storage.hostdb import HostDb
from nutchpy.storage.sql import open_sql, sql_budget
from nutchpy.storage.sqltext import Relation

log = logging.getLogger(__name__)


def with_host_limits(ctx: Context, selection: Selection, hostdb: Path | None = None) -> Selection:
    """`hostdb` defaults to `generate.hostdb`. A host with no answer keeps the general limits."""
    settings = ctx.settings
    given = [s.name for s in (options.MAX_COUNT_EXPR, options.FETCH_DELAY_EXPR) if settings[s]]
    if not (named := hostdb or settings[options.GENERATE_HOSTDB]):
        for name in given:
            log.warning("%s has no effect without -hostdb", name)
        return selection
    db = HostDb(Path(named))
    if not db.path.exists():
        # Scripts name it from the first round on, and make it at the end of each.
        log.warning("%s: no such hostdb yet; no host has limits of its own", db.path)
        return selection
    hosts = db.snapshot().scan()
    caps = _evaluate(ctx, hosts, options.MAX_COUNT_EXPR)
    delays = _evaluate(ctx, hosts, options.FETCH_DELAY_EXPR)
    return replace(
        selection,
        host_caps={host: sys.maxsize if cap < 0 else cap for host, cap in caps.items()},
        host_delays={host: delay / SECOND for host, delay in delays.items() if delay >= 0},
    )


def _evaluate(ctx: Context, hosts: Relation, setting: Setting[str]) -> dict[str, int]:
    if not (source := ctx.settings[setting]):
        return {}
    from nutchpy.jobs.shared.expressions.jexl import number_sql

    value = number_sql(source, host_variable, ctx.settings, setting.name)
    with open_sql(sql_budget(ctx.settings)) as sql:
        answers = dict(sql.rows(f"SELECT host, {value} FROM {hosts}"))
    if failed := sum(answer is None for answer in answers.values()):
        log.warning("%s gives no number for %d of %d hosts", setting.name, failed, len(answers))
    return {host: answer for host, answer in answers.items() if answer is not None}
