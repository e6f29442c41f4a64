"""Parsing flags as Nutch does: one dash or two, any letter case, and `-D` anywhere."""

import difflib
import re
from collections.abc import Iterator
from itertools import islice

import click

_NEGATIVE_NUMBER = re.compile(r"-[\d.]+")


class NutchCommand(click.Command):
    # Whether a word that starts with a dash and is no flag is an argument, as in `-excluded`.
    dash_words = False

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        known = {
            name.lstrip("-").lower(): (name, param)
            for param in self.get_params(ctx)
            if isinstance(param, click.Option)
            for name in param.opts
        }
        flags: list[str] = []
        plain: list[str] = []
        words = iter(args)
        for word in words:
            name, equals, attached = word.lstrip("-").partition("=")
            if word == "--":
                plain += words
            elif not word.startswith("-") or word == "-" or _NEGATIVE_NUMBER.fullmatch(word):
                plain.append(word)
            elif name.lower() in known and (name.lower() != "d" or word == "-D"):
                flag, option = known[name.lower()]
                values = [attached] if equals else []
                flags += [flag, *_values(ctx, flag, option, values, words)]
            elif word.startswith("-D") and equals:
                flags += ["-D", word[2:]]
            elif self.dash_words:
                plain.append(word)
            elif not ctx.resilient_parsing:
                close = difflib.get_close_matches(name.lower(), known, 1)
                hint = f"; did you mean {known[close[0]][0]}?" if close else ""
                raise click.UsageError(f"unknown flag {word.partition('=')[0]}{hint}", ctx)
        return super().parse_args(ctx, [*flags, "--", *plain])


def _values(
    ctx: click.Context, flag: str, option: click.Option, values: list[str], words: Iterator[str]
) -> list[str]:
    wanted = 0 if option.is_flag else option.nargs
    values = values + list(islice(words, max(0, wanted - len(values))))
    if len(values) != wanted and not ctx.resilient_parsing:
        needs = {0: "takes no value", 1: "needs a value"}.get(wanted, f"needs {wanted} values")
        raise click.UsageError(f"{flag} {needs}", ctx)
    return values
