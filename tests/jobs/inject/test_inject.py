import pytest

from nutchpy.errors import ConfigError, InputError
from nutchpy.jobs.inject import inject
from nutchpy.jobs.inject.freegen import freegen
from nutchpy.model.datum import CrawlDatum
from nutchpy.model.status import Status
from nutchpy.storage.crawldb import CrawlDb
from nutchpy.storage.records import read_records
from nutchpy.storage.segment import GENERATE
from nutchpy.storage.sqltext import subquery

A, B = "http://example.org/a", "http://example.org/b"
MONTH = 2_592_000


@pytest.fixture
def run(context, crawldb, tmp_path):
    def run(content, settings=None, **options):
        path = tmp_path / "seed.txt"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return inject(context(settings), crawldb, [str(path)], **options)

    return run


@pytest.fixture
def fetched(run, context, crawldb):
    """A crawldb in which A was found through a link and fetched."""
    run(f"{A}\tnutch.score=3\tnutch.fetchInterval=100\tteam=docs\tkept=yes", trusted=False)
    ctx = context()
    with CrawlDb(crawldb).writing(ctx.settings, ctx.engine) as db:
        changed = "2 AS status, 5 AS fetch_time, 3 AS distance"
        db.upsert(subquery(f"SELECT * EXCLUDE (host) REPLACE ({changed}) FROM {db.scan()}"))


def test_windows_file_in_the_c_locale(nutchpy, stored):
    lines = f"\ufeff{A}\r\n\r\n# note\r\n  http://example.org/über  \r\n"
    nutchpy.write("my seeds/list.txt", lines)
    nutchpy.write("conf/regex-urlfilter.txt", "+.")
    (nutchpy.folder / "my seeds/old").mkdir()
    nutchpy.env["LC_ALL"] = "C"
    done = nutchpy("inject", "my crawl/crawldb", "my seeds", process=True)
    assert done.stdout.splitlines() == [
        "Injector: Total urls rejected by filters: 0",
        "Injector: Total urls injected after normalization and filtering: 2 (unique URLs: 2)",
        "Injector: Total urls injected but already in CrawlDb: 0",
        "Injector: Total new urls injected: 2",
    ]
    records = stored(nutchpy.folder / "my crawl/crawldb")
    assert set(records) == {A, "http://example.org/%C3%BCber"}
    assert {record.status for record in records.values()} == {Status.DB_UNFETCHED}


@pytest.mark.parametrize("normalize", [True, False])
def test_bad_lines_are_reported_and_the_rest_goes_in(run, stored, caplog, normalize):
    lines = f"{A}\nhttp://\nhttp://me:secret@example.org:port/\n{B}\nno url\nhttp://a.org/\xe9\n"
    counts = run(lines.encode("latin-1"), normalize=normalize)
    assert set(stored()) == {A, B}
    assert counts["rejected.malformed-url"] == 4
    assert [n for n in range(1, 7) if f"seed.txt:{n}:" in caplog.text] == [2, 3, 5, 6]
    assert "secret" not in caplog.text


CLEAN = f"{A}\tnutch.score=2.5\tteam=docs\n{B}\n"
SAVED = {
    "utf-16": CLEAN.encode("utf-16"),
    "cr": CLEAN.replace("\n", "\r"),
    "no final newline": CLEAN.rstrip(),
    "blank rows": f"\n\t\t\n,,\n{CLEAN};;\n\xa0\n",
    "title": f"Sites to crawl, March\n\nURL\tOptions\n{CLEAN}",
    "padding": f"\xa0{A} \t nutch.score = 2.5\xa0\t\tteam=docs \n\t{B}\t\t\n",
    "capitals": CLEAN.replace("http://example", "HTTP://EXAMPLE").replace("score", "Score"),
    "decimal comma": CLEAN.replace("2.5", "2,5"),
    "no scheme": CLEAN.replace("http://", ""),
    "quoted cells": f'"{A}"\t"nutch.score=2.5"\t"team=docs"\n"{B}"\t""\n',
    "quoted rows": f'"{A}\tnutch.score=2.5\tteam=docs"\n"{B}"\n',
    "quoted commas": f'"{A}","nutch.score=2,5","team=docs"\n"{B}","",""\n',
    "commas": f"{A},nutch.score=2.5,team=docs\n{B},,\n",
    "semicolons": f"sep=;\n{A};nutch.score=2,5;team=docs\n{B};;\n",
    "spaces": f"{A}   nutch.score=2.5 team=docs\n{B} # the second\n",
    "columns": f"Name,URL,More,More\nHome page,{A},team=docs,nutch.score=2.5\nOther,{B},,\n",
    "url last": f"nutch.score=2.5\tteam=docs\t{A}\nOther\t{B}\n",
    "joined files": f"{A}\n\ufeff{CLEAN}{A}\n",
}


