"""Show an index's fields and terms, or one document."""

import json
from dataclasses import asdict
from pathlib import Path

import click

from nutchpy.cli.command import PATH, nutch_command
from nutchpy.cli.searching._text import one_line
from nutchpy.cli.support.output import say
from nutchpy.jobs.context import Context
from nutchpy.search.overview import Overview, overview
from nutchpy.search.searcher import Searcher


@nutch_command()
@click.argument("index", type=PATH)
@click.option("-url", metavar="URL", help="Show this document's stored fields.")
@click.option("-top", type=click.IntRange(min=0), default=10, metavar="N", help="Terms a field.")
@click.option("-format", "layout", type=click.Choice(["text", "json"], False), default="text")
def command(ctx: Context, index: Path, url: str | None, top: int, layout: str) -> None:
    """Count the documents and terms of INDEX, and list its fields with their commonest terms.

    Example: nutchpy readindex crawl/index
    """
    searcher = Searcher(index, ctx.settings)
    if url is None:
        found = overview(searcher, top)
        say(json.dumps(asdict(found)) if layout == "json" else "\n".join(_lines(found)))
        return
    document = searcher.document(url)
    fields = document and {"id": [document.id]} | dict(sorted(document.fields.items()))
    if layout == "json":
        say(json.dumps(fields))
        return
    say(f"URL: {url}" if fields else f"URL: {url}\nnot found")
    for name, values in (fields or {}).items():
        for value in values:
            say(f"{one_line(name)}:\t{one_line(value)}")


def _lines(found: Overview) -> list[str]:
    width = max((len(field.name) for field in found.fields), default=5)
    lines = [
        f"Back end:\t{found.backend}",
        f"Documents:\t{found.documents}",
        f"Deleted:\t{found.deleted}",
        f"Terms:\t{found.terms}",
        "",
        f"{'Field':{width}}  Stored  Searchable  Documents     Terms",
    ]
    for field in found.fields:
        stored, searchable = ("yes" if flag else "no" for flag in (field.stored, field.searchable))
        counts = f"{field.documents:9}  {field.terms:8}"
        lines.append(f"{one_line(field.name):{width}}  {stored:6}  {searchable:10}  {counts}")
    for field in found.fields:
        if field.top_terms:
            lines += ["", f"Top terms in {one_line(field.name)}:"]
            lines += (f"{count:9}  {one_line(term)}" for term, count in field.top_terms)
    return lines
