"""Crawldb and schedule."""

from nutchpy.config.setting import flag, integer, limit, names, number, text

MAX_INTERVAL = 2**31 - 1

INTERVAL_DEFAULT = integer(
    "db.fetch.interval.default", 2_592_000, "Seconds between fetches of a page.", 1, MAX_INTERVAL
)
INTERVAL_MAX = integer(
    "db.fetch.interval.max",
    7_776_000,
    "Seconds after which any URL is due again, whatever its own interval.",
    1,
    MAX_INTERVAL,
)
RETRY_MAX = integer("db.fetch.retry.max", 3, "Failed attempts after which a URL is db_gone.")
SCHEDULE_CLASS = text(
    "db.fetch.schedule.class",
    "org.apache.nutch.crawl.DefaultFetchSchedule",
    "DefaultFetchSchedule, AdaptiveFetchSchedule, MimeAdaptiveFetchSchedule, or a plugin's id.",
)
ADAPTIVE_INC_RATE = number(
    "db.fetch.schedule.adaptive.inc_rate", 0.4, "How much an unchanged page's interval grows."
)
ADAPTIVE_DEC_RATE = number(
    "db.fetch.schedule.adaptive.dec_rate", 0.2, "How much a changed page's interval shrinks.", 0, 1
)
ADAPTIVE_MIN_INTERVAL = number(
    "db.fetch.schedule.adaptive.min_interval", 60.0, "Shortest adaptive interval, in seconds."
)
ADAPTIVE_MAX_INTERVAL = number(
    "db.fetch.schedule.adaptive.max_interval",
    31_536_000.0,
    "Longest adaptive interval, in seconds.",
    1,
    MAX_INTERVAL,
)
ADAPTIVE_SYNC_DELTA = flag(
    "db.fetch.schedule.adaptive.sync_delta", True, "Shift fetches toward the time of change."
)
ADAPTIVE_SYNC_DELTA_RATE = number(
    "db.fetch.schedule.adaptive.sync_delta_rate", 0.3, "How far to shift them.", 0, 1
)
ADAPTIVE_HOST_FILE = text(
    "db.fetch.schedule.adaptive.host.file",
    "adaptive-host-specific-intervals.txt",
    "Lines of `host min max` that replace the adaptive limits for a host.",
)
ADAPTIVE_MIME_FILE = text(
    "db.fetch.schedule.mime.file",
    "adaptive-mimetypes.txt",
    "Lines of `type inc_rate dec_rate` for MimeAdaptiveFetchSchedule.",
)
ADDITIONS_ALLOWED = flag(
    "db.update.additions.allowed", True, "Whether `updatedb` adds newly found URLs."
)
UPDATE_MAX_INLINKS = limit(
    "db.update.max.inlinks", 10_000, "Most links to one URL whose scores one `updatedb` adds."
)
PURGE_GONE = flag("db.update.purge.404", False, "Remove URLs that were already db_gone.")
PURGE_ORPHANS = flag("db.update.purge.orphans", False, "Remove URLs that were already db_orphan.")
UPDATE_FILTER = flag("crawldb.url.filters", False, "As `updatedb -filter`.")
UPDATE_NORMALIZE = flag("crawldb.url.normalizers", False, "As `updatedb -normalize`.")
PRESERVE_BACKUP = flag("db.preserve.backup", True, "Link the previous version as `crawldb/old`.")
PARSEMETA_TO_CRAWLDB = names(
    "db.parsemeta.to.crawldb", "", "Parse metadata keys to copy into a URL's metadata."
).parse_rule()
INJECTOR_OVERWRITE = flag("db.injector.overwrite", False, "As `inject -overwrite`.")
INJECTOR_UPDATE = flag("db.injector.update", False, "As `inject -update`.")
SCORE_QUANTILES = names(
    "db.stats.score.quantiles", "", "Score quantiles for `readdb -stats`, such as `.25,.5,.75`."
)
LINKDB_IGNORE_INTERNAL = flag(
    "linkdb.ignore.internal.links", False, "Keep links within a host out of the linkdb."
)
LINKDB_IGNORE_EXTERNAL = flag(
    "linkdb.ignore.external.links", False, "Keep links between hosts out of the linkdb."
)
LINKDB_MAX_INLINKS = limit("linkdb.max.inlinks", 10_000, "Most inlinks kept for one URL.").formerly(
    "db.max.inlinks"
)
LINKDB_MAX_ANCHOR = limit(
    "linkdb.max.anchor.length", 100, "Characters of anchor text kept."
).formerly("db.max.anchor.length")
