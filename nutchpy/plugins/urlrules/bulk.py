"""Trying an expression on many URLs at once. They must be printable ASCII.

Arrow's engine, RE2, is many times quicker than asking of each URL, but it has no lookarounds or
back references. So it runs a looser expression, and the real one confirms what that finds.
"""

import re
from dataclasses import replace
from functools import lru_cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from nutchpy.plugins.urlrules.javaregex import JavaPattern
from nutchpy.plugins.urlrules.javasyntax import JavaTranslator, Piece

Mask = NDArray[np.bool_]

_LOOKAROUND = ("(?=", "(?!", "(?<=", "(?<!")
_BACK_REFERENCE = re.compile(r"\(\?P=\w+\)|\(\?:\\[0-9]+\)")


def found_in(pattern: JavaPattern, urls: pa.Array) -> Mask:
    """For each URL, whether `pattern.search` succeeds."""
    found = _matching(_loosened(pattern.source), urls)
    found[found] = list(map(pattern.search, urls.filter(found).to_pylist()))
    return found


def _matching(expression: str, texts: pa.Array) -> Mask:
    return np.array(pc.match_substring_regex(texts, expression), bool)


@lru_cache(maxsize=64)
def _loosened(source: str) -> str:
    """It matches all that the source does. At worst it is empty, and matches everything."""
    try:
        loose = _LooseTranslator(source).translate().text
        _matching(loose, pa.array([""]))
    except (pa.ArrowInvalid, UnicodeError, RecursionError):
        return ""
    # The engines pair the letter cases of other characters differently.
    return loose if loose.isascii() else ""


class _LooseTranslator(JavaTranslator):
    def _atom(self) -> Piece:
        atom = super()._atom()
        if atom.text.startswith(_LOOKAROUND):
            return Piece("(?:)")
        if _BACK_REFERENCE.fullmatch(atom.text):
            return Piece("(?:.*)")
        return replace(atom, text=re.sub(r"^\(\?>", "(?:", atom.text))

    def _repeated(self, atom: Piece) -> Piece:
        piece = super()._repeated(atom)
        sign = piece.text.removeprefix(atom.text)
        is_possessive = sign.endswith(("?+", "*+", "++", "}+"))
        return replace(piece, text=piece.text[:-1]) if is_possessive else piece
