"""What is known about one URL. Times are epoch milliseconds; intervals are seconds."""

from dataclasses import dataclass, field

from nutchpy.model.columns import Float32, Int8, Int16, Int32
from nutchpy.model.status import Status

SECOND = 1000
DAY = 86_400 * SECOND


@dataclass(slots=True)
class CrawlDatum:
    """A row of the crawldb or of a fetch list. `docs/storage.md` describes each field."""

    url: str
    status: Int8 = Status.DB_UNFETCHED
    # When the URL is next due; in a FetchRecord, when it was fetched.
    fetch_time: int = 0
    modified_time: int = 0
    retries: Int32 = 0
    interval: Int32 = 0
    score: Float32 = 0.0
    signature: str | None = None
    metadata: dict[str, str] = field(default_factory=dict)
    fixed_interval: Int32 | None = None

    # How the crawl came to it.
    distance: Int32 | None = None
    parent: str | None = None
    trusted: bool = False  # may be fetched from a private address
    repr_url: str | None = None
    depth: Int32 | None = None
    max_depth: Int32 | None = None
    linked_time: int | None = None

    # The last attempt.
    protocol_status: Int8 | None = None
    protocol_message: str | None = None
    http_code: Int16 | None = None
    content_type: str | None = None
    response_ms: Int32 | None = None
    reason: str | None = None  # why it was denied or skipped, or its redirect not followed
    last_fetch_time: int | None = None
    last_segment: str | None = None
    history: str | None = None

    # The stored copy.
    segment: str | None = None
    copy_time: int | None = None
    previous_segment: str | None = None
    etag: str | None = None
    last_modified: str | None = None
    robots_tag: str | None = None
    body_hash: str | None = None
    parse_rules: str | None = None
    truncated: bool = False
    parse_error: str | None = None
    noindex: bool = False
    duplicate_of: str | None = None
    added_time: int | None = None
    changed_time: int | None = None
    gone_time: int | None = None

    # Since format 2. New fields go last, so that older columns keep their places.
    reason_code: str | None = None  # the kind of `reason`, for programs


@dataclass(slots=True)
class FetchRecord(CrawlDatum):
    """A row of `crawl_fetch`: the listed datum with the outcome of one attempt."""

    address: str | None = None  # the IP address that answered
    links_trusted: bool = False  # served from a private address or a file, so it may lead to one
    redirect_to: str | None = None  # the admitted target, when it is left for a later round
    redirect_repr: str | None = None
    retry_time: int | None = None  # not due again before this
