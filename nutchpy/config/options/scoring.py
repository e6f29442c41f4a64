"""Scoring."""

from nutchpy.config.setting import flag, integer, number

SCORE_INJECTED = number("db.score.injected", 1.0, "A seed's score.")
SCORE_INTERNAL = number("db.score.link.internal", 1.0, "Weight of a link within a host.")
SCORE_EXTERNAL = number("db.score.link.external", 1.0, "Weight of a link to another host.")
SCORE_COUNT_FILTERED = flag(
    "db.score.count.filtered", False, "Divide a page's score among all its links, kept or not."
)
SCORE_POWER = number("indexer.score.power", 0.5, "A page's boost is its score to this power.")
DEPTH_MAX = integer(
    "scoring.depth.max", 1000, "With scoring-depth: the deepest level; seeds are level 1.", 1, 2**30
).parse_rule()
