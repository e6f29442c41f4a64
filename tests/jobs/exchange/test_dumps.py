"""Importing what `readdb -dump` writes."""

import itertools
import json
import time
from dataclasses import replace

import pytest
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st

from nutchpy.errors import InputError
from nutchpy.jobs import readdb
from nutchpy.jobs.crawl import Plan, crawl
from nutchpy.jobs.exchange.importing.dates import parse_date
from nutchpy.jobs.exchange.importing.run import import_files
from nutchpy.model import layouts
from nutchpy.model.datum import DAY, CrawlDatum
from nutchpy.model.status import DB_STATUSES, ProtocolStatus, Status
from tests.support.web import Reply, links, page, redirect

URL = "http://example.org/a?x=1,2;3"
DUE, MODIFIED = "Sun Jan 24 11:58:31 CET 2021", "Fri Dec 25 11:58:31 CET 2020"
SIGNATURE = "0123456789abcdef0123456789abcdef"
SUCCESS = "success(1), lastModified=0"
TEXT = f"""{URL}\tVersion: 7
Status: 2 (db_fetched)
Fetch time: {DUE}
Modified time: {MODIFIED}
Retries since fetch: 1
Retry interval: 2592000 seconds (30 days)
Score: 1.0E-4
Signature: {SIGNATURE}
Metadata: """
ROW = (f'"{URL}"', "2", '"db_fetched"', DUE, MODIFIED, "1", "2592000.0", "30.0", "1.0E-4")
OLD_HEADER = (
    "Url;Status code;Status name;Fetch Time;Modified Time;Retries since fetch;Retry interval;"
    "Score;Signature;Metadata\n"
)
RECORD = {
    "url": URL,
    "statusCode": 2,
    "statusName": "db_fetched",
    "fetchTime": DUE,
    "modifiedTime": MODIFIED,
    "retriesSinceFetch": 1,
    "retryIntervalSeconds": 2592000,
    "retryIntervalDays": 30,
    "score": 1e-4,
    "signature": SIGNATURE,
    "metadata": {"_pst_": SUCCESS, "team": 'the "A" team'},
}
LAYOUTS = {
    "1.2 text": f'{TEXT}_pst_: {SUCCESS}team: the "A" team\n\n',
    "1.22 text": f'{TEXT}\n \t_pst_={SUCCESS}\n\tteam=the "A" team\n\n',
    "1.2 csv": f'{OLD_HEADER}{";".join(ROW)};"{SIGNATURE}"\n',
    "1.22 csv": f'{layouts.CSV_HEADER}{",".join(ROW)},"{SIGNATURE}",'
    f'"_pst_:{SUCCESS}|||team:the "A" team|||"\n',
    "rearranged in a spreadsheet": "Score;Note;Modified Time;Fetch Time;URL;Status code;Metadata;"
    "Signature;Retry interval seconds;Retries since fetch\n"
    f'0,0001;x;{MODIFIED};{DUE};"{URL}";2;"_pst_:{SUCCESS}|||team:the ""A"" team|||";'
    f"{SIGNATURE};2592000;1\n;;;\n",
    "1.22 json": json.dumps(RECORD) + "\n",
}
SAVED = {
    "as written": str.encode,
    "padded, under a title": lambda dump: f"Our crawl\n\n{dump}".replace("\n", "  \n").encode(),
    "on Windows": lambda dump: dump.replace("\n", "\r\n").encode("utf-16"),
}


@pytest.fixture
def add(cycle, tmp_path):
    """Imports these files' contents into the crawl, and gives the counts."""
    names = itertools.count()

    def run(*contents, keys=(), into=cycle.folder.path):
        paths = [tmp_path / f"dump{next(names)}" for _ in contents]
        for path, content in zip(paths, contents, strict=True):
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        return import_files(cycle.ctx, into, paths, keys).counts

    return run


def line(**changes):
    return json.dumps(RECORD | changes) + "\n"


def dumped(cycle, crawl_folder, layout):
    out = crawl_folder.with_name(f"{crawl_folder.name}.{layout}")
    readdb.dump(cycle.ctx, crawl_folder / "crawldb", out, layout)
    return (out / "part-00000").read_bytes()


@pytest.mark.slow
@pytest.mark.parametrize("saved", SAVED)
@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_gives_the_same_record(cycle, add, layout, saved):
    assert add(SAVED[saved](LAYOUTS[layout])) == {"dump_records": 1, "new_urls": 1}
    datum = cycle[URL]
    assert (datum.status, datum.retries, datum.interval) == (Status.DB_FETCHED, 1, 2592000)
    assert (datum.fetch_time, datum.modified_time) == (1611485911000, 1608893911000)
    assert (datum.score, datum.signature) == (pytest.approx(1e-4), SIGNATURE)
    kept = (None, {}) if layout == "1.2 csv" else (1, {"team": 'the "A" team'})
    assert (datum.protocol_status, datum.metadata) == kept


