"""Run the whole cycle, from seeds to a searchable index."""

import logging
import shlex
import sys
from collections.abc import Mapping
from contextlib import ExitStack, closing
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from nutchpy.app import warm_up_for_crawl
from nutchpy.cli.command import PATH, NeedsAttention, NonzeroExit, nutch_command
from nutchpy.cli.cycle._again import next_crawl
from nutchpy.cli.support.arguments import DELAY, THREADS, with_delay
from nutchpy.cli.support.output import say
from nutchpy.cli.support.steps import summary_of
from nutchpy.cli.support.streams import FAILURE
from nutchpy.config.options import fetcher
from nutchpy.config.options.index import LOCAL_INDEX
from nutchpy.jobs.context import SHOWN_ELSEWHERE, Context
from nutchpy.jobs.reports.unreached import unreached
from nutchpy.model.jsonform import as_json
from nutchpy.model.scope import MODES
from nutchpy.model.status import LIVE
from nutchpy.storage.unnamed import new_crawl, usual_crawl

if TYPE_CHECKING:
    from nutchpy.jobs.crawl import Outcome, Plan
    from nutchpy.jobs.readdb import Stats

log = logging.getLogger(__name__)

_NOTHING_DUE = "No URLs to fetch; `crawl -refetch` fetches known pages before they are due"


class _Depth(click.IntRange):
    """A number of rounds, or None for `all`."""

    name = "number of rounds, or `all`"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        return None if str(value).lower() == "all" else super().convert(value, param, ctx)


@nutch_command(step=True, tool_file="crawl-tool.xml")
@click.argument("seeds", nargs=-1)
@click.option(
    "-dir",
    "folder",
    type=PATH,
    metavar="FOLDER",
    help="Where the crawl lives. [default: crawl-TIME]",
)
@click.option(
    "-depth",
    type=_Depth(0),
    default=5,
    show_default=True,
    metavar="N|all",
    help="Most rounds to run; `all` goes on until nothing is due.",
)
@click.option(
    "-topN", "top_n", type=click.IntRange(1, 2**63 - 1), metavar="N", help="Most URLs in a round."
)
@THREADS
@DELAY
@click.option(
    "-scope",
    type=click.Choice([*MODES, "none"], case_sensitive=False),
    help="Keep to the seeds' sites, in later runs too.",
)
@click.option(
    "-render",
    type=click.Choice(["auto", "none"], case_sensitive=False),
    help="Use a browser for pages that are empty without scripts, in later runs too.",
)
@click.option("-refetch", is_flag=True, help="Treat every known page as due, once.")
@click.option(
    "-accept", multiple=True, metavar="HOST", help="Believe a held host: its pages are really gone."
)
@click.option(
    "-sitemaps", is_flag=True, help="Fetch what is new or changed in the seeds' sitemaps."
)
@click.option("-semantic", is_flag=True, help="Search by meaning too, in later runs as well.")
@click.option("-noIndex", "no_index", is_flag=True, help="Stop after the last updatedb.")
@click.option("-solr", metavar="URL", help="Index into this Solr core, not the local index.")
def command(
    ctx: Context,
    seeds: tuple[str, ...],
    folder: Path | None,
    delay: float | str | None,
    no_index: bool,
    solr: str | None,
    **choices: Any,
) -> Mapping[str, Any]:
    """Inject SEEDS, run rounds of generate, fetch, parse and updatedb, then invertlinks, dedup and
    index.

    Each of SEEDS is a file of URLs, a folder of such files, or a URL. Run again, the crawl goes on
    with what is due, and needs no SEEDS. Exits with 255 if a host seems broken or every fetch
    failed.

    Example: nutchpy crawl urls -dir crawl -depth 3 -topN 10
    """
    if not seeds and folder is None:
        known = (
            f"; to go on with {last}, name it with -dir" if (last := usual_crawl()).is_dir() else ""
        )
        raise click.UsageError(f"name a folder of seed files, a seed file or a URL{known}")
    warm_up_for_crawl(ctx, index=not no_index)
    from nutchpy.jobs.crawl import Plan, crawl

    ctx = with_delay(ctx, delay)
    if solr is not None:
        from nutchpy.jobs.index.solr import with_solr

        ctx = with_solr(ctx, solr)
    if not no_index:
        _check_index_writers(ctx)
    folder = folder or new_crawl()
    plan = Plan(index=not no_index, **choices)
    if plan.semantic and not (plan.index and ctx.settings[LOCAL_INDEX]):
        raise click.UsageError("-semantic needs the local index, which this run would not write")
    opening = _opening_lines(ctx, folder, seeds, plan)

    def begin() -> None:
        while opening:  # not printed earlier, so that a usage error is the only line
            say(opening.pop(0))

    with ExitStack() as display:
        table = None
        if sys.stderr.isatty() and not click.get_current_context().params["quiet"]:
            from nutchpy.cli.cycle._live import LiveTable

            table = display.enter_context(closing(LiveTable(ctx, plan.depth, begin)))
            ctx = replace(ctx, watchers=[table], progress=table.progress)

        def observe(step: str, counts: Mapping[str, int]) -> None:
            begin()
            log.info("%s: %s", step, summary_of(counts), extra=SHOWN_ELSEWHERE)
            if table:
                table.step_ended(step)

        outcome = crawl(ctx, folder, seeds, plan, observe)
    return _conclude(ctx, folder, plan, outcome)


