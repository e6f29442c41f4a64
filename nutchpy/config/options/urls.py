"""URL filters, normalizers and links."""

from nutchpy.config.setting import choice, flag, integer, limit, names, text

_INLINE = "Rules, one a line, to use in place of that file."

FILTER_ORDER = names(
    "urlfilter.order", "", "If set, only these filters run, in this order: class names or ids."
).parse_rule()
REGEX_FILE = text(
    "urlfilter.regex.file", "regex-urlfilter.txt", "Rules of urlfilter-regex."
).parse_rule()
REGEX_RULES = text("urlfilter.regex.rules", "", _INLINE).parse_rule()
AUTOMATON_FILE = text(
    "urlfilter.automaton.file", "automaton-urlfilter.txt", "Rules of urlfilter-automaton."
).parse_rule()
AUTOMATON_RULES = text("urlfilter.automaton.rules", "", _INLINE).parse_rule()
PREFIX_FILE = text(
    "urlfilter.prefix.file", "prefix-urlfilter.txt", "Rules of urlfilter-prefix."
).parse_rule()
PREFIX_RULES = text("urlfilter.prefix.rules", "", _INLINE).parse_rule()
SUFFIX_FILE = text(
    "urlfilter.suffix.file", "suffix-urlfilter.txt", "Rules of urlfilter-suffix."
).parse_rule()
SUFFIX_RULES = text("urlfilter.suffix.rules", "", _INLINE).parse_rule()
DOMAIN_FILE = text(
    "urlfilter.domain.file", "domain-urlfilter.txt", "Rules of urlfilter-domain."
).parse_rule()
DOMAIN_RULES = text("urlfilter.domain.rules", "", _INLINE).parse_rule()
DENYLIST_FILE = (
    text(
        "urlfilter.domaindenylist.file",
        "domaindenylist-urlfilter.txt",
        "Rules of urlfilter-domaindenylist.",
    )
    .formerly("urlfilter.domainblacklist.file")
    .parse_rule()
)
DENYLIST_RULES = (
    text("urlfilter.domaindenylist.rules", "", _INLINE)
    .formerly("urlfilter.domainblacklist.rules")
    .parse_rule()
)
FAST_FILE = text(
    "urlfilter.fast.file", "fast-urlfilter.txt", "Rules of urlfilter-fast."
).parse_rule()
FAST_RULES = text("urlfilter.fast.rules", "", _INLINE).parse_rule()
EXEMPTIONS_FILE = text(
    "db.ignore.external.exemptions.file",
    "db-ignore-external-exemptions.txt",
    "Rules of urlfilter-ignoreexempt.",
).parse_rule()
EXEMPTIONS_RULES = text("urlfilter.ignoreexempt.rules", "", _INLINE).parse_rule()

NORMALIZER_ORDER = names(
    "urlnormalizer.order",
    "org.apache.nutch.net.urlnormalizer.basic.BasicURLNormalizer "
    "org.apache.nutch.net.urlnormalizer.regex.RegexURLNormalizer",
    "Normalizers that run first, in this order. `urlnormalizer.order.SCOPE` sets one scope's.",
).parse_rule()
NORMALIZER_PASSES = integer(
    "urlnormalizer.loop.count", 1, "Most passes through the normalizers while a URL changes."
).parse_rule()
REGEX_NORMALIZER_FILE = text(
    "urlnormalizer.regex.file",
    "regex-normalize.xml",
    "Rules of urlnormalizer-regex. `urlnormalizer.regex.file.SCOPE` names one scope's.",
).parse_rule()
REGEX_NORMALIZER_RULES = text(
    "urlnormalizer.regex.rules", "", "XML to use in place of that file."
).parse_rule()
HOSTS_FILE = text(
    "urlnormalizer.hosts.file", "host-urlnormalizer.txt", "Rules of urlnormalizer-host."
).parse_rule()
HOSTS_RULES = text("urlnormalizer.hosts.rules", "", _INLINE).parse_rule()
PROTOCOLS_FILE = text(
    "urlnormalizer.protocols.file", "protocols.txt", "Rules of urlnormalizer-protocol."
).parse_rule()
PROTOCOLS_RULES = text("urlnormalizer.protocols.rules", "", _INLINE).parse_rule()
SLASHES_FILE = text(
    "urlnormalizer.slashes.file", "slashes.txt", "Rules of urlnormalizer-slash."
).parse_rule()
SLASHES_RULES = text("urlnormalizer.slashes.rules", "", _INLINE).parse_rule()

MAX_OUTLINKS = limit(
    "db.max.outlinks.per.page", 100, "Links kept from a page. `crawl -scope` lifts the default."
).parse_rule()
MAX_OUTLINK_LENGTH = limit(
    "db.max.outlink.length", 4096, "Characters in the longest link kept."
).parse_rule()
IGNORE_INTERNAL = flag(
    "db.ignore.internal.links", False, "Follow no link within a site."
).parse_rule()
IGNORE_EXTERNAL = flag(
    "db.ignore.external.links", False, "Follow no link to another site."
).parse_rule()
IGNORE_MODE = choice(
    "db.ignore.external.links.mode", "byHost", "What a site is for those two.", "byHost", "byDomain"
).parse_rule()
IGNORE_REDIRECTS = flag(
    "db.ignore.also.redirects", True, "Apply those two to redirects as well."
).parse_rule()

TRAP_PATH_DEPTH = limit(
    "db.trap.max.path.depth", 32, "Most segments in the path of a link."
).parse_rule()
TRAP_REPEATS = limit(
    "db.trap.max.repeats", 5, "Most times that a link repeats one path segment or query parameter."
).parse_rule()
TRAP_PARAMETERS = limit(
    "db.trap.max.parameters", 50, "Most query parameters in a link."
).parse_rule()
TRAP_SERIES_DISTANCE = limit(
    "db.trap.max.series.distance",
    50,
    "Links from a seed after which a URL with a number or id in it no longer leads to another, "
    "as it does in an endless calendar.",
).parse_rule()
