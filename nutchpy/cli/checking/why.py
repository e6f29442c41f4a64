"""Say what a crawl did with a URL, and why."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import click

from nutchpy.cli.command import nutch_command
from nutchpy.cli.support.arguments import CRAWL_FOLDER, FORMAT
from nutchpy.cli.support.output import say_json, say_lines
from nutchpy.jobs.context import Context
from nutchpy.model.javatext import iso_time

if TYPE_CHECKING:
    from nutchpy.jobs.reports.why.answer import Explanation


@nutch_command()
@click.argument("url")
@CRAWL_FOLDER
@FORMAT
def command(ctx: Context, url: str, crawl: Path, layout: str) -> None:
    """Explain why URL was or was not fetched and indexed, and what would change that.

    Answers for any URL, known or not, and makes no request. Use the settings that the crawl used.

    Example: nutchpy why -dir crawl https://example.org/missing.html
    """
    from nutchpy.jobs.reports.why.answer import why

    found = why(ctx, crawl, url)
    if layout == "json":
        say_json(found)
        return
    say_lines(
        [
            f"{'' if number else label + ':':<12}{line}"
            for label, lines in _sections(found)
            for number, line in enumerate(lines)
        ]
    )


def _sections(found: "Explanation") -> Iterator[tuple[str, list[str]]]:
    yield "URL", [found.url]
    if found.asked != found.url:
        steps = (f"{step.plugin}: {step.url}" for step in found.normalized)
        yield "Normalized", [f"from {found.asked}", *steps]
    yield "Status", [found.status or "not in the crawldb"]
    yield "Why", [finding.text for finding in found.findings]
    start = [url + (" (seed)" if found.from_seed else "") for url in found.chain[:1]]
    yield "Found by", [*start, *(f"-> {url}" for url in found.chain[1:])]
    yield (
        "History",
        [
            f"{iso_time(past.fetch_time)}  {past.outcome}"
            + (f" (HTTP {past.http_code})" if past.http_code else "")
            for past in found.history
        ],
    )
    yield "Indexed", [f"{'Yes' if found.indexed else 'No'}. {found.indexing.text}"]
