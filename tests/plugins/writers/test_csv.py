"""indexer-csv."""

import csv
import tempfile
from contextlib import closing
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nutchpy.config.settings import Settings
from nutchpy.model.cells import inert
from nutchpy.model.document import Document
from nutchpy.plugins.writers.csvfile import CsvWriters
from tests.plugins.writers.support import CSV, configure, entry, recrawl, sync


def rows(folder, name="nutch.csv", **dialect):
    with (folder / name).open(encoding="utf-8", newline="") as file:
        return list(csv.reader(file, **dialect))


def write(folder, fields, **params):
    (writer,) = CsvWriters(Settings.of({})).writers({"outpath": str(folder)} | params)
    with closing(writer):
        writer.open({})
        writer.write([Document("u", fields=fields)])


def test_the_file_follows_the_crawl(cycle, site, tmp_path):
    out = tmp_path / "out"
    configure(cycle, "indexer-csv", entry(CSV, {"outpath": out, "fields": "id,title"}))
    sync(cycle)
    assert rows(out)[:3] == [
        ["id", "title"],
        [site.url("/a"), "Apples"],
        [site.url("/b"), "'=SUM(A1:A9)"],
    ]
    site.routes["/a"] = site.routes.pop("/b")
    recrawl(cycle)
    assert sync(cycle) == {"indexed_total": 1, "deleted_gone_total": 1}
    assert [row[1] for row in rows(out)[1:4]] == ["'=SUM(A1:A9)", "さくらんぼ", "Dates"]


def test_other_columns_start_a_new_file_and_keep_the_old(cycle, site, tmp_path):
    for fields in ("id", "id,host"):
        configure(cycle, "indexer-csv", entry(CSV, {"outpath": tmp_path, "fields": fields}))
        assert sync(cycle) == {"indexed_total": 5}
    assert rows(tmp_path)[1] == [site.url("/a"), site.host]
    assert rows(tmp_path, "nutch.1.csv")[1] == [site.url("/a")]


@pytest.mark.parametrize(
    ("params", "expected"),
    [
        ({}, 'id,title,content\r\nu,"é,""x""|b|c",\r\n'.encode()),
        ({"header": "no", "maxfieldlength": "1", "maxfieldvalues": "2"}, "u,é|b,\r\n".encode()),
        ({"header": "no", "separator": "\\t", "quotechar": ""}, 'u\té,"x"|b|c\t\r\n'.encode()),
        ({"header": "no", "charset": "ISO-8859-1", "quotechar": "'"}, b"u,'\xe9,\"x\"|b|c',\r\n"),
    ],
)
def test_layouts(tmp_path, params, expected):
    write(tmp_path, {"title": ['é,"x"', "b", "c"]}, **params)
    assert (tmp_path / "nutch.csv").read_bytes() == expected


@settings(max_examples=40)
@given(st.text('=a ,;"\\\n\r\té'), st.sampled_from(",;\t"), st.sampled_from([None, "\\"]))
def test_any_text_reads_back_as_one_inert_cell(text, separator, escape):
    with tempfile.TemporaryDirectory() as folder:
        write(folder, {"title": [text]}, separator=separator, escapechar=escape or "")
        assert rows(Path(folder), delimiter=separator, escapechar=escape)[1:] == [
            ["u", inert(text), ""]
        ]
