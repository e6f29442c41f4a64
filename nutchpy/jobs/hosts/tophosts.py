"""Files that give hosts a score: a host and a number on each line."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from nutchpy.config.setting import parse_number
from nutchpy.config.textfile import TextFile
from nutchpy.model.columns import Float32
from nutchpy.model.javatext import float32
from nutchpy.plugins.urlrules.rulefile import rule_lines

# `nodedumper -asEff` writes `=`; spreadsheets write commas or semicolons.
_LINE = r'"?(?P<host>[\w\[][-\w.:/\[\]]*)"?([\s,;="]+(?P<score>[-+]?[\d.][-+\w.,]*?))?[\s,;"]*'
_EXPECTED = "a host and its score, such as `example.org 2.5`"


@dataclass(slots=True)
class TopHost:
    host: str
    score: Float32 | None


def read_top_hosts(path: Path) -> Iterator[TopHost]:
    """`path` is a file, or a folder of files such as `nodedumper -group` writes."""
    paths = sorted(path.glob("[!._]*")) if path.is_dir() else [path]
    for line in (line for p in paths for line in rule_lines(TextFile.read(p), _LINE, _EXPECTED)):
        match = re.fullmatch(_LINE, line.text)
        assert match
        try:
            score = float32(parse_number(match["score"])) if match["score"] else None
        except ValueError as error:
            raise line.error(f"{error}: {line.text}") from None
        yield TopHost(line.host(match["host"]), score)
