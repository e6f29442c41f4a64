"""The peer for ranking: bm25s, with English stop words and a Snowball stemmer."""

from functools import partial


class PlainBm25:
    def __init__(self, texts):
        import bm25s
        import Stemmer

        stemmer = Stemmer.Stemmer("english")
        self._tokens = partial(bm25s.tokenize, stopwords="en", stemmer=stemmer, show_progress=False)
        self._names = list(texts)
        self._index = bm25s.BM25()
        self._index.index(self._tokens(list(texts.values())), show_progress=False)

    def top(self, query):
        numbers, _ = self._index.retrieve(self._tokens(query), k=10, show_progress=False)
        return [self._names[number] for number in numbers[0]]
