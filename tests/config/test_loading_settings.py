import codecs

import pytest

from nutchpy.config.loading import find_conf_dirs, load_settings
from nutchpy.config.options import db, fetcher, http, urls
from nutchpy.config.settings import Settings
from nutchpy.errors import ConfigError
from nutchpy.plugins.registry import Plugins


def xml(properties, final=False):
    flag = "<final>true</final>" * final
    rows = (
        f"<property><name>{n}</name><value>{v}</value>{flag}</property>"
        for n, v in properties.items()
    )
    return (
        '<?xml version="1.0" encoding="UTF-8"?>\n<configuration>\n'
        + "\n".join(rows)
        + "\n</configuration>\n"
    )


def test_later_sources_win_unless_an_earlier_one_is_final(tmp_path):
    (tmp_path / "nutch-default.xml").write_text(
        xml({"http.agent.name": "", "db.fetch.retry.max": 5, "fetcher.server.delay": "5.0f"})
    )
    (tmp_path / "nutch-site.xml").write_text(
        xml({"db.fetch.retry.max": "${base}", "base": 6}, final=True)
    )
    (tmp_path / "more.xml").write_text(xml({"db.fetch.retry.max": 7, "db.max.inlinks": 9}))
    settings = load_settings([tmp_path], [tmp_path / "more.xml"], {"http.timeout": "1"})
    assert (settings[db.RETRY_MAX], settings[db.LINKDB_MAX_INLINKS]) == (6, 9)
    assert (settings[http.AGENT_NAME], settings[fetcher.SERVER_DELAY]) == ("nutchpy", 5)
    assert not settings.is_set(fetcher.SERVER_DELAY)


def test_an_old_default_file_does_not_stop_links_within_a_site(tmp_path):
    (tmp_path / "nutch-default.xml").write_text(xml({"db.ignore.internal.links": "true"}))
    assert load_settings([tmp_path])[urls.IGNORE_INTERNAL] is False


@pytest.mark.parametrize(
    "save",
    [
        lambda text: codecs.BOM_UTF8 + text.replace("\n", "\r\n").encode(),
        lambda text: text.encode("utf-16"),
        lambda text: ("\n\n" + text).replace("\n", "\r").encode(),
        lambda text: text.upper().encode(),
        lambda text: text.replace("2.5", "\xa02,5\n ").encode(),
        lambda text: text.replace("<property>", "<property>\xa0").encode(),
    ],
)
def test_a_settings_file_as_people_save_it(tmp_path, save):
    (tmp_path / "nutch-site.xml").write_bytes(save(xml({"fetcher.server.delay": 2.5})))
    assert load_settings([tmp_path])[fetcher.SERVER_DELAY] == 2.5


def test_a_setting_that_refers_to_itself_is_refused():
    with pytest.raises(ConfigError, match="refers to itself"):
        Settings.of({"http.agent.name": "a${http.agent.name}"})[http.AGENT_NAME]


def test_each_file_comes_from_the_first_conf_folder_that_has_it(tmp_path):
    for name in ("a", "b"):
        (tmp_path / name).mkdir()
    (tmp_path / "b/nutch-site.xml").write_text(xml({"db.fetch.retry.max": 8}))
    settings = load_settings(find_conf_dirs({"NUTCH_CONF_DIR": f"{tmp_path}/a:{tmp_path}/b"}))
    assert settings[db.RETRY_MAX] == 8
    assert settings.rule_file(urls.REGEX_FILE).path.parent.name == "defaults"


def test_near_misses_and_missing_plugins_get_one_warning_each(nutchpy):
    nutchpy.seed("http://127.0.0.1:1/")
    nutchpy.configure({"plugin.includes": "urlfilter-regex|parse-(html|swf)|query-(basic|site)"})
    flags = ("-Dfetcher.sever.delay=1", "-Dmapred.map.tasks=2", "-Dour.own.key=1")
    errors = nutchpy(*flags, "inject", "crawldb", "urls").stderr
    first, second = (line for line in errors.splitlines() if line.startswith("warning"))
    assert "did you mean fetcher.server.delay?" in first
    assert "parse-swf" in second


def test_a_plugin_from_an_entry_point_is_switched_on_by_its_id(tmp_path, monkeypatch):
    info = tmp_path / "shy-1.0.dist-info"
    info.mkdir()
    (info / "METADATA").write_text("Name: shy\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text("[nutchpy.plugins]\nurlfilter-shy = shy:Shy\n")
    (tmp_path / "shy.py").write_text("class Shy:\n    def __init__(self, settings): pass\n")
    monkeypatch.syspath_prepend(tmp_path)

    def filters(**values):
        plugins = Plugins(Settings.of({f"plugin.{name}": value for name, value in values.items()}))
        return [type(plugin).__name__ for plugin in plugins.instances("urlfilters")]

    assert filters(includes="urlfilter-sh.") == ["Shy"]
    assert filters(includes="urlfilter-shy", excludes=".*shy") == []
    assert "Shy" not in filters()


def test_crawl_reads_an_old_installation_s_own_filter_file(nutchpy, serve):
    site = serve()
    nutchpy.seed(site.url("/yes"), site.url("/no"))
    nutchpy.write("conf/crawl-urlfilter.txt", f"+^{site.url('/yes')}\n")
    nutchpy.write("conf/crawl-tool.xml", xml({"urlfilter.regex.file": "crawl-urlfilter.txt"}))
    nutchpy.crawl("-depth", 0, "-noIndex")
    assert list(nutchpy.crawldb()) == [site.url("/yes")]
