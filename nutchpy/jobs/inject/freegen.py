"""Make a segment straight from a list of URLs, without a crawldb."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from nutchpy.jobs.context import Context
from nutchpy.jobs.inject.seeding import new_records, require_some, stage_seeds
from nutchpy.jobs.inject.seedlist import seed_blocks
from nutchpy.plugins.urlrules.urlpolicy import UrlPolicy
from nutchpy.storage.fetchlist import write_lists
from nutchpy.storage.segment import Segment, drafting
from nutchpy.storage.sql import open_sql, sql_budget


def freegen(
    ctx: Context,
    seeds: Sequence[str],
    segments: Path,
    *,
    filter: bool = False,
    normalize: bool = False,
    fetchers: int = 1,
) -> tuple[Segment, Counter[str]]:
    """Counts `generated`, `repeated` and `rejected.REASON`."""
    ctx.plugins.require(UrlPolicy)
    blocks = seed_blocks(seeds)
    # Workers on other machines can write only where the crawl is.
    shared = next(folder for folder in segments.absolute().parents if folder.is_dir())
    with open_sql(sql_budget(ctx.settings), None if ctx.engine.is_local else shared) as sql:
        staged, counts = stage_seeds(ctx, sql, blocks, normalize, filter)
        require_some(seeds, counts)
        now = ctx.now()
        with drafting(segments) as drafts:
            draft = drafts.start()
            datums = new_records(staged, now, trusted=True)
            drafts.describe(draft, write_lists(sql, draft, datums, fetchers), now)
            segment = drafts.publish(draft, drafts.next_name(now))
    counts["generated"] = counts.pop("unique")
    counts["repeated"] = counts.pop("injected") - counts["generated"]
    return segment, counts
