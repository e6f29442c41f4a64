"""What `why` has to say, and the wording of the rules that drop a URL."""

from dataclasses import dataclass

from nutchpy.config.options.http import REDIRECT_EXCEEDED_SKIP, REDIRECT_MAX
from nutchpy.model.plugins import Rejected
from nutchpy.plugins.parsers.links import INLINE, MALFORMED
from nutchpy.plugins.scoring.depth import TOO_DEEP
from nutchpy.plugins.urlrules import linkpolicy

NOT_FOLLOWED = "redirect not followed: "
_REMEDIES = {
    REDIRECT_EXCEEDED_SKIP.name: f"Set that to false, or raise {REDIRECT_MAX.name}.",
    TOO_DEEP.reason: f"The page is as deep as {TOO_DEEP.reason} allows, {TOO_DEEP.detail}.",
    MALFORMED: "It is not a valid URL.",
    INLINE: "It holds a script or data, and leads to no page.",
}


@dataclass(frozen=True)
class Finding:
    code: str  # a fixed label for programs, such as `rejected` or `not-due`
    text: str  # the cause, and what would change the outcome


def label_of(reason: str) -> str:
    """A stored reason without its bracketed detail."""
    return reason.removeprefix(NOT_FOLLOWED).partition(" (")[0]


def remedy(label: str) -> str:
    if label.startswith("nofollow"):
        return "No setting overrides nofollow; inject the URL as a seed to fetch it all the same."
    if " " in label and not linkpolicy.RULE_REASON.fullmatch(label):
        return ""  # a sentence about the server's answer, which no setting changes
    return _REMEDIES.get(label) or linkpolicy.explain(label)


def rejection(rejected: Rejected) -> Finding:
    return Finding("rejected", f"It is rejected by {rejected}. {remedy(rejected.reason)}".rstrip())
