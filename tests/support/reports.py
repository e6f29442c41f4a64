"""The streamed answers, read whole."""

from nutchpy.jobs.reports.changes import changes
from nutchpy.jobs.reports.status import broken_links

NOINDEX = '<meta name="robots" content="noindex">'


def changes_in(ctx, crawl):
    with changes(ctx, crawl, diff=True) as found:
        return {name: list(getattr(found, name)) for name in ("added", "changed", "gone", "diffs")}


def sources_of_broken_links(ctx, crawl):
    with broken_links(ctx, crawl) as links:
        return [link.linked_from for link in links]
