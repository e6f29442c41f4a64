"""How a setting is declared: once, with its type, default and meaning."""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Generic, TypeVar

T = TypeVar("T")

_TRUTH = {"true": True, "yes": True, "on": True, "1": True}
_TRUTH |= {"false": False, "no": False, "off": False, "0": False}
_DECIMAL_COMMA = re.compile(r"[+-]?(\d+,(\d{1,2}|\d{4,})|0,\d+)")


@dataclass(frozen=True, eq=False)
class Setting(Generic[T]):
    name: str
    default: str
    description: str
    kind: str
    parse: Callable[[str], T]
    # Names that older Nutch versions used.
    aliases: tuple[str, ...] = ()
    # Never shown, logged or stored.
    secret: bool = False
    affects_parsing: bool = False

    def formerly(self, *aliases: str) -> "Setting[T]":
        return replace(self, aliases=aliases)

    def parse_rule(self) -> "Setting[T]":
        """A change of this setting makes the next fetch of every page a full one, parsed anew."""
        return replace(self, affects_parsing=True)


def parse_number(text: str) -> float:
    """Read `2.5`, Java's `2.5f`, or `2,5`. `2,500` could mean two things, so it is refused."""
    if _DECIMAL_COMMA.fullmatch(text):
        text = text.replace(",", ".")
    try:
        value = float(text.rstrip("fFdD"))
    except ValueError:
        value = math.nan
    if not math.isfinite(value):
        raise ValueError("expected a number such as 2.5, with no thousands separator")
    return value


def parse_integer(text: str) -> int:
    if not re.fullmatch(r"[+-]?[0-9]{1,18}(\.0{1,2})?", text):
        raise ValueError("expected a whole number, with no unit or thousands separator")
    return int(text.partition(".")[0])


def _bounded(parse: Callable[[str], T], minimum: float, maximum: float) -> Callable[[str], T]:
    def checked(text: str) -> T:
        value = parse(text)
        assert isinstance(value, int | float)
        if value < minimum:
            raise ValueError(f"expected at least {minimum}")
        if value > maximum:
            raise ValueError(f"expected at most {maximum}")
        return value

    return checked


def integer(
    name: str, default: int, description: str, minimum: float = 0, maximum: float = math.inf
) -> Setting[int]:
    parse = _bounded(parse_integer, minimum, maximum)
    return Setting(name, str(default), description, "integer", parse)


def number(
    name: str, default: float, description: str, minimum: float = 0, maximum: float = math.inf
) -> Setting[float]:
    parse = _bounded(parse_number, minimum, maximum)
    return Setting(name, str(default), description, "number", parse)


def limit(name: str, default: int, description: str) -> Setting[int | None]:
    """A whole number; a negative one means no limit and reads as None."""

    def parse(text: str) -> int | None:
        value = parse_integer(text)
        return None if value < 0 else value

    return Setting(name, str(default), description, "integer; -1 is no limit", parse)


def time_limit(name: str, default: float, description: str) -> Setting[float | None]:
    """A number; zero or less means no limit and reads as None."""

    def parse(text: str) -> float | None:
        value = parse_number(text)
        return None if value <= 0 else value

    return Setting(name, str(default), description, "number; -1 is no limit", parse)


def flag(name: str, default: bool, description: str) -> Setting[bool]:
    def parse(text: str) -> bool:
        if text.lower() not in _TRUTH:
            raise ValueError("expected true or false")
        return _TRUTH[text.lower()]

    return Setting(name, str(default).lower(), description, "true or false", parse)


def text(name: str, default: str, description: str, secret: bool = False) -> Setting[str]:
    return Setting(name, default, description, "text", str, secret=secret)


def choice(name: str, default: str, description: str, *options: str) -> Setting[str]:
    spelling = {option.lower(): option for option in options}

    def parse(text: str) -> str:
        if text.lower() not in spelling:
            raise ValueError(f"expected one of {', '.join(options)}")
        return spelling[text.lower()]

    return Setting(name, default, description, ", ".join(options), parse)


def names(name: str, default: str, description: str) -> Setting[tuple[str, ...]]:
    """A list, separated by commas, semicolons or white space."""

    def parse(text: str) -> tuple[str, ...]:
        return tuple(re.findall(r"[^,;\s]+", text))

    return Setting(name, default, description, "list", parse)
