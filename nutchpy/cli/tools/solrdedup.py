"""Delete documents with the same content from Solr."""

from collections import Counter

import click

from nutchpy.cli.command import nutch_command
from nutchpy.cli.cycle._indexing import NO_COMMIT, exit_if_documents_failed
from nutchpy.cli.support.output import say
from nutchpy.cli.support.steps import report_counts, timed
from nutchpy.jobs.context import Context
from nutchpy.jobs.index.solr import solrdedup


@nutch_command(step=True)
@click.argument("url")
@NO_COMMIT
def command(ctx: Context, url: str, no_commit: bool) -> Counter[str]:
    """Of the documents in the core at URL that have the same digest, keep the one with the highest
    boost, or else the latest. They may come from any number of crawls.

    Example: nutchpy solrdedup http://localhost:8983/solr/nutch
    """
    with timed("SolrDeleteDuplicates"):
        counts = solrdedup(ctx, url, commit=not no_commit)
        report_counts("SolrDeleteDuplicates", counts)
    say(f"SolrDeleteDuplicates: deleted {counts['deleted_duplicates_total']} duplicates")
    return exit_if_documents_failed(counts)
