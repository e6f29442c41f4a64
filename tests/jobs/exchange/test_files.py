"""dump and commoncrawldump."""

import hashlib
import json
import tarfile
from pathlib import Path

import cbor2
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from warcio.archiveiterator import ArchiveIterator

from nutchpy.jobs.exchange.archives import names
from nutchpy.jobs.invertlinks import invertlinks


def written(crawled, command, out, *flags):
    """The output, and the files that were made."""
    said = crawled.shell(command, "-segment", "crawl/segments", "-outputDir", out, *flags).stdout
    return said, sorted(path for path in out.rglob("*") if path.is_file())


def document(packed):
    return json.loads(cbor2.loads(packed))


def test_dump_writes_each_body_under_nutch_s_name(crawled, tmp_path):
    _, files = written(crawled, "dump", tmp_path)
    lists = [tmp_path / f"{segment.name}_filenameToUrl.json" for segment in crawled.segments]
    paths = {
        url: Path(name) for path in lists for name, url in json.loads(path.read_text()).items()
    }
    assert {url: path.read_bytes() for url, path in paths.items()} == crawled.bodies
    assert sorted([*lists, *paths.values()]) == files
    url = crawled.site.url("/logo.png")
    md5 = hashlib.md5(url.encode()).hexdigest()
    assert paths[url] == tmp_path / f"{md5[0]}{md5[8]}/{md5[16]}{md5[24]}/{md5}_logo.png"


@pytest.mark.parametrize(
    ("flag", "name"),
    [("-flatdir", "{md5}_logo.png"), ("-reverseUrlDirs", "1/3/0/127/{sha256}")],
)
def test_dump_s_other_layouts_and_choice_of_types(crawled, tmp_path, flag, name):
    said, files = written(crawled, "dump", tmp_path, flag, "-mimetype", "text/csv", "IMAGE/PNG")
    url = crawled.site.url("/logo.png").encode()
    name = name.format(md5=hashlib.md5(url).hexdigest(), sha256=hashlib.sha256(url).hexdigest())
    assert [path for path in files if path.suffix != ".json"] == [tmp_path / name]
    assert '{"mimeType":"text/html","count":"7"}' in said


def test_mime_stats_only_counts(crawled, tmp_path):
    said, files = written(crawled, "dump", tmp_path, "-mimeStats")
    assert "Total count: 8" in said and not files


PIECES = st.lists(st.sampled_from(["/", "..", ".", "\\", "%2F", "?", "\0", ":", "é", "x" * 200]))


@given(st.sampled_from(["http://", "file:", "file://"]), PIECES, PIECES)
@example("http://", [".."], ["..", "/", ".."])
def test_no_url_names_a_file_outside_the_folder(scheme, host, path):
    url = f"{scheme}{''.join(host)}/{''.join(path)}"
    for name in (names.hashed_name(url), names.flat_name(url), names.reversed_name(url)):
        assert not name.is_absolute()
        for part in name.parts:
            assert part.strip(".") and len(part.encode()) < 100 and not set(part) & set("\\:\0")


def test_common_crawl_records(crawled, tmp_path):
    cycle, url = crawled.cycle, crawled.site.url
    invertlinks(cycle.ctx, tmp_path / "linkdb", crawled.segments)
    _, files = written(crawled, "commoncrawldump", tmp_path / "out", "-linkdb", tmp_path / "linkdb")
    records = {found["url"]: found for found in (document(path.read_bytes()) for path in files)}
    assert records.keys() == crawled.bodies.keys()
    record = records[url("/a.html")]
    assert record["response"]["body"].encode() == crawled.bodies[url("/a.html")]
    assert record["response"]["status"] == "200"
    assert record["response"]["headers"]["X-Name"] == "café"
    assert (record["key"], record["inlinks"]) == (url("/a.html"), [url()])


def test_common_crawl_archive_with_every_naming_option(crawled, tmp_path):
    flags = "-gzip -epochFilename -reverseKey -jsonArray -SimpleDateFormat -keyPrefix k -extension"
    _, (path,) = written(crawled, "commoncrawldump", tmp_path, *flags.split(), "../cbor")
    with tarfile.open(path) as archive:
        records = {item.name: document(archive.extractfile(item).read()) for item in archive}
    assert len(records) == len(crawled.bodies)
    for name, record in records.items():
        sha1 = hashlib.sha1(record["url"].encode()).hexdigest()
        time = crawled.cycle[record["url"]].copy_time
        assert name == f"1/3/0/127/{sha1}/{time}..._cbor"
        assert record["key"] == f"k-1_3_0_127_{sha1}_{time}"
        assert record["response"]["headers"][0][0] == "Content-Type"


def test_common_crawl_warcs_are_split_by_size(crawled, tmp_path):
    _, files = written(crawled, "commoncrawldump", tmp_path, "-warc", "-gzip", "-warcSize", 1500)
    bodies = {}
    for path in files:
        with path.open("rb") as file:
            for record in ArchiveIterator(file, check_digests="raise"):
                bodies[record.rec_headers["WARC-Target-URI"]] = record.content_stream().read()
    del bodies[None]
    assert bodies == crawled.bodies and len(files) > 1


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("dump -segment crawl/segments", "expected -outputDir or -mimeStats"),
        ("dump -segment nowhere -mimeStats", "nowhere: no such folder"),
        ("dump -segment crawl/segments -outputDir seeds.txt", "seeds.txt: not a folder"),
        ("dump -segment crawl/segments -mimeStats -mimetype pdf", "such as text/html"),
        ("warc crawl -dir crawl/segments", "crawl: already exists"),
    ],
)
def test_refusals(crawled, line, message):
    assert message in crawled.shell(*line.split(), status=255).stderr


def test_a_finished_run_s_archive_is_kept(crawled, tmp_path):
    _, first = written(crawled, "commoncrawldump", tmp_path, "-gzip")
    _, both = written(crawled, "commoncrawldump", tmp_path, "-gzip", "-mimetype", "image/png")
    assert len(both) == 2 and set(first) < set(both)
