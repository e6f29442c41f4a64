import pytest

from nutchpy.config.settings import Settings
from nutchpy.errors import ConfigError
from nutchpy.model.datum import DAY, CrawlDatum
from nutchpy.model.plugins import Change
from nutchpy.plugins.schedules.adaptive import MimeAdaptiveSchedule
from tests.support.web import page, text

HOSTS, TYPES = "adaptive-host-specific-intervals.txt", "adaptive-mimetypes.txt"
NO_SYNC = {"db.fetch.schedule.adaptive.sync_delta": False}


def next_interval(folder, change, url="http://example.org/"):
    datum = CrawlDatum(url, interval=10_000, content_type="text/html")
    MimeAdaptiveSchedule(Settings.of(NO_SYNC, [folder])).reschedule(datum, DAY, change)
    return datum.interval


@pytest.mark.slow
def test_a_recrawl_follows_the_host_s_limits_and_the_type_s_rates(cycle, serve, tmp_path):
    free, bounded = (serve({"/": page("Home"), "/notes": text("notes")}) for _ in range(2))
    (tmp_path / HOSTS).write_text(f"{bounded.host} default 110000\n")
    (tmp_path / TYPES).write_text("text/plain\t0.05\t0.5\n")
    cycle.configure(
        NO_SYNC
        | {
            "db.fetch.schedule.class": "org.apache.nutch.crawl.MimeAdaptiveFetchSchedule",
            "db.fetch.interval.default": 100_000,
        }
    )
    urls = [site.url(path) for site in (free, bounded) for path in ("/", "/notes")]
    cycle.inject(*urls)
    cycle.round()
    free.routes["/notes"] = text("changed")
    cycle.round(after_days=2)
    assert [cycle[url].interval for url in urls] == [140_000, 50_000, 110_000, 105_000]


@pytest.mark.parametrize(
    "content",
    [
        b"example.org 9000 12000",
        "\r\n# limits\r\nEXAMPLE.org\t9000.0\t12000\r\n".encode("utf-16"),
        b'Fetch limits, 2026\nhost;min;max\n;;\n"example.org";"9000";"12000,0"\n',
        b"host,min,max\nexample.org,9000,12000,\n",
        b"example.org, 9000, 12000",
        b"https://example.org/ | 9000 | 12000",
        "bücher.example 1 2\nexample.org 9000 12000".encode(),
    ],
)
def test_host_limits_as_people_save_them(tmp_path, content):
    (tmp_path / HOSTS).write_bytes(content)
    assert next_interval(tmp_path, Change.MODIFIED) == 9000
    assert next_interval(tmp_path, Change.UNMODIFIED) == 12_000
    assert next_interval(tmp_path, Change.UNMODIFIED, "http://www.example.org/") == 14_000


def test_a_host_may_be_written_in_unicode(tmp_path):
    (tmp_path / HOSTS).write_text("Bücher.example 0 500", "utf-8")
    assert next_interval(tmp_path, Change.MODIFIED, "http://xn--bcher-kva.example/") == 500


@pytest.mark.parametrize(
    ("name", "line", "cause"),
    [
        (HOSTS, "example.org 60", "expected `host min max`"),
        (HOSTS, "example.org soon late", "expected `host min max`"),
        (HOSTS, "example.org 1,000 2,000", "thousands separator"),
        (HOSTS, "example.org 90 80", "min <= max"),
        (HOSTS, "example.org -1 80", "negative"),
        (TYPES, "text/html 0.2 1.5", "dec_rate must not pass 1"),
    ],
)
def test_a_bad_line_is_named(tmp_path, name, line, cause):
    (tmp_path / name).write_text(f"# comment\n{line}\n")
    with pytest.raises(ConfigError, match=f"{name}:2: .*{cause}"):
        next_interval(tmp_path, Change.MODIFIED)
