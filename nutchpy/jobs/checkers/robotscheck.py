"""Trying a robots.txt on a list of URLs."""

import logging
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from nutchpy.config.options.http import ROBOTS_ALLOWLIST
from nutchpy.config.textfile import TextFile
from nutchpy.errors import InputError
from nutchpy.fetching.addresses import WEB_SCHEMES, scheme_of, split_url
from nutchpy.fetching.fetcher import Fetcher
from nutchpy.fetching.robots import SIZE_LIMIT, RobotsLine, RobotsRules
from nutchpy.fetching.robotscache import MAX_REDIRECTS
from nutchpy.jobs.context import Context
from nutchpy.model.content import FetchError
from nutchpy.model.status import Status

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class RobotsVerdict:
    url: str
    allowlisted: bool = False
    denial: RobotsLine | None = None


def read_rules(ctx: Context, source: str, agents: list[str]) -> RobotsRules:
    """The rules in a local file, or at a URL."""
    if scheme_of(source) in WEB_SCHEMES:
        return RobotsRules(_download(ctx, source), agents)
    with _require_file(Path(source)).open("rb") as file:
        return RobotsRules(file.read(SIZE_LIMIT + 1), agents)


def check_urls(ctx: Context, rules: RobotsRules, url_file: Path) -> Iterator[RobotsVerdict]:
    """A verdict for each line that holds a URL or a path; other lines are reported."""
    return _verdicts(ctx, rules, TextFile.read(_require_file(url_file)))


def _verdicts(ctx: Context, rules: RobotsRules, file: TextFile) -> Iterator[RobotsVerdict]:
    allowlist = {host.lower() for host in ctx.settings[ROBOTS_ALLOWLIST]}
    for number, line in file.lines():
        url = line.strip().partition("\t")[0].strip().strip('"')
        try:
            origin, target = split_url(f"http://site.invalid{url}" if url[:1] == "/" else url)
        except FetchError:
            log.warning("%s: neither an http(s) URL nor a path", file.where(number))
            continue
        if origin.host in allowlist:
            yield RobotsVerdict(url, allowlisted=True)
        else:
            yield RobotsVerdict(url, denial=rules.denial(origin.root + target))


def _download(ctx: Context, url: str) -> bytes:
    with closing(Fetcher(ctx.settings, ctx.plugins.instances("protocols"), ctx.now)) as fetcher:
        fetched = fetcher.get(
            url, obey_robots=False, content_limit=SIZE_LIMIT + 1, redirects=MAX_REDIRECTS
        )
    record = fetched.record
    if record.status == Status.FETCH_SUCCESS and fetched.content:
        return fetched.content.body
    if record.http_code in (404, 410):
        log.warning("%s answered %d, which allows everything", record.url, record.http_code)
        return b""
    raise InputError(f"cannot read the rules: {record.reason or record.protocol_message}")


def _require_file(path: Path) -> Path:
    if not path.exists() or path.is_dir():
        raise InputError(f"{path}: no such file")
    return path
