from itertools import pairwise

import pytest

from nutchpy.errors import ConfigError
from nutchpy.jobs.fetch import fetch
from nutchpy.jobs.generate import Selection, generate
from nutchpy.jobs.generate.hostlimits import with_host_limits
from nutchpy.jobs.hosts import readhostdb, tallies
from nutchpy.jobs.hosts.updatehostdb import DnsChecks, updatehostdb
from nutchpy.model.datum import CrawlDatum
from nutchpy.model.status import Status
from tests.support.killing import assert_reruns_agree
from tests.support.web import page, text

# A label of over 63 letters fails before any query is sent.
NO_SUCH_HOST = "x" * 64 + ".invalid"


def lines(path):
    (part,) = path.iterdir()
    return part.read_text().splitlines()


@pytest.fixture
def hostdb(tmp_path):
    return tmp_path / "hostdb"


def row(cycle, hostdb, host):
    found = readhostdb.lookup(cycle.ctx, hostdb, host)
    return found and found.split("\t")


def test_statistics_of_a_crawl(nutchpy, two_sites, tmp_path):
    nutchpy("domainstats", "crawl/crawldb", "domains", "host", 2)
    assert lines(tmp_path / "domains") == [
        "2\t127.0.3.1",
        "1\t127.0.3.2",
        "3\tFETCHED",
        "5\tNOT_FETCHED",
    ]
    nutchpy("protocolstats", "crawl/crawldb", "codes")
    assert lines(tmp_path / "codes") == [
        "3\t200",
        *(f"1\t{key}" for key in (301, 302, 404, 500, "UNFETCHED")),
    ]
    nutchpy("crawlcomplete", "-inputDirs", "crawl", "-outputDir", "done", "-mode", "domain")
    assert lines(tmp_path / "done") == [
        "2\t127.0.3.1 FETCHED",
        "4\t127.0.3.1 UNFETCHED",
        "1\t127.0.3.2 FETCHED",
        "1\t127.0.3.2 UNFETCHED",
    ]
    assert "already exists" in nutchpy("protocolstats", "crawl/crawldb", "done", status=255).stderr


@pytest.mark.parametrize(
    ("mode", "expected"),
    [
        ("domain", ["2\texample.co.uk", "1\texample.org"]),
        ("suffix", ["2\tco.uk", "1\torg"]),
        ("tld", ["1\torg", "2\tuk"]),
    ],
)
def test_groupings_over_two_crawldbs(cycle, make_crawldb, tmp_path, mode, expected):
    fetched = [CrawlDatum(f"http://{h}.example.co.uk/", Status.DB_FETCHED) for h in "ab"]
    first = make_crawldb("first", *fetched)
    second = make_crawldb("second", CrawlDatum("http://example.org/", Status.DB_NOTMODIFIED))
    tallies.domain_stats(cycle.ctx, [first, second], tmp_path / "out", mode)
    assert lines(tmp_path / "out") == ["3\tFETCHED", *expected]


def test_hostdb_from_the_command_line(nutchpy, two_sites, tmp_path):
    one, two = two_sites
    nutchpy.configure({"hostdb.numeric.fields": ""})
    for _ in range(2):
        nutchpy("updatehostdb", "-hostdb", "hostdb", "-crawldb", "crawl/crawldb")
    nutchpy("readhostdb", "hostdb", "all")
    header, first, second = lines(tmp_path / "all")
    assert header.split("\t")[6:9] == ["notModified", "numRecords", "dnsFail"]
    assert (
        first == f"127.0.3.1\t2\t2\t1\t0\t1\t0\t6\t0\t1\t1\t0.0\t1970-01-01 00:00:00\t{one.url()}\t"
        "Content-Type.text/html:2|||"
    )
    assert second.split("\t")[-2] == two.url("/b")
    assert nutchpy("readhostdb", "hostdb", "-get", one.host).stdout == f"{first[10:]}\n"
    nutchpy("readhostdb", "hostdb", "names", "-dumpHostnames", "-expr", "redirTemp > 0 && ok == 1")
    assert lines(tmp_path / "names") == [two.host]
    nutchpy("readhostdb", "hostdb", "homes", "-dumpHomepages")
    assert lines(tmp_path / "homes") == [one.url(), two.url("/b")]