@pytest.mark.slow
@pytest.mark.parametrize("content", SAVED.values(), ids=SAVED)
def test_lists_as_people_save_them(run, stored, content):
    counts = run(content)
    assert {url: (d.score, d.metadata) for url, d in stored().items()} == {
        A: (2.5, {"team": "docs"}),
        B: (1.0, {}),
    }
    assert not [name for name in counts if name.startswith("rejected")]


def test_commas_semicolons_and_spaces_inside_a_url_stay(run, stored):
    run("http://example.org/a,b;v=2?c=3,4\nhttp://example.org/a b\nlocalhost:8080\n[::1]/x\n")
    assert set(stored()) == {
        "http://example.org/a,b;v=2?c=3,4",
        "http://example.org/a%20b",
        "http://localhost:8080/",
        "http://[::1]/x",
    }


def test_options(run, stored, caplog):
    run(
        f"{A}\tnutch.fetchInterval.fixed=60\tnutch.fetchInterval=90\tq=a=b\tnote\n"
        f"{B}\tnutch.score=NaN\tnutch.score=1e99\tnutch.fetchInterval=1,000\n"
    )
    a, b = stored()[A], stored()[B]
    assert (a.interval, a.fixed_interval, a.metadata) == (60, 60, {"q": "a=b"})
    assert (b.score, b.interval, b.distance, b.trusted) == (1, MONTH, 0, True)
    assert caplog.text.count("seed.txt:2:") == 3


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, (2, 3, 100, {"team": "docs", "kept": "yes"})),
        ({"update": True}, (2, 9, 100, {"team": "web", "kept": "yes"})),
        ({"settings": {"db.injector.update": True}}, (2, 9, 100, {"team": "web", "kept": "yes"})),
        ({"update": True, "overwrite": True}, (1, 9, MONTH, {"team": "web"})),
    ],
)
def test_known_urls(fetched, run, stored, options, expected):
    counts = run(f"{A}\tnutch.score=9\tteam=web\n{B}\n{B}#again\n", **options)
    a = stored()[A]
    assert (a.status, a.score, a.interval, a.metadata) == expected
    assert (a.distance, a.trusted, a.fetch_time == 5) == (0, True, a.status == 2)
    assert counts == {"injected": 3, "unique": 2, "known": 1, "new": 1}


@pytest.mark.parametrize("update", [False, True])
def test_injecting_the_same_seeds_again_writes_nothing(run, crawldb, update):
    run(f"{A}\tx=1\ta=2\tnutch.score=0.1\n{B}")
    before = CrawlDb(crawldb).snapshot()
    run(f"{A}\ta=2\tx=1\tnutch.score=0.1\n{B}", update=update, trusted=False)
    assert CrawlDb(crawldb).snapshot() == before


def test_filter_normalize_all_cleans_known_urls(run, stored):
    run(f"{A}#top\n{B}.png\n", filter=False, normalize=False)
    assert set(stored()) == {f"{A}#top", f"{B}.png"}
    counts = run("", filter_normalize_all=True)
    assert (set(stored()), counts["normalized"]) == ({A}, 1)


