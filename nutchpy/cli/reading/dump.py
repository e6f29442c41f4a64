"""Write the bodies of fetched pages as files."""

from collections import deque
from pathlib import Path

import click

from nutchpy.cli.command import nutch_command
from nutchpy.cli.reading._bodies import BODY_ARGUMENTS, say_types, type_filter
from nutchpy.cli.support.output import say
from nutchpy.jobs.context import Context
from nutchpy.jobs.exchange.archives import names
from nutchpy.jobs.exchange.archives.bodies import segments_at
from nutchpy.jobs.exchange.archives.files import dump_files


@nutch_command()
@BODY_ARGUMENTS
@click.option("-flatdir", is_flag=True, help="Put every file in OUT itself.")
@click.option("-reverseUrlDirs", "by_host", is_flag=True, help="Use OUT/org/example/SHA256.")
@click.option("-mimeStats", "only_count", is_flag=True, help="Only count the pages by type.")
def command(
    ctx: Context,
    segments: Path,
    out: Path | None,
    types: tuple[str, ...],
    more_types: tuple[str, ...],
    flatdir: bool,
    by_host: bool,
    only_count: bool,
) -> None:
    """Write the body of each page in the segments as a file, named after its URL's MD5.

    OUT/SEGMENT_filenameToUrl.json says which URL each file came from.

    Example: nutchpy dump -segment crawl/segments -outputDir files -mimetype application/pdf
    """
    wanted = type_filter(types, more_types)
    if only_count:
        deque(wanted.pages(segments_at(segments)), 0)
    elif out is None:
        raise click.UsageError("expected -outputDir or -mimeStats")
    else:
        by_hash = names.flat_name if flatdir else names.hashed_name
        dump_files(segments_at(segments), out, wanted, names.reversed_name if by_host else by_hash)
        say(f"FileDumper: {wanted.passed.total()} pages in {out}")
    say_types(wanted)
