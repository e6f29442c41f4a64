"""The 2.x form of the commands, in which a crawl id and a batch id stand for paths.

This is the one place that tells the two forms apart.
"""

from itertools import islice
from pathlib import Path

import click

# Each has a module of its name in this package.
SYNOPSES = {
    "inject": "SEEDS",
    "generate": "[-topN N] [-batchId BATCH]",
    "fetch": "(BATCH | -all)",
    "parse": "(BATCH | -all)",
    "updatedb": "(BATCH | -all)",
    "index": "(BATCH | -all | -reindex)",
    "clean": "",
    "readdb": "(-stats | -url URL | -dump OUT)",
}
_ONLY_IN_2X = {"crawlid", "batchid", "all", "reindex", "numtasks"}
_ONLY_IN_1X = {"dir", "nocrawldb", "linkdb"}
_HELP = {"help", "h"}


def mention(name: str) -> str:
    """For the help text of the command's usual form."""
    usage = " ".join(["nutchpy", name, *SYNOPSES[name].split(), "-crawlId ID"])
    return f"\b\nNutch 2.x's form: {usage}\n`nutchpy {name} -crawlId ID -help` describes it."


def is_2x_form(usual: click.Command, args: list[str]) -> bool:
    """A flag that only one form has decides. Otherwise it is 2.x if the 1.x paths are missing."""
    flags, plain = _split(usual, args)
    if flags & _ONLY_IN_2X:
        return True
    if flags & (_ONLY_IN_1X | _HELP) or len(plain) > 1:
        return False
    if not plain:
        # As in 2.x, these need no argument. For others, the usual form says what is missing.
        needs_none = usual.name in ("updatedb", "clean")
        return needs_none or (usual.name in ("generate", "readdb") and bool(flags))
    if usual.name == "inject":
        return Path(plain[0]).name != "crawldb"
    takes_batch = SYNOPSES[usual.name or ""].startswith("(BATCH")
    return takes_batch and "/" not in plain[0] and not Path(plain[0]).exists()


def _split(usual: click.Command, args: list[str]) -> tuple[set[str], list[str]]:
    """The flags' names in lower case, and the arguments that are no flag's value."""
    values = {
        name.lstrip("-").lower(): option.nargs
        for option in usual.params
        if isinstance(option, click.Option) and not option.is_flag
        for name in option.opts
    }
    flags, plain, words = set(), [], iter(args)
    for word in words:
        if word.startswith("-"):
            name = word.lstrip("-").lower()
            flags.add(name.partition("=")[0])
            list(islice(words, values.get(name, 0)))
        else:
            plain.append(word)
    return flags, plain
