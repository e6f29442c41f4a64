"""Reads search-servers.txt."""

import re
from dataclasses import dataclass
from pathlib import Path

from nutchpy.config.textfile import TextFile
from nutchpy.errors import ConfigError

SERVER_LIST = "search-servers.txt"
_PADDING = " \t,;\"'\xa0\u3000\ufeff\u200b"
_ENTRY = re.compile(
    rf"""(?:http://)?
    (?P<host> \[[0-9a-f:.]+\] | [0-9a-f]*:[0-9a-f]*:[0-9a-f:.]+(?=\s) | [a-z0-9_][a-z0-9_.-]* )
    [{_PADDING}:|]+ (?P<port>[0-9]{{1,5}}) /?""",
    re.VERBOSE,
)
_HEADING = re.compile(rf"(host(name)?|server)[{_PADDING}:|]+port")


@dataclass(frozen=True)
class ServerAddress:
    host: str
    port: int

    def __str__(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"


def read_server_list(path: Path) -> list[ServerAddress]:
    """Each searcher once, in the file's order."""
    file, found = TextFile.read(path), []
    for number, line in file.lines():
        entry = line.partition("#")[0].strip(_PADDING).lower()
        if not entry or _HEADING.fullmatch(entry):
            continue
        match = _ENTRY.fullmatch(entry)
        if not match or not 0 < int(match["port"]) < 1 << 16:
            raise ConfigError(
                f"{file.where(number)}: expected a host and a port from 1 to 65535, such as "
                f"`localhost 9001`, not {line.strip()[:80]!r}"
            )
        found.append(ServerAddress(match["host"].strip("[]"), int(match["port"])))
    if not found:
        raise ConfigError(f"{path}: names no searcher; add `host port` lines, or delete the file")
    return list(dict.fromkeys(found))