def test_metadata_is_summarised(cycle, make_crawldb, hostdb):
    pages = [
        CrawlDatum(f"http://a.example/{n}", Status.DB_FETCHED, response_ms=n, content_type=kind)
        for n, kind in ((10, "text/html"), (20, "text/html"), (60, "image/png"))
    ]
    crawldb = make_crawldb("db", *pages, CrawlDatum("http://a.example/x", response_ms=999))
    cycle.configure(
        {
            "hostdb.numeric.fields": "_rs_,absent",
            "hostdb.string.fields": "Content-Type,absent",
            "hostdb.percentiles": "50",
        }
    )
    updatehostdb(cycle.ctx, hostdb, crawldb)
    assert row(cycle, hostdb, "a.example")[-1] == (
        "Content-Type.image/png:1|||Content-Type.text/html:2|||"
        "avg._rs_:30.0|||max._rs_:60.0|||min._rs_:10.0|||pct50._rs_:20.0|||"
    )
    cycle.configure({"generate.max.count.expr": "pct50._rs_ / 3"})
    assert with_host_limits(cycle.ctx, Selection(), hostdb).host_caps == {"a.example": 6}


def test_filters_normalizers_and_the_url_limit(cycle, make_crawldb, hostdb, tmp_path):
    urls = ("https://a.example/docs/1", "http://b.example/", "http://c.example/", "file:/etc/x")
    crawldb = make_crawldb("db", *map(CrawlDatum, urls), CrawlDatum("https://www.a.example/docs/2"))
    assert updatehostdb(cycle.ctx, hostdb, crawldb) == {"total_hosts": 4}
    (tmp_path / "host-urlnormalizer.txt").write_text("www.a.example a.example\n")
    cycle.configure({"plugin.includes": "urlfilter-regex|urlnormalizer-host"})
    updatehostdb(cycle.ctx, hostdb, crawldb, normalize=True)
    assert row(cycle, hostdb, "a.example")[0] == "2"
    assert row(cycle, hostdb, "www.a.example") is None
    cycle.configure({"urlfilter.regex.rules": "+^https://a.example/docs/\n+^http://b\n-."})
    counts = updatehostdb(cycle.ctx, hostdb, crawldb, filter=True)
    assert counts == {"total_hosts": 2, "filtered_hosts": 2}
    counts = updatehostdb(cycle.ctx, hostdb, crawldb, url_limit=2)
    assert counts == {"url_limit_not_reached": 4}


@pytest.mark.parametrize(
    "content",
    [
        b"localhost\t2.5\n",
        "\r\n# best\r\nLocalHost  2,5\r\n".encode("utf-16"),
        b'"localhost";"2.5"\n;\n',
        b"Best hosts\nhost,score\nlocalhost,2.5,",
        b"localhost=2.5",
    ],
)
def test_top_hosts_as_people_save_them(cycle, hostdb, tmp_path, content):
    (tmp_path / "top").write_bytes(content)
    updatehostdb(cycle.ctx, hostdb, top_hosts=tmp_path / "top")
    updatehostdb(cycle.ctx, hostdb)
    assert row(cycle, hostdb, "localhost")[10] == "2.5"


def test_a_bad_score_names_its_line(cycle, hostdb, tmp_path):
    (tmp_path / "top").write_text("localhost 1\nlocalhost high\n")
    with pytest.raises(ConfigError, match="top:2: expected a host and its score"):
        updatehostdb(cycle.ctx, hostdb, top_hosts=tmp_path / "top")
    assert not hostdb.exists()


