"""Write fetched pages as Common Crawl records in CBOR."""

from pathlib import Path
from typing import Any

import click

from nutchpy.cli.command import PATH, nutch_command
from nutchpy.cli.reading._bodies import BODY_ARGUMENTS, say_types, type_filter
from nutchpy.cli.support.output import say
from nutchpy.jobs.context import Context
from nutchpy.jobs.exchange.archives.bodies import segments_at
from nutchpy.jobs.exchange.archives.commoncrawl import Layout, dump_common_crawl


@nutch_command()
@BODY_ARGUMENTS
@click.option("-gzip", is_flag=True, help="Write one .tar.gz file, or compress the WARC.")
@click.option("-extension", metavar="EXT", help="End every file's name with this.")
@click.option("-epochFilename", "epoch_names", is_flag=True, help="Use OUT/org/example/SHA1/TIME.")
@click.option("-keyPrefix", "key_prefix", default="", metavar="TEXT", help="Start each key so.")
@click.option("-reverseKey", "reverse_key", is_flag=True, help="Keys are org_example_SHA1_TIME.")
@click.option("-SimpleDateFormat", "epoch_dates", is_flag=True, help="Dates in epoch milliseconds.")
@click.option("-jsonArray", "json_arrays", is_flag=True, help="Headers as arrays of pairs.")
@click.option("-linkdb", type=PATH, metavar="LINKDB", help="Add each page's inlinks.")
@click.option("-warc", is_flag=True, help="Write WARC files in place of CBOR.")
@click.option(
    "-warcSize",
    "warc_size",
    type=click.IntRange(1),
    metavar="BYTES",
    help="Start another WARC file at this size.",
)
def command(
    ctx: Context,
    segments: Path,
    out: Path | None,
    types: tuple[str, ...],
    more_types: tuple[str, ...],
    **layout: Any,
) -> None:
    """Write each page in the segments, with its headers, as a JSON text wrapped in CBOR.

    Example: nutchpy commoncrawldump -segment crawl/segments -outputDir records -gzip
    """
    if out is None:
        raise click.UsageError("expected -outputDir")
    wanted = type_filter(types, more_types)
    dump_common_crawl(ctx, segments_at(segments), out, wanted, Layout(**layout))
    say(f"CommonCrawlDataDumper: {wanted.passed.total()} pages in {out}")
    say_types(wanted)
