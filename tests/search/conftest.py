import tempfile
from pathlib import Path

import pytest

from nutchpy.model.document import Document
from nutchpy.model.urls import host_of
from nutchpy.search.folder import IndexFolder, backend
from nutchpy.search.searcher import Searcher


@pytest.fixture(params=["whoosh", "tantivy"])
def kind(request):
    if request.param == "tantivy":
        pytest.importorskip("tantivy")
    return request.param


class Library:
    """An index that is given documents directly."""

    def __init__(self, path, kind):
        self.folder = IndexFolder(path)
        self.kind = kind

    def put(self, pages, deleted=()):
        """`pages` maps a path or URL to its text, or to its fields."""
        documents = [document(name, page) for name, page in pages.items()]
        with self.folder.writing(self.kind) as writing:
            built = backend(self.kind).build(Path(tempfile.mkdtemp(dir=writing.work)), documents)
            writing.commit(built, map(url_of, deleted))
        self.searcher = Searcher(self.folder.path)
        return self

    def ranked(self, query, **options):
        hits = self.searcher.search(query, **({"rows": 1000} | options)).hits
        return [hit.url.removeprefix("http://site.test") for hit in hits]

    def found(self, query, **options):
        return sorted(self.ranked(query, **options))


def url_of(name):
    return name if "://" in name else f"http://site.test{name}"


def document(name, page):
    fields = {"content": page} if isinstance(page, str) else dict(page)
    url = url_of(name)
    made = Document(url, 1, fields.pop("link_score", 1.0), fields.get("lang", "en"))
    made.main, made.inputs = fields.pop("main", None), fields.pop("inputs", 0)
    for field, value in ({"url": url, "host": host_of(url)} | fields).items():
        made.add(field, *([value] if isinstance(value, str) else value))
    return made


@pytest.fixture
def library(tmp_path, kind):
    return Library(tmp_path / "index", kind)


@pytest.fixture
def new_library(tmp_path, kind):
    return lambda name, kind=kind: Library(tmp_path / name, kind)
