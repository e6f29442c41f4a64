"""Which pages say the same, though their bytes differ.

Finding the main content is slow, so it is done only for pages that share their longest line or are
joined by `rel=canonical`, and the crawldb remembers the result.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import chain

from nutchpy.config.options.sites import BY_CANONICAL, BY_MAIN_CONTENT
from nutchpy.content.likeness import SKETCH_SIZE, main_hash, sketch
from nutchpy.engine.batches import map_batches
from nutchpy.jobs.context import Context
from nutchpy.model.columns import Int32
from nutchpy.plugins.registry import Plugins
from nutchpy.storage.pages import PARSED, WORTH_A_WORKER, PageBatch, dealt_out, plan_pages
from nutchpy.storage.records import Staging
from nutchpy.storage.segment import Segment
from nutchpy.storage.sqltext import Condition, Relation, subquery
from nutchpy.storage.table import Transaction

_MUCH_THE_SAME = 0.5  # of their pairs of words
# Some sites name their home page as canonical for every page, so only a true copy follows it.
_IS_HOME = "t.distance = 0 OR regexp_matches(t.url, '^[^/]*//[^/]*/$')"


@dataclass(slots=True)
class _Reading:
    url: str
    main_rules: int
    main_hash: str | None = None
    main_sketch: list[Int32] = field(default_factory=list)


def same_pages(ctx: Context, update: Transaction, segments: Sequence[Segment]) -> Relation:
    """Each `signature` that is to be one hit with another, and the `sameness` that they share."""
    sql, settings = update.sql, ctx.settings

    def pages() -> Relation:
        return update.scan().where(PARSED & Condition("verdict IS NULL AND signature IS NOT NULL"))

    pointers = sql.store(f"""
        SELECT DISTINCT p.signature, t.signature AS target, ({_IS_HOME}) IS TRUE AS is_home
        FROM {pages()} p JOIN {pages()} t ON t.url = p.canonical
        WHERE p.signature <> t.signature AND {settings[BY_CANONICAL]}""")
    shared = f"""SELECT passage_hash FROM {pages()} WHERE {settings[BY_MAIN_CONTENT]}
                 GROUP BY 1 HAVING min(signature) <> max(signature)"""
    # Equal bytes need reading only once.
    candidates = sql.store(f"""
        SELECT min(url) AS url FROM {pages()}
        WHERE passage_hash IN ({shared})
           OR signature IN (SELECT unnest([signature, target]) FROM {pointers})
        GROUP BY signature""")
    if not candidates.rows:
        return subquery("SELECT NULL::VARCHAR AS signature, NULL::VARCHAR AS sameness WHERE false")
    _read_unread(
        ctx, update, subquery(f"FROM {pages()} SEMI JOIN {candidates} USING (url)"), segments
    )
    union = f"list_sort(list_distinct(p.main_sketch || t.main_sketch))[:{SKETCH_SIZE}]"
    both = f"list_intersect({union}, list_intersect(p.main_sketch, t.main_sketch))"
    return sql.store(f"""
        WITH read AS (
            SELECT signature, main_hash, main_sketch,
                   if({settings[BY_MAIN_CONTENT]}, main_hash, signature) AS own
            FROM {pages()} SEMI JOIN {candidates} USING (url) WHERE main_hash IS NOT NULL),
        followed AS (
            SELECT p.own, min(t.own) AS target
            FROM {pointers} x JOIN read p USING (signature) JOIN read t ON t.signature = x.target
            WHERE p.own <> t.own AND (
                split_part(p.main_hash, '-', 1) = split_part(t.main_hash, '-', 1)
                OR (NOT is_home AND len({both}) >= {_MUCH_THE_SAME} * len({union})))
            GROUP BY 1)
        -- Of two pages that name each other, both go with the first.
        SELECT signature, CASE WHEN b.target = read.own THEN least(read.own, a.target)
                               ELSE coalesce(b.target, a.target, read.own) END AS sameness
        FROM read LEFT JOIN followed a USING (own) LEFT JOIN followed b ON b.own = a.target
        QUALIFY count(*) OVER (PARTITION BY sameness) > 1""")


def _read_unread(
    ctx: Context, update: Transaction, pages: Relation, segments: Sequence[Segment]
) -> None:
    from nutchpy.jobs.index.inputs import with_rules_hash  # the extractor is slow to import

    sql = update.sql
    unread = with_rules_hash(ctx, sql, pages).where(
        Condition("main_rules IS DISTINCT FROM rules_hash")
    )
    readings = Staging(sql.scratch_path(), _Reading)
    batches, _ = plan_pages(sql, unread, segments)
    hands = ctx.engine.slots_at_hand
    is_small = sum(batch.work for batch in batches) < hands * WORTH_A_WORKER
    groups = dealt_out(batches, hands) if is_small else [[batch] for batch in batches]
    for row in chain.from_iterable(map_batches(ctx.engine, partial(_read, ctx.plugins), groups)):
        readings.add(row)
    if readings.count:
        update.update(readings.finish(), "main_rules", "main_hash", "main_sketch")


def _read(plugins: Plugins, batches: Sequence[PageBatch]) -> list[_Reading]:
    """Each page is read alone, since the site's template depends on which pages are copies."""
    from nutchpy.jobs.shared.maincontent import ContentReader
    from nutchpy.jobs.shared.templates import Templates

    found = []
    pages = (batch.read(with_content=True, with_links=False) for batch in batches)
    for page in chain.from_iterable(pages):
        main = plugins.shared(ContentReader).read(page, Templates())
        digest = main_hash(page.data.title, main)
        found.append(_Reading(page.datum.url, page.extra["rules_hash"], digest, sketch(main)))
    return found
