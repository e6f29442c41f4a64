"""How a run of `crawl` went, in plain words, for a terminal."""

import shlex
import textwrap
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from rich.console import Console

from nutchpy.cli.cycle._layout import duration, site_table
from nutchpy.config.options.index import LOCAL_INDEX
from nutchpy.config.settings import Settings
from nutchpy.jobs.context import Context
from nutchpy.jobs.crawl import Outcome, Plan
from nutchpy.jobs.reports.hostrows import HostRow
from nutchpy.model.cells import defused
from nutchpy.plugins.urlrules.linkpolicy import RULE_REASON

_MOST_SITES = 10
_MOST_LINK_REASONS = 5
_LINK = "links_dropped."
# Each goes on from "412 links".
_LINK_REASONS = {
    "out-of-scope": "outside the crawl's -scope",
    "asset": "to images, scripts and styles",
    "embedded file": "to images, scripts and styles",
    "external-link": "to other sites (db.ignore.external.links)",
    "internal-link": "within a site (db.ignore.internal.links)",
    "outlink-limit": "beyond a page's limit (db.max.outlinks.per.page)",
    "unfetchable-scheme": "to things other than pages, such as mail addresses",
    "script or data link": "to things other than pages, such as mail addresses",
    "nofollow": "marked nofollow",
    "trap": "in what looks like an endless series",
    **dict.fromkeys(("empty link", "malformed link", "malformed-url"), "with no valid address"),
}
# A step's counter, what it counts, and how the sentence goes on.
_SKIPPED = {
    "fetch.robots_denied": ("URL", "forbidden by robots.txt"),
    "fetch.redirects_not_followed_total": ("redirect", "to where the crawl may not go"),
    "generate.pattern_rejected_total": ("URL", "of a kind that has brought nothing new"),
    "generate.rejected_submissions_total": ("URL", "submitted and rejected"),
    "index.skipped_duplicates_total": ("page", "with the same content as another"),
    "index.skipped_variant_total": ("page", "with only another view of other pages"),
    "index.skipped_robots_noindex_total": ("page", "marked noindex"),
    "index.skipped_soft_404_total": ("page", "saying only that there is no such page"),
    "index.skipped_machine_file_total": ("file", "meant for programs, such as feeds"),
    "index.skipped_by_indexing_filter_total": ("page", "dropped by an index filter"),
    "parse.no_parser": ("file", "of a type that no parser reads"),
}
_TROUBLE = {
    "parse.failed": ("page", "could not be parsed"),
    "fetch.challenge_pages_total": ("URL", "answered with a bot challenge"),
    "fetch.login_pages_total": ("URL", "asked for a login"),
    "fetch.blocked": ("URL", "led to a private address (http.private.networks)"),
    "fetch.left_for_later_total": ("URL", "had to be left for a later run"),
    "fetch.hit_by_timelimit_total": ("URL", "missed the time limit (fetcher.timelimit.mins)"),
    "fetch.truncated_total": ("page", "had to be cut short (http.content.limit)"),
}


def show_summary(
    ctx: Context,
    folder: Path,
    plan: Plan,
    outcome: Outcome,
    hosts: Sequence[HostRow],
    warnings: Sequence[str],
) -> None:
    console = Console(highlight=False, markup=False, emoji=False, soft_wrap=True)
    sites = sorted(hosts, key=lambda site: -site.indexed)
    counts = {
        f"{step}.{name}": count
        for step, counted in outcome.counts.items()
        for name, count in counted.items()
    }

    def heading(text: str) -> None:
        console.print("\n".join(_fitted(defused(text), console.width)), style="bold")

    def section(title: str, lines: Sequence[str]) -> None:
        if lines:
            console.print()
            heading(title)
            for line in lines:
                console.print("\n".join(_wrapped(defused(line), console.width)))

    heading(_headline(ctx, folder, plan, outcome, sites))
    if outcome.counts.get("fetch"):
        console.print()
        columns = ("Pages", "New", "Changed", "Gone", "Failed")
        console.print(site_table(columns, _site_rows(sites)), soft_wrap=False)
    links = _skipped_links(ctx.settings, outcome.counts.get("parse", {}))
    section("Skipped (`nutchpy why URL` explains any one)", [*_counted(_SKIPPED, counts), *links])
    place = shlex.quote(str(folder))
    trouble = [f"{line}: nutchpy status -dir {place}" for line in _counted(_TROUBLE, counts)]
    if failed := sum(site.failed for site in sites):
        listing = f"nutchpy status -dir {place} -broken"
        trouble.insert(0, f"{_some(failed, 'URL')} could not be fetched: {listing}")
    section("Needs attention", trouble + [text[0].upper() + text[1:] for text in warnings])
    console.print()


