import csv
import io
import json
import sqlite3
from contextlib import closing
from types import SimpleNamespace

import pytest

from nutchpy.errors import InputError
from nutchpy.jobs.invertlinks import invertlinks
from nutchpy.jobs.reports.sql.query import query
from nutchpy.jobs.reports.sql.sqlite import write_table
from tests.support.api import Crawl
from tests.support.shell import Shell
from tests.support.web import Site, links, page

TITLE = '=SUM(1,"2") 日本 \u202e'
BAD_TEXT = "'a' || chr(27) || '[2J' || chr(10) || chr(155)"


@pytest.fixture(scope="module")
def crawled(tmp_path_factory, shared_engine):
    """In a folder whose name is special to SQL and to file patterns."""
    folder = tmp_path_factory.mktemp("sql") / "it's [a] *"
    folder.mkdir()
    routes = {"/": page(TITLE, links("/a", "/gone")), "/a": page("A", "apples")}
    with closing(Site("127.0.3.1", routes)) as site, closing(Crawl(folder, shared_engine)) as cycle:
        cycle.inject(site.url())
        invertlinks(cycle.ctx, cycle.folder.linkdb, [cycle.round(), cycle.round()])
        shell = Shell(folder)
        shell.write("other.csv", "word\nprivate\n")

        def opened(statement):
            return query(cycle.ctx, cycle.folder.path, statement)

        def rows(statement):
            with opened(statement) as result:
                return list(result.rows)

        yield SimpleNamespace(shell=shell, site=site, opened=opened, rows=rows, folder=folder)


def files(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_the_views(crawled):
    url, rows = crawled.site.url, crawled.rows
    assert rows("select status_name, count(*) from crawldb group by 1 order by 1") == [
        ("db_fetched", 2),
        ("db_gone", 1),
    ]
    assert rows("select from_url, anchor from linkdb join pages using (url)") == [(url(), "/a")]
    assert rows("select url, score from pages where text like '%apples%'") == [(url("/a"), 0.5)]
    assert rows("select id from webpage where status = 2 and markers like '%dist=1%';") == [
        (f"1.3.0.127:http:{crawled.site.port}/a",)
    ]
    assert rows("show tables") == [("crawldb",), ("linkdb",), ("pages",), ("webpage",)]


@pytest.mark.slow
@pytest.mark.parametrize(
    "statement",
    [
        "delete from crawldb",
        "drop view pages",
        "create table t as select 1",
        "copy crawldb to '{folder}/out.csv'",
        "select 1; copy crawldb to '{folder}/out.csv'",
        "explain analyze copy crawldb to '{folder}/out.csv'",
        "attach '{folder}/new.db'",
        "export database '{folder}/out'",
        "set enable_external_access = true",
        "load json",
        "call enable_logging()",
        "from enable_logging(storage = 'file', storage_path = '{folder}/log')",
        "from '{folder}/other.csv'",
        "describe '{folder}/other.csv'",
        "summarize '{folder}/other.csv'",
        "from read_text('{folder}/other.csv')",
        "select (select count(*) from glob('{folder}/*'))",
        "from query('from crawldb')",
        "",
    ],
)
def test_a_query_can_change_nothing_and_read_only_the_crawl(crawled, statement, tmp_path):
    (tmp_path / "other.csv").write_text("word\nprivate\n")
    before = files(crawled.folder), files(tmp_path)
    with pytest.raises(InputError) as refusal:
        crawled.rows(statement.format(folder=tmp_path))
    assert "private" not in str(refusal.value)
    assert (files(crawled.folder), files(tmp_path)) == before


@pytest.mark.parametrize(
    ("statement", "message"),
    [
        ("selec 1", 'syntax error at or near "selec"'),
        ("from page", "does not exist! The views are crawldb, linkdb, pages, webpage"),
        ("select titel from pages", '"titel" not found'),
        ("select title::int from pages", "Could not convert"),
    ],
)
def test_a_mistake_gets_one_line(crawled, statement, message):
    with pytest.raises(InputError, match=message) as refusal:
        crawled.rows(statement)
    assert "\n" not in str(refusal.value)


def test_a_table_is_aligned_and_safe_for_a_terminal(crawled):
    statement = f"select * from (values ('日本', 1), ({BAD_TEXT}, null)) t(word, n)"
    assert crawled.shell("sql", "-dir", "crawl", statement).stdout.splitlines() == [
        "word            n",
        "--------------  ----",
        "日本            1",
        r"a\x1b[2J\n\x9b  NULL",
    ]


def test_csv_is_safe_for_a_spreadsheet(crawled):
    statement = f"select title, -1 as \"=n\", {BAD_TEXT} as bad from pages where title like '=%'"
    printed = crawled.shell("sql", "-crawlId", "crawl", "-format", "CSV", statement).stdout
    assert list(csv.reader(io.StringIO(printed))) == [
        ["title", "'=n", "bad"],
        ['\'=SUM(1,"2") 日本 \\u202e', "-1", "a\\x1b[2J\n\\x9b"],
    ]


def test_json_keeps_every_value(crawled):
    statement = f"""select title, {BAD_TEXT} as title, markers, 0.1::float f, 'inf'::double i,
                    null n from webpage where title like '=%'"""
    printed = crawled.shell("sql", "-format", "json", statement).stdout
    (row,) = json.loads(printed)
    assert printed.isascii()
    assert row.pop("markers")["_injmrk_"] == "y"
    assert row == {"title": TITLE, "title_": "a\x1b[2J\n\x9b", "f": 0.1, "i": "inf", "n": None}


def test_to_writes_webpage_into_sqlite(crawled, tmp_path):
    path = tmp_path / "crawl.db"
    assert "3 rows to the table webpage" in crawled.shell("sql", "-to", path).stdout
    with closing(sqlite3.connect(path)) as database:
        wanted = "title, content, json_extract(markers, '$.dist')"
        found = database.execute(f"select {wanted} from webpage where status = 2 and score < 1")
        assert found.fetchall() == [("A", crawled.site.routes["/a"].body.encode(), "1")]


def test_to_replaces_one_table_whole_or_not_at_all(crawled, tmp_path):
    def write(statement, path=tmp_path / "crawl.db"):
        with crawled.opened(statement) as result:
            return write_table(result, path)

    assert write("from linkdb") == ("linkdb", 2)
    assert write("select 1") == write('select 2 as "a""b"') == ("result", 1)
    with pytest.raises(InputError, match="too large"):
        write("select (2 ** 100)::hugeint")
    with closing(sqlite3.connect(tmp_path / "crawl.db")) as database:
        assert database.execute('select "a""b" from result, linkdb').fetchall() == [(2,), (2,)]
    with pytest.raises(InputError, match="not a database"):
        write("select 1", crawled.folder / "other.csv")
    assert crawled.shell.read("other.csv") == "word\nprivate\n"
