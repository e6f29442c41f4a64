"""Fetch one page and show the fields that it would be indexed with."""

from typing import Any

import click

from nutchpy.cli.checking._pages import PAGE_FLAGS, check_pages
from nutchpy.cli.command import nutch_command
from nutchpy.cli.searching._text import one_line
from nutchpy.jobs.checkers.indexcheck import document_for, index_one
from nutchpy.jobs.checkers.pagecheck import CheckedPage
from nutchpy.jobs.context import Context

_SHOWN_LENGTH = 100


@nutch_command()
@PAGE_FLAGS
@click.option("-dumpText", "whole", is_flag=True, help="Do not cut values to 100 characters.")
@click.option("-doIndex", "do_index", is_flag=True, help="Also add it to searcher.dir's index.")
def command(ctx: Context, whole: bool, do_index: bool, **flags: Any) -> None:
    """Fetch a URL, run the index filters on it and print each field.

    Example: nutchpy indexchecker https://example.org/
    """

    def describe(page: CheckedPage) -> str:
        document = document_for(ctx, page)
        if isinstance(document, str):
            return f"{page.data.url}: not indexed: {document}"
        if do_index:
            index_one(ctx, document)
        return "\n".join(
            f"{one_line(name)} :\t{one_line(value if whole else value[:_SHOWN_LENGTH])}"
            for name, values in {"id": [document.id], **document.fields}.items()
            for value in values
        )

    check_pages(ctx, describe, **flags)
