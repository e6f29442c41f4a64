"""Spelling suggestions, from the words that the index holds."""

import difflib
import string
from collections.abc import Sequence

from whoosh.support.levenshtein import damerau_levenshtein

from nutchpy.search.analysis import analyzer, fold, stemmer_for
from nutchpy.search.backends.base import IndexQuery, Reader
from nutchpy.search.query.plan import Terms
from nutchpy.search.results.summary import Summarizer

_STEMS_TRIED = 12
_PAGES_READ = 3


def corrections(reader: Reader, stemmers: Sequence[str], word: str) -> list[tuple[int, int, str]]:
    """Words like this folded one, as (edits, minus frequency, word), which sorts best first."""
    if not 3 <= len(word) <= 40 or not word.isalpha():
        return []
    allowed = 1 if len(word) <= 4 else 2
    found = []
    for stem, frequency in _similar_stems(reader, stemmers, word).items():
        # A stem may not be a real word, so suggest the forms that pages use.
        for spelling in _spellings(reader, stem):
            edits = damerau_levenshtein(word, fold(spelling))
            if 0 < edits <= allowed:
                found.append((edits, -frequency, spelling))
    return found


def _similar_stems(reader: Reader, stemmers: Sequence[str], word: str) -> dict[str, int]:
    known = reader.terms("content", word[0])
    near = [stem for stem in known if len(word) - 6 <= len(stem) <= len(word) + 2]
    stems = set(difflib.get_close_matches(word, near, _STEMS_TRIED, 0.65))
    other_starts = [word[1:], word[1] + word[0] + word[2:]]
    other_starts += (c + rest for c in string.ascii_lowercase for rest in (word, word[1:]))
    for name in stemmers:
        stems.update(analyzer(name).stems(other_starts))
    return {stem: count for stem in stems if (count := reader.frequency("content", stem))}


def _spellings(reader: Reader, stem: str) -> set[str]:
    found: set[str] = set()
    _, hits = reader.search(IndexQuery(Terms("content", (stem,), 1.0)), _PAGES_READ)
    for _, address in hits:
        document = reader.document(address)
        stemming = analyzer(stemmer_for(document.language))
        summarizer = Summarizer([stem], stemming, 100, 200, stems=[stem])
        found.update(map(str.lower, summarizer.spellings(document.first("content"))))
    return found
