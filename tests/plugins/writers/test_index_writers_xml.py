"""index-writers.xml as people write it."""

import pytest

from nutchpy.errors import ConfigError
from nutchpy.jobs.index.remote import destinations
from tests.plugins.writers.support import (
    CSV,
    ELASTIC,
    OPENSEARCH,
    SOLR,
    configure,
    entry,
    switched_on,
    writers_file,
)

ALL = "indexer-(solr|elastic|csv)"


def addresses(cycle):
    return [other.writer.open({}) for other in destinations(cycle.ctx, {})]


@pytest.mark.parametrize(
    ("written", "said"),
    [
        (entry(SOLR, {"url": "localhost:8983"}), "2: url: expected one like"),
        (entry(SOLR, {"url": "http://ann:hunter/2@host/solr"}), "2: url: expected one like"),
        (entry(SOLR, {"url": "http://a..b/solr"}), "2: url: expected one like"),
        (entry(SOLR, {"commitSize": "1,000"}), "2: commitSize is '1,000'"),
        (entry(ELASTIC, {"host": "ftp://ann:hunter2@host"}), "2: host: expected a name"),
        (
            entry(
                ELASTIC, {"auth.header.value": "hunter\n2", "auth.header.name": "X", "host": "h"}
            ),
            "2: auth.header.value: expected one line",
        ),
        (entry(CSV, {"separator": "::"}), "2: separator: expected one character"),
        (entry(CSV, {"charset": "klingon"}), "2: charset: expected an encoding"),
        (entry(CSV, {"charset": "hex"}), "2: charset: expected an encoding"),
        (entry(CSV, {}, "<copy><field source='a'/></copy>"), "2: this <field> has no dest"),
        ("\n<writer>", "2: broken XML"),
    ],
)
def test_a_mistake_is_named_by_its_line_and_no_password_is(cycle, written, said):
    configure(cycle, ALL, written)
    with pytest.raises(ConfigError, match=f"index-writers.xml:{said}") as caught:
        destinations(cycle.ctx, {})
    assert "hunter" not in str(caught.value)


def test_a_mistake_stops_a_crawl_before_it_starts(nutchpy, site):
    nutchpy.configure(switched_on("indexer-solr"))
    nutchpy.write("conf/index-writers.xml", writers_file(entry(SOLR, {"type": "fast"})))
    refusal = nutchpy("crawl", site.url("/a"), "-dir", "new", status=255)
    assert "index-writers.xml:2: type is 'fast'" in refusal.stderr
    assert not (nutchpy.folder / "new").exists()


def test_a_misspelt_parameter_gets_a_warning(cycle, caplog):
    configure(cycle, "indexer-csv", entry(CSV, {"seperator": ";"}))
    destinations(cycle.ctx, {})
    assert "seperator has no effect; did you mean separator?" in caplog.text


@pytest.mark.parametrize(
    ("plugin", "settings", "expected"),
    [
        ("indexer-elastic", {}, "http://one:9201/pages"),
        ("indexer-opensearch-1x", {}, "https://two:9200/nutch"),
        ("indexer-elastic", {"elastic.host": "https://u:a,b@three/"}, "https://three/pages"),
        ("indexer-elastic", {"elastic.port": 1, "elastic.index": "shop"}, "http://one:1/shop"),
    ],
)
def test_a_plugin_takes_its_own_entries_and_settings_come_first(cycle, plugin, settings, expected):
    entries = (
        entry("org.apache.nutch.indexwriter.kafka.KafkaIndexWriter", {"port": "none"}),
        entry(ELASTIC, {"HOST": " one ", "port": 9201, "index": "pages"}),
        entry(OPENSEARCH, {"host": "two", "scheme": "https", "port": ""}),
    )
    configure(cycle, plugin, *entries, **settings)
    assert addresses(cycle) == [expected]


def test_a_server_s_plugin_without_an_address_is_left_out(cycle, caplog):
    configure(cycle, "indexer-(solr|elastic)")
    assert addresses(cycle) == []
    assert "solr.server.url" in caplog.text and "elastic.host" in caplog.text