@pytest.mark.slow
@pytest.mark.parametrize("layout", ["normal", "csv", "json"])
def test_a_real_crawl_moves_and_fetches_only_what_is_due(cycle, serve, add, tmp_path, layout):
    site = serve(
        {
            "/": page("Home", links("/a", "/gone", "/moved", "/busy")),
            "/a": page("A", links("/new")),
            "/moved": redirect(301, "/a"),
            "/busy": Reply(503),
        }
    )
    cycle.inject(f"{site.url()}\tnutch.fetchInterval=3600\tteam=docs")
    cycle.round()
    cycle.round()
    original, moved = dumped(cycle, cycle.folder.path, layout), tmp_path / "moved"
    add(original, into=moved)
    assert dumped(cycle, moved, layout) == original
    site.hits.clear()
    cycle.days_ahead = 0.5
    outcome = crawl(cycle.ctx, moved, [], Plan(depth=1))
    assert sorted(site.requested()) == ["/", "/new"]
    # The signature came along, so the page counts as unchanged; its copy did not, so it is indexed.
    assert outcome.counts["updatedb"]["db_notmodified"] == 1
    assert outcome.counts["index"]["indexed_total"] == 1


def datums(keys, values):
    times = st.integers(86_400, 2**32).map(lambda seconds: 1000 * seconds)
    return st.builds(
        CrawlDatum,
        url=st.text("az09/?=&%,;\"'|é日", max_size=9).map("http://example.org/{}".format),
        status=st.sampled_from(sorted(DB_STATUSES)),
        fetch_time=times,
        modified_time=st.just(0) | times,
        retries=st.integers(0, 127),
        interval=st.integers(0, 2**24),
        score=st.floats(width=32, allow_nan=False, allow_infinity=False),
        signature=st.none() | st.binary(min_size=16, max_size=16).map(bytes.hex),
        metadata=st.dictionaries(keys, values, max_size=3),
        protocol_status=st.none() | st.sampled_from(ProtocolStatus),
        repr_url=st.none() | st.just("http://example.org/"),
    )


KEYS = ("team", "og:title", "=x")
ANY_TEXT = st.text(st.characters(codec="utf-8"), max_size=12)
# The text and CSV layouts do not escape their own separators.
WORDS = st.text("ab 1,;\"'=é日\t", max_size=12)
RECORDS = {
    # The prefix avoids Nutch's own keys, which move to columns.
    "json": datums(st.just("") | ANY_TEXT.map("my {}".format), ANY_TEXT),
    "csv": datums(st.sampled_from(KEYS), WORDS | st.just("two\nlines: x")),
    "normal": datums(st.sampled_from(KEYS), WORDS),
}


@pytest.mark.slow
@pytest.mark.parametrize("layout", RECORDS)
# Each example is a whole import, so shrinking a failure would take minutes.
@settings(max_examples=8, suppress_health_check=list(HealthCheck), phases=[Phase.generate])
@given(data=st.data())
def test_our_dump_imported_dumps_the_same(cycle, add, tmp_path_factory, layout, data):
    records = data.draw(st.lists(RECORDS[layout], min_size=25, unique_by=lambda datum: datum.url))
    write = {
        "json": layouts.datum_json,
        "csv": layouts.datum_csv,
        "normal": lambda datum: f"{datum.url}\t{layouts.datum_text(datum)}\n",
    }[layout]
    header = layouts.CSV_HEADER if layout == "csv" else ""
    original = header + "".join(map(write, sorted(records, key=lambda datum: datum.url)))
    folder = tmp_path_factory.mktemp("again") / "crawl"
    add(original, keys=KEYS, into=folder)
    assert dumped(cycle, folder, layout).decode().split("\n") == original.split("\n")


def test_bookkeeping_goes_to_its_columns(cycle, add):
    known = {"_rs_": 8, "nutch.protocol.code": "200", "fixedInterval": 60.0, "_depth_": 3}
    add(line(metadata=known | {"_maxdepth_": "deep"}))
    datum = cycle[URL]
    assert (datum.response_ms, datum.http_code, datum.fixed_interval) == (8, 200, 60)
    assert (datum.distance, datum.metadata) == (2, {"_maxdepth_": "deep"})