def _check_index_writers(ctx: Context) -> None:
    """A mistake in index-writers.xml should not wait for the last step."""
    from nutchpy.jobs.index.remote import destinations

    destinations(ctx, {})


def _opening_lines(ctx: Context, folder: Path, seeds: tuple[str, ...], plan: "Plan") -> list[str]:
    from nutchpy.fetching.addresses import without_userinfo

    if sys.stdout.isatty():
        return [f"Crawling into {folder}. Ctrl-C stops it; nothing is lost."]
    return [
        f"crawl started in: {folder}",
        f"rootUrlDir = {' '.join(map(without_userinfo, seeds))}",
        f"threads = {plan.threads or ctx.settings[fetcher.THREADS]}",
        f"depth = {'all' if plan.depth is None else plan.depth}",
        *([f"topN = {plan.top_n}"] if plan.top_n else []),
    ]


def _conclude(ctx: Context, folder: Path, plan: "Plan", outcome: "Outcome") -> Mapping[str, Any]:
    from nutchpy.jobs.holds.news import tell_site_news
    from nutchpy.jobs.readdb import stats
    from nutchpy.jobs.shared.filterfaults import filter_faults

    totals = stats(ctx, folder / "crawldb")
    report = _report(outcome, totals)
    warnings = list(unreached(plan, outcome, partial(next_crawl, ctx, folder)))
    if outcome.stopped_because and not outcome.rounds and "updatedb" not in outcome.counts:
        warnings.insert(0, _NOTHING_DUE)
    is_watched = sys.stdout.isatty()
    if is_watched or click.get_current_context().params["report"]:
        from nutchpy.jobs.reports.hostrows import host_rows

        hosts = host_rows(ctx, folder)
        report |= {"hosts": as_json(hosts), **as_json(outcome.sites)}
    if is_watched:
        from nutchpy.cli.cycle._summary import show_summary

        show_summary(ctx, folder, plan, outcome, hosts, warnings)
    else:
        _say_counts(outcome, totals)
    for warning in warnings:
        log.warning("%s", warning, extra=SHOWN_ELSEWHERE if is_watched else None)
    tell_site_news(ctx, folder, outcome.sites)
    if outcome.sites.alerts:
        raise NeedsAttention(report, outcome.sites.alerts)
    if outcome.every_fetch_failed:
        advice = f"`nutchpy status -dir {shlex.quote(str(folder))}` says why"
        raise NonzeroExit(report, FAILURE, f"every fetch failed; {advice}")
    if faults := filter_faults(*outcome.counts.values()):
        raise NonzeroExit(report, FAILURE, faults)
    if plan.index:
        from nutchpy.cli.cycle._indexing import exit_if_documents_failed

        exit_if_documents_failed(outcome.counts["index"])
    say(f"Next: {_next_command(ctx, folder, plan, outcome, totals)}")
    if not is_watched:
        say(f"crawl finished: {folder}")
    return report


def _by_label(totals: "Stats") -> dict[str, int]:
    return {status.label: count for status, count in totals.statuses.items()}


def _say_counts(outcome: "Outcome", totals: "Stats") -> None:
    if outcome.stopped_because:
        say(
            f"Stopping at depth={outcome.rounds} - no more URLs to fetch: {outcome.stopped_because}"
        )
    for step, counts in outcome.counts.items():
        if step != "generate":
            say(f"  {step:<12}{summary_of(counts)}")
    say(f"  {'crawldb':<12}{totals.total} URLs: {summary_of(_by_label(totals))}")


def _report(outcome: "Outcome", totals: "Stats") -> dict[str, Any]:
    return {
        "rounds": outcome.rounds,
        "waiting": outcome.waiting,
        "moved_seeds": as_json(outcome.moved_seeds),
        "script_hosts": as_json(outcome.script_hosts),
        **outcome.counts,
        "crawldb": {"total": totals.total, **_by_label(totals)},
        "seconds": {step: round(seconds, 3) for step, seconds in outcome.seconds.items()},
    }


def _next_command(
    ctx: Context, folder: Path, plan: "Plan", outcome: "Outcome", totals: "Stats"
) -> str:
    targets = [moved.target for moved in outcome.moved_seeds if moved.may_be_seeded]
    if targets and not any(status in totals.statuses for status in LIVE):
        return next_crawl(ctx, folder, targets[0])
    if plan.index and ctx.settings[LOCAL_INDEX]:
        return f"nutchpy search -dir {shlex.quote(str(folder))} WORDS"
    return f"nutchpy readdb {shlex.quote(str(folder / 'crawldb'))} -stats"
