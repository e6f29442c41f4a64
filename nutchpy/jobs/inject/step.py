"""Add seeds to a crawldb."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from nutchpy.config.options.db import INJECTOR_OVERWRITE, INJECTOR_UPDATE, INTERVAL_DEFAULT
from nutchpy.config.options.scoring import SCORE_INJECTED
from nutchpy.config.settings import Settings
from nutchpy.jobs.context import Context
from nutchpy.jobs.inject.seeding import require_some, seed_datum_sql, stage_seeds
from nutchpy.jobs.inject.seedlist import seed_blocks
from nutchpy.jobs.shared.screening import rescreen_crawldb
from nutchpy.plugins.urlrules.urlpolicy import UrlPolicy
from nutchpy.storage.crawldb import DATUM_COLUMNS, CrawlDb
from nutchpy.storage.table import Transaction

_UNTOUCHED = "FROM old ANTI JOIN changes USING (url)"


def inject(
    ctx: Context,
    crawldb: Path,
    seeds: Sequence[str],
    *,
    overwrite: bool = False,
    update: bool = False,
    filter: bool = True,
    normalize: bool = True,
    filter_normalize_all: bool = False,
    trusted: bool = True,
) -> Counter[str]:
    """Each of `seeds` is a file, a folder or a URL. Known URLs keep their history.

    Counts `injected`, `unique`, `known`, `new` and `rejected.REASON`.
    """
    overwrite = overwrite or ctx.settings[INJECTOR_OVERWRITE]
    update = update or ctx.settings[INJECTOR_UPDATE]
    ctx.plugins.shared(UrlPolicy)
    blocks = seed_blocks(seeds)
    with CrawlDb(crawldb).writing(ctx.settings, ctx.engine, create=True) as db:
        counts = stage_seeds(ctx, db.sql, blocks, normalize, filter)
        if not (filter_normalize_all and db.before.version):
            require_some(seeds, counts)
        if filter_normalize_all:
            counts.update(rescreen_crawldb(ctx, db, normalize=normalize, filter=filter))
        before = _rows(db)
        fresh = f"SELECT {seed_datum_sql(ctx.now(), trusted)} FROM"
        if not before:
            db.merge("FROM seeds", f"{fresh} changes")
        elif overwrite:
            db.merge("FROM seeds", f"{_UNTOUCHED} UNION ALL BY NAME {fresh} changes")
        else:
            _merge(db, fresh, _revisions(ctx.settings, update, trusted))
        counts["new"] = _rows(db) - before
        counts["known"] = counts["unique"] - counts["new"]
    return counts


def add_absent(db: Transaction, rows: str) -> int:
    """Add the datums in the FROM item `rows` whose URLs are not known. Returns how many."""
    before = _rows(db)
    db.upsert(f"""
        FROM (SELECT {DATUM_COLUMNS} FROM {rows} new ANTI JOIN {db.scan()} old USING (url))
        QUALIFY row_number() OVER (
            PARTITION BY url ORDER BY score DESC, modified_time DESC, "interval", parent) = 1""")
    return _rows(db) - before


def _rows(db: Transaction) -> int:
    return db.rows


def _revisions(settings: Settings, update: bool, trusted: bool) -> dict[str, str]:
    """What becomes of a known URL's columns, as SQL over its `old` row and its `seed`."""
    revised = {"distance": "0", "parent": "NULL", "trusted": f"(old.trusted OR {trusted})"}
    if update:
        score, interval = f"{settings[SCORE_INJECTED]}::FLOAT", settings[INTERVAL_DEFAULT]
        own_interval = f"seed.interval <> {interval} OR seed.fixed_interval IS NOT NULL"
        revised |= {
            "score": f"if(seed.score <> {score}, seed.score, old.score)",
            "interval": f"if({own_interval}, seed.interval, old.interval)",
            "metadata": "map_concat(old.metadata, seed.metadata)",
        }
        for name in ("fixed_interval", "depth", "max_depth"):
            revised[name] = f"coalesce(seed.{name}, old.{name})"
    return revised


def _merge(db: Transaction, fresh: str, revised: dict[str, str]) -> None:
    differs = " OR ".join(f"({new}) IS DISTINCT FROM old.{name}" for name, new in revised.items())
    replaced = ", ".join(f'{new} AS "{name}"' for name, new in revised.items())
    db.merge(
        f"""SELECT seed.* FROM seeds seed LEFT JOIN {db.scan()} old ON old.url = seed.url
            WHERE old.url IS NULL OR {differs}""",
        f"""{_UNTOUCHED}
            UNION ALL BY NAME {fresh} changes ANTI JOIN old USING (url)
            UNION ALL BY NAME SELECT old.* REPLACE ({replaced})
                FROM old JOIN changes seed ON old.url = seed.url""",
    )