def _wrapped(line: str, width: int) -> Iterator[str]:
    """A command at the end gets a line of its own, unbroken, so that it can be copied."""
    sentence, _, command = line.partition(": nutchpy ")
    yield from _fitted(sentence + ":" * bool(command), width, "  ")
    if command:
        yield f"      nutchpy {command}"


def _fitted(text: str, width: int, indent: str = "") -> list[str]:
    wrapper = textwrap.TextWrapper(width, break_long_words=False, break_on_hyphens=False)
    wrapper.initial_indent, wrapper.subsequent_indent = indent, 2 * indent
    return wrapper.wrap(text)


def _headline(
    ctx: Context, folder: Path, plan: Plan, outcome: Outcome, sites: Sequence[HostRow]
) -> str:
    stored = sum(site.indexed for site in sites)
    pages, state = stored, "stored"
    if plan.index and ctx.settings[LOCAL_INDEX]:
        from nutchpy.search.searcher import Searcher

        pages, state = pages and Searcher(folder, ctx.settings).count, "to search"
    seconds = duration(max(sum(outcome.seconds.values()), 1))
    done = f"{_some(outcome.rounds, 'round')} in {seconds}"
    if not outcome.counts.get("fetch"):
        done = f"Nothing was fetched: {outcome.stopped_because or '-depth is 0'}"
    of_all = f", of {stored:,} stored" if pages < stored else ""
    return f"{_some(pages, 'page')} {state} in {folder}{of_all}. {done}."


def _site_rows(sites: Sequence[HostRow]) -> Iterator[list[str | int]]:
    def row(name: str, group: Sequence[HostRow]) -> list[str | int]:
        figures = [(s.indexed, s.added, s.changed, s.gone, s.failed) for s in group]
        return [name, *map(sum, zip(*figures, strict=True))]

    yield from (row(site.host or "local files", [site]) for site in sites[:_MOST_SITES])
    if rest := sites[_MOST_SITES:]:
        yield row(_some(len(rest), "more site"), rest)


def _some(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def _counted(sentences: Mapping[str, tuple[str, str]], counts: Mapping[str, int]) -> list[str]:
    return [
        f"{_some(counts[name], noun)} {rest}"
        for name, (noun, rest) in sentences.items()
        if counts.get(name)
    ]


def _skipped_links(settings: Settings, parsed: Mapping[str, int]) -> list[str]:
    reasons: Counter[str] = Counter()
    for name, count in parsed.items():
        if name.startswith(_LINK):
            reasons[_link_reason(settings, name.removeprefix(_LINK))] += count
    shown = reasons.most_common(_MOST_LINK_REASONS)
    if rest := reasons.total() - sum(count for _, count in shown):
        shown.append(("for other reasons", rest))
    return [f"{_some(count, 'link')} {reason}" for reason, count in shown]


def _link_reason(settings: Settings, reason: str) -> str:
    if not (rule := RULE_REASON.fullmatch(reason)):
        known = (text for start, text in _LINK_REASONS.items() if reason.startswith(start))
        return next(known, f"rejected by {reason}")
    name, line = rule.groups()
    if line == "no-match":
        return f"accepted by no line of {name}"
    file = settings.find_file(name)
    lines = (file.text if file else settings.raw(name) or "").split("\n")[: int(line)]
    # The rule's own comment says best what it is for.
    *_, above, written = ("", "", *map(str.strip, lines))
    note = above.lstrip("# ").partition(". ")[0].rstrip(".") if above[:1] == "#" else written
    note = textwrap.shorten(note, 40, placeholder=" ...")
    return f"rejected by {name} line {line}" + f" ({note})" * bool(note)