def test_dns_checks(cycle, make_crawldb, hostdb):
    hosts = ("localhost", "127.0.0.1", NO_SUCH_HOST)
    crawldb = make_crawldb("db", *(CrawlDatum(f"http://{host}/") for host in hosts))

    def check(**checks):
        counts = updatehostdb(cycle.ctx, hostdb, crawldb, checks=DnsChecks(**checks))
        return {name: n for name, n in counts.items() if name.endswith("_host")}

    assert check(known=True, failed=True) == {}
    assert check(new=True) == {"new_known_host": 2, "new_unknown_host": 1}
    assert not row(cycle, hostdb, "localhost")[11].startswith("1970")
    assert check(new=True, known=True, failed=True) == {}
    cycle.days_ahead = 1.5
    assert check(known=True, failed=True) == {"existing_known_host": 2}
    for failures in ("2", "3"):
        assert check(failed=True, force=True) == {"existing_unknown_host": 1}
        assert row(cycle, hostdb, NO_SUCH_HOST)[7] == failures
    assert check(failed=True, force=True)["purged_unknown_host"] == 1
    assert row(cycle, hostdb, NO_SUCH_HOST) is None


def test_generate_gives_hosts_their_own_cap_and_delay(cycle, serve, hostdb):
    big, small = (serve({f"/{n}": page("P") for n in range(5)}) for _ in range(2))
    cycle.inject(*(big.url(f"/{n}") for n in range(5)), *(small.url(f"/{n}") for n in range(2)))
    updatehostdb(cycle.ctx, hostdb, cycle.folder.crawldb)
    cycle.configure(
        {
            "generate.max.count": 1,
            "generate.max.count.expr": "if (unfetched > 2) { return 3 } else { return -1 }",
            "generate.fetch.delay.expr": "unfetched > 2 ? 200 : null",
        }
    )
    selection = with_host_limits(cycle.ctx, Selection(), hostdb)
    (segment,) = generate(
        cycle.ctx, cycle.folder.crawldb, cycle.folder.segments, selection
    ).segments
    fetch(cycle.ctx, segment)
    assert (len(big.requested()), len(small.requested())) == (3, 2)
    times = [hit.time for hit in big.hits if hit.path != "/robots.txt"]
    assert all(later - earlier >= 0.2 for earlier, later in pairwise(times))


def test_generate_does_without_a_hostdb_that_is_not_there_yet(nutchpy, cycle):
    cycle.inject("http://127.0.3.1:1/")
    done = nutchpy("generate", "crawl/crawldb", "crawl/segments", "-hostdb", "crawl/hostdb")
    assert "no such hostdb yet" in done.stderr


def test_sitemap_asks_the_hosts_of_a_hostdb(nutchpy, cycle, two_sites, hostdb):
    one, two = two_sites
    for site in two_sites:
        site.routes["/sitemap.xml"] = text(site.url("/listed"))
    updatehostdb(cycle.ctx, hostdb, cycle.folder.crawldb, url_limit=3)
    nutchpy("sitemap", "crawl/crawldb", "-hostdb", "hostdb")
    assert one.url("/listed") in cycle.records()
    assert two.url("/listed") not in cycle.records()


@pytest.mark.slow
@pytest.mark.parametrize("is_new", [True, False])
def test_updatehostdb_killed_at_every_commit(nutchpy, cycle, two_sites, is_new):
    hostdb = cycle.folder.path / "hostdb"
    if not is_new:
        updatehostdb(cycle.ctx, hostdb, top_hosts=nutchpy.write("top", "127.0.3.1 2.5"))

    def rows():
        return [row(cycle, hostdb, site.host) for site in two_sites]

    command = ("updatehostdb", "-hostdb", hostdb, "-crawldb", "crawl/crawldb")
    assert_reruns_agree(nutchpy, cycle.folder.path, command, rows)
