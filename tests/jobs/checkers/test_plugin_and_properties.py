"""`plugin` and `showproperties`."""

import hashlib

import pytest

from nutchpy.config.settings import Settings
from nutchpy.errors import InputError
from nutchpy.jobs.checkers.plugincheck import list_plugins, trial_of
from nutchpy.jobs.reports.properties import MASK, properties
from tests.support.web import links, page

HOME = page("Harbour", "<p>Ferry times</p>" + links("http://127.0.0.1/a", "http://127.0.0.1/b"))


@pytest.mark.parametrize(
    ("name", "given", "shown"),
    [
        ("urlfilter-regex", "http://example.org/", "-http://example.org/"),
        ("urlfilter-validator", "http://example.org/", "+http://example.org/"),
        ("urlnormalizer-basic", "HTTP://Example.org:80/a/../b", "http://example.org/b"),
        ("protocol-http", "{url}", "Content-Type: text/html"),
        ("parse-html", "{url}", "Ferry times"),
        ("parse-html", "{file}", "Title: Harbour"),
        ("index-basic", "{url}", "title :\tHarbour"),
        ("scoring-opic", "{file}", "0.5\thttp://127.0.0.1/b"),
        ("MD5Signature", "{file}", hashlib.md5(HOME.body.encode()).hexdigest()),
        ("AdaptiveFetchSchedule", "{url} unmodified", "unmodified\t3628800 s"),
    ],
)
def test_a_plugin_of_each_kind_runs_alone(cycle, serve, tmp_path, name, given, shown):
    (tmp_path / "home.html").write_text(HOME.body)
    with trial_of(cycle.ctx, name) as trial:
        assert shown in trial(
            given.format(url=serve({"/": HOME}).url(), file=tmp_path / "home.html")
        )


def test_what_cannot_be_run_says_so(cycle):
    with (
        pytest.raises(InputError, match="did you mean parse-html"),
        trial_of(cycle.ctx, "parse-htm"),
    ):
        pass
    with trial_of(cycle.ctx, "parse-html") as trial, pytest.raises(InputError, match="a file or"):
        trial("nothing.html")


def test_one_schedule_and_one_signature_are_enabled(cycle):
    cycle.configure({"db.fetch.schedule.class": "org.apache.nutch.crawl.AdaptiveFetchSchedule"})
    chosen = [p.id for p in list_plugins(cycle.ctx) if p.enabled and p.kind.endswith("ules")]
    assert chosen == ["schedule-adaptive"]


def test_the_plugin_command(nutchpy):
    rows = {row[0]: row[1:3] for row in map(str.split, nutchpy("plugin").stdout.splitlines())}
    assert rows["parse-html"] == ["parsers", "enabled"]
    assert rows["urlfilter-suffix"] == ["urlfilters", "off"]
    java = "org.apache.nutch.urlfilter.regex.RegexURLFilter"
    answers = nutchpy("plugin", "urlfilter-regex", java, stdin="http://127.0.0.1/\nftp://a/\n")
    assert answers.stdout == "+http://127.0.0.1/\n-ftp://a/\n"


def test_showproperties_says_where_each_value_came_from(nutchpy):
    nutchpy.configure({"http.agent.description": "no-break\xa0space"})
    lines = nutchpy("showproperties", "-D", "http.timeout=5").stdout.splitlines()[2:]
    assert any("no-break space" in line for line in lines)
    rows = {row[0]: row[1:] for row in map(str.split, lines)}
    assert list(rows) == sorted(rows)
    assert rows["http.timeout"] == ["5", "-D"]
    assert rows["http.agent.name"] == ["testbot", f"{nutchpy.folder}/conf/nutch-site.xml:2"]
    assert rows["db.fetch.retry.max"] == ["3", "default"]


def test_no_secret_is_shown():
    given = {
        "http.auth.bearer": "example.org hunter2",
        "http.proxy.password": "hunter2",
        "my.plugin.api.key": "hunter2",
        "copy": "x${http.proxy.password}",
        "solr.server.url": "http://me:hunter2@example.org/solr",
    }
    shown = {item.name: item.value for item in properties(Settings.of(given))}
    assert all(MASK in shown[name] for name in given)
    assert "hunter2" not in str(shown)
