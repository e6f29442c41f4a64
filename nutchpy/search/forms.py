"""Other ways to type a page's words: a part of `openSocket`, `Wi-Fi` as one word, `--verbose`.

These terms are stored, so a change in them must raise `fields.LAYOUT`.
"""

import re
from functools import cache

import regex

from nutchpy.search.analysis import analyzer, fold

# Thai, Lao, Chinese, Japanese and Korean text may touch a name without being part of it.
IN_NAME = r"[^\W\u0e00-\u0eff\u2e80-\U0010ffff]"
NAME_START = rf"(?<!{IN_NAME}|-)"
# A name whose signs are part of it.
LITERAL = re.compile(rf"{NAME_START}(?:--?|_+|[$@])[A-Za-z]{IN_NAME}*(?:-{IN_NAME}+)*")

_word = regex.compile(r"[\p{Lu}\p{Ll}\d]+")
HYPHENATED = regex.compile(r"(?<![\w-])[\p{Lu}\p{Ll}]+[-‐‑][\p{Lu}\p{Ll}\d]+(?![\w-])")
_joint = regex.compile(
    r"(?<=[\p{Ll}\d])(?=\p{Lu})|(?<=\p{Lu})(?=\p{Lu}\p{Ll}{2})|(?<=\p{L}{2})(?=\d+$)"
)
# Every form needs a hyphen, a name's sign, a digit or a capital inside a word.
_may_have_forms = regex.compile(r"[-‐‑_$@\d]|\p{Lu}(?<=[\p{Lu}\p{Ll}]{2})")
# No form holds other signs. Without them, a text has far fewer different pieces to look into.
_SIGNS = bytes(code for code in range(128) if not chr(code).isalnum() and chr(code) not in "-_$@")
_BLANKS = bytes.maketrans(_SIGNS, b" " * len(_SIGNS))
# A word with more parts is an encoded value, not a name.
_MAX_PARTS = 7
_MAX_REMEMBERED = 200_000


class Forms(dict[bytes, bytes]):
    """For one language. It maps each run of text seen so far to its extra terms."""

    def __init__(self, stemmer: str) -> None:
        self._stemming = analyzer(stemmer)

    def terms(self, text: str) -> bytes:
        pieces = text.encode(errors="replace").translate(_BLANKS).split()
        return b" ".join(filter(None, map(self.__getitem__, pieces)))

    def __missing__(self, encoded: bytes) -> bytes:
        is_plain = encoded.isalpha() and encoded[1:].islower()
        if is_plain or not _may_have_forms.search(piece := encoded.decode()):
            terms = b""
        else:
            found = [run for word in _word.findall(piece) for run in _runs(word)]
            found += ("".join(_word.findall(pair)) for pair in HYPHENATED.findall(piece))
            stems = self._stemming.stems([fold(form) for form in found]) if found else ()
            terms = " ".join([*stems, *literals(piece)]).encode()
        if len(encoded) <= 60:
            if len(self) >= _MAX_REMEMBERED:
                self.clear()
            self[encoded] = terms
        return terms


@cache
def forms(stemmer: str) -> Forms:
    return Forms(stemmer)


def literals(text: str) -> list[str]:
    return [found.lower() for found in LITERAL.findall(text) if len(found) <= 60]


def _runs(word: str) -> list[str]:
    """Each part of the word, and each run of parts short of the whole."""
    is_plain = word.isdigit() or (word.isalpha() and (word.islower() or word.isupper()))
    parts = [] if is_plain or len(word) > 60 else _joint.split(word)
    if len(parts) > _MAX_PARTS:
        return []
    spans = ((at, at + n) for n in range(1, len(parts)) for at in range(len(parts) - n + 1))
    return [run for start, end in spans if len(run := "".join(parts[start:end])) > 1]
