"""URLs that visitors propose: queueing, review, and injection of the approved ones."""

import logging
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from nutchpy.config.options.web import SUBMIT_PENDING
from nutchpy.errors import InputError, NutchError
from nutchpy.jobs.context import Context
from nutchpy.jobs.inject.seeding import new_records, stage_seeds
from nutchpy.jobs.inject.seedlist import SeedBlock
from nutchpy.jobs.inject.step import add_absent
from nutchpy.plugins.normalizers.basic import canonical
from nutchpy.plugins.urlrules.urlpolicy import UrlPolicy
from nutchpy.storage.crawldb import CrawlDb
from nutchpy.storage.layout import CrawlFolder
from nutchpy.storage.submissions import (
    APPROVED,
    FILTERED,
    INJECTED,
    PENDING,
    REJECTED,
    Submission,
    SubmissionList,
)

log = logging.getLogger(__name__)

MAX_URL_LENGTH = 2000
_BARE_HOST = re.compile(r"[\w-]+(\.[\w-]+)+(:[0-9]+)?([/?#]|\Z)")
_WEB_URL = re.compile(r"https?://[^/@]+/[!-~]*")


class QueueFullError(NutchError):
    """As many submissions wait for review as may."""


def web_url(typed: str) -> str:
    """The canonical form of what a visitor typed, which is one word of printable ASCII."""
    typed = typed.strip()
    try:
        url = canonical(f"https://{typed}" if _BARE_HOST.match(typed) else typed)
    except ValueError:
        url = ""
    if max(len(typed), len(url)) > MAX_URL_LENGTH:
        raise InputError(f"the address is longer than {MAX_URL_LENGTH} characters")
    if not typed.isprintable() or " " in typed or not _WEB_URL.fullmatch(url):
        raise InputError("expected one http or https address")
    return url


def submit(ctx: Context, crawl_dir: Path, typed: str) -> str:
    """Queue a URL for review, unless it has been submitted before. Returns its canonical form."""
    url = web_url(typed)
    with SubmissionList(crawl_dir).changing() as known:
        if all(submission.url != url for submission in known):
            if sum(s.state == PENDING for s in known) >= ctx.settings[SUBMIT_PENDING]:
                raise QueueFullError("too many addresses are waiting for review; try again later")
            known.append(Submission(len(known) + 1, url, ctx.now()))
    return url


def list_submissions(crawl_dir: Path) -> list[Submission]:
    return _existing(crawl_dir).read()


def review(
    ctx: Context, crawl_dir: Path, names: Sequence[str] | None, approve: bool
) -> list[Submission]:
    """Decide on submissions named by number or URL; None stands for all that are pending."""
    with _existing(crawl_dir).changing() as known:
        pending = [submission for submission in known if submission.state == PENDING]
        chosen = pending if names is None else [_named(known, name) for name in names]
        for submission in chosen:
            if submission.state != INJECTED:
                submission.state, submission.reason = APPROVED if approve else REJECTED, ""
            elif not approve:
                raise InputError(
                    f"{submission.url} is in the crawldb already; a URL filter can keep it out"
                )
            if approve and (reason := _refusal(ctx, submission.url)):
                log.warning("%s will not be injected while %s rejects it", submission.url, reason)
    return chosen


def inject_approved(ctx: Context, crawl_dir: Path) -> Counter[str]:
    """Add the approved URLs to the crawldb, untrusted. Known URLs are left as they are.

    Counts as `inject` does, and nothing if there are none.
    """
    submissions = SubmissionList(crawl_dir)
    if all(submission.state != APPROVED for submission in submissions.read()):
        return Counter()
    # The list is committed after the crawldb, so a run that is killed between the two is repeated.
    with submissions.changing() as known:
        approved = [submission for submission in known if submission.state == APPROVED]
        counts = _inject(ctx, crawl_dir, [submission.url for submission in approved])
        for submission in approved:
            submission.reason = _refusal(ctx, submission.url)
            submission.state = FILTERED if submission.reason else INJECTED
    return counts


def _inject(ctx: Context, crawl_dir: Path, urls: list[str]) -> Counter[str]:
    # No URL holds a tab, so with that as the delimiter no part of one is read as an option.
    block = SeedBlock("submissions", 1, "\n".join(urls), delimiter="\t")
    crawldb = CrawlDb(CrawlFolder(crawl_dir).crawldb)
    with crawldb.writing(ctx.settings, ctx.engine, create=True) as db:
        staged, counts = stage_seeds(ctx, db.sql, iter([block]), normalize=True, filter=True)
        records = new_records(staged, ctx.now(), trusted=False)
        counts["new"] = add_absent(db, records)
        counts["known"] = counts["unique"] - counts["new"]
    return counts


def _refusal(ctx: Context, url: str) -> str:
    admitted = ctx.plugins.shared(UrlPolicy).admit(url, "inject")
    return "" if isinstance(admitted, str) else admitted.reason


def _existing(crawl_dir: Path) -> SubmissionList:
    if not crawl_dir.is_dir():
        raise InputError(f"{crawl_dir}: no such folder")
    return SubmissionList(crawl_dir)


def _named(known: list[Submission], name: str) -> Submission:
    url = "" if name.isdigit() else web_url(name)
    for submission in known:
        if name == str(submission.id) or url == submission.url:
            return submission
    raise InputError(f"{name}: no such submission; `nutchpy submissions list` shows them")