def test_run_on_metadata_is_split_at_named_keys_or_reported(cycle, add, tmp_path, caplog):
    dump = f"{TEXT}team: docsowner: someone\n\n"
    assert add(dump, into=tmp_path / "unsplit")["metadata_not_split"] == 1
    assert "-keys" in caplog.text
    add(dump, keys=["owner"])
    assert cycle[URL].metadata == {"team": "docs", "owner": "someone"}


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        (line(url="not a url"), "URL 'not a url': not a URL"),
        (line(statusCode=33), "status '33': expected a crawldb status"),
        (line(fetchTime="24/01/2021"), "fetch time '24/01/2021': expected a date"),
        (line(fetchTime=DUE.replace("CET", "XYZ")), "unknown time zone"),
        (line(score="NaN"), "score 'NaN'"),
        (line(retriesSinceFetch=-1), "retries '-1'"),
        (line(signature="xyz"), "signature 'xyz'"),
        (line()[:60] + "\n", "not JSON"),
    ],
)
def test_a_bad_record_is_named_and_left_out(cycle, add, caplog, bad, cause):
    counts = add(line(url=f"{URL}1") + bad + line(url=f"{URL}3"))
    assert counts == {"dump_records": 2, "new_urls": 2, "bad_records": 1}
    assert "dump0:2: " in caplog.text and cause in caplog.text


@pytest.mark.parametrize("content", ["", "http://example.org/\n", b"SEQ\x06\xff\0", line(url="")])
def test_a_file_with_nothing_to_import_makes_no_crawl(cycle, add, content):
    with pytest.raises(InputError, match=r"dump0: (nothing to import|expected a WARC file)"):
        add(content)
    assert not cycle.folder.path.exists()


def test_the_later_fetch_wins_in_any_order(cycle, add):
    newer = line(fetchTime=DUE.replace("2021", "2022"), score=2, metadata={"new": "1"})
    add(newer, line())
    after = cycle[URL]
    assert (after.score, after.metadata) == (2, {"new": "1"})
    assert add(line()) == {"dump_records": 1}
    assert cycle[URL] == replace(after, metadata={"new": "1", "team": 'the "A" team'})


def test_an_older_dump_leaves_a_crawled_page_alone(cycle, serve, add):
    site = serve({"/": page("Home")})
    cycle.inject(site.url())
    cycle.round()
    before = cycle[site.url()]
    add(line(url=site.url(), statusCode=3, metadata={}))
    assert cycle[site.url()] == before
    assert before.fetch_time > cycle.now() + DAY


def test_a_public_crawl_s_unfetched_hosts_are_not_trusted(cycle, add):
    unfetched = ("http://example.org/b", "http://inner.example.org/", "http://127.0.3.1/")
    add(line() + "".join(line(url=url, statusCode=1) for url in unfetched))
    assert [cycle[url].trusted for url in (URL, *unfetched)] == [True, True, False, False]


@pytest.fixture
def local_zone(monkeypatch):
    def choose(zone):
        monkeypatch.setenv("TZ", zone)
        time.tzset()

    yield choose
    monkeypatch.undo()
    time.tzset()


@pytest.mark.parametrize(
    ("local", "name", "hours", "is_doubtful"),
    [
        ("UTC0", "PST", -8, False),
        ("UTC0", "GMT+05:30", 5.5, False),
        ("UTC0", "CST", -6, True),
        ("CST-8", "CST", 8, False),
        ("XYZ-3", "XYZ", 3, False),
    ],
)
def test_time_zones(local_zone, local, name, hours, is_doubtful):
    local_zone(local)
    moment, doubt = parse_date(f"Fri Jan 01 00:00:00 {name} 2021")
    assert (moment, bool(doubt)) == (1000 * (1609459200 - 3600 * hours), is_doubtful)


def test_the_command_takes_hadoop_s_output_folder(nutchpy):
    nutchpy.write("old/part-r-00000", LAYOUTS["1.22 text"])
    nutchpy.write("old/_SUCCESS", "")
    nutchpy.write("old/.part-r-00000.crc", b"crc\0\xff")
    assert "Import:      1  new_urls" in nutchpy("import", "-dir", "crawl", "old").stdout
    assert "a crawldb itself" in nutchpy("import", "crawl/crawldb", status=255).stderr


@pytest.mark.parametrize("metadata", ["apiVersion: 2", "\n \tapiVersion=2\n\tnote=Version: 7"])
def test_metadata_that_says_version_does_not_start_a_record(cycle, add, metadata):
    assert add(f"{TEXT}{metadata}\n\n") == {"dump_records": 1, "new_urls": 1}
    assert cycle[URL].metadata["apiVersion"] == "2"


@pytest.mark.parametrize("bad", [line(url=""), line(score="high").replace("/", "\\/")])
def test_a_bad_first_record_is_not_taken_for_a_title(add, caplog, bad):
    assert add(bad[:-10] + "\n" + line())["bad_records"] == 1
    assert "dump0:1: not JSON" in caplog.text