def test_hidden_files_and_backups_are_skipped(context, crawldb, stored, tmp_path):
    folder = tmp_path / "urls"
    folder.mkdir()
    (folder / "seed.txt").write_text(A)
    for name in (".seed.txt.swp", "seed.txt~", "#seed.txt#", "seed.BAK", "~$seed.txt", "Thumbs.db"):
        (folder / name).write_text(B)
    inject(context(), crawldb, [str(folder), "example.net", "https://example.org/c"])
    assert set(stored()) == {A, "http://example.net/", "https://example.org/c"}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "no usable seed"),
        ("# none\nhttp://\n", "1 rejected by malformed-url"),
        (f"{A}.png", "rejected by regex-urlfilter.txt"),
        (f"{A}\n{'x' * (3 << 20)}", "seed.txt:2: a line of over"),
    ],
    ids=["empty", "malformed", "filtered", "endless line"],
)
def test_an_unusable_list_leaves_nothing_behind(run, crawldb, content, message):
    with pytest.raises(InputError, match=message):
        run(content)
    assert not crawldb.parent.exists()


@pytest.mark.parametrize("missing", ["urls", "seeds.txt", "urls/seed.txt", ""])
def test_a_missing_file_is_not_taken_for_a_host(context, crawldb, missing, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match="no such file"):
        inject(context(), crawldb, [missing])
    assert not crawldb.parent.exists()


def test_a_broken_rule_stops_it_first(run, crawldb):
    with pytest.raises(ConfigError, match=r"rules:1: broken"):
        run(A, {"urlfilter.regex.rules": "+(a"})
    assert not crawldb.parent.exists()


def test_a_long_list_keeps_its_line_numbers_across_workers(run, crawldb, caplog):
    lines = [f"http://host{n % 50}.example.org/{'long/' * 30}{n % 29_000}" for n in range(30_000)]
    lines[25_000] = "http://"
    counts = run("\r\n".join(lines), {"urlfilter.regex.rules": "+."})
    assert (counts["injected"], counts["new"]) == (29_999, 28_999)
    assert CrawlDb(crawldb).snapshot().rows == 28_999
    assert "seed.txt:25001:" in caplog.text


@pytest.mark.parametrize(
    ("options", "expected"),
    [({}, {A, f"{A}#top", f"{B}.png"}), ({"filter": True, "normalize": True}, {A})],
)
def test_freegen(context, tmp_path, options, expected):
    (tmp_path / "urls.txt").write_text(f"{A}\n{A}\n{A}#top\n{B}.png\n")
    segment, counts = freegen(context(), [str(tmp_path / "urls.txt")], tmp_path / "s", **options)
    listed = [d.url for p in segment.files(GENERATE) for d in read_records(p, CrawlDatum)]
    assert sorted(listed) == sorted(expected)
    assert counts["generated"] == len(expected)
    assert list((tmp_path / "s").iterdir()) == [segment.path]


def test_a_list_long_enough_to_be_judged_in_bulk_gives_what_a_short_one_does(
    context, stored, tmp_path, caplog
):
    lines = [f"{A}\tnutch.score=3", A, f"{A}.png", f"{B}#top", B, "no url", f"{A}/ü", f"{A}?b", ""]
    results = []
    for name, padding in {"short": "", "long": "#" * 70_000}.items():
        caplog.clear()
        (tmp_path / "seed.txt").write_text("\n".join([*lines, padding]), "utf-8")
        counts = inject(context(), tmp_path / name, [str(tmp_path / "seed.txt")])
        scores = {url: datum.score for url, datum in stored(tmp_path / name).items()}
        results.append((counts, scores, caplog.messages))
    assert results[0] == results[1]
    assert scores == {A: 3, B: 1, f"{A}/%C3%BC": 1, f"{A}?b": 1}


def test_a_doubtful_line_is_reported_with_what_became_of_it(run, caplog):
    run(f"http:/example.org/a\n{A} {B}")
    first, second = caplog.messages
    assert first.endswith(f"taken as {A}, but this looks mistyped; did you mean {A}?")
    assert f"taken as {A}%20http:/example.org/b, but this looks like two URLs" in second
