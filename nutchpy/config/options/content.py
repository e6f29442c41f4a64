"""Telling a page's main content from the rest."""

from nutchpy.config.setting import flag, text

CONTENT_SELECTOR = text(
    "parser.content.selector",
    "",
    "A CSS selector for the main content, used on the pages that it matches."
    " `parser.content.selector.HOST` replaces it for one host.",
)
CONTENT_EXCLUDE = text(
    "parser.content.exclude",
    "",
    "A CSS selector for what is never content and matches no query."
    " `parser.content.exclude.HOST` adds to it for one host.",
)
CONTENT_GUESS = flag(
    "parser.content.guess",
    True,
    "Guess the main content. False keeps all but what is left out by hand or as the template.",
)
