"""Applying the rows of `export -since` to the last export gives a full export."""

import csv
import json
import os
import random
import shutil
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

import pyarrow.parquet as pq
import pytest

from nutchpy.errors import StorageError
from nutchpy.jobs.dedup import dedup
from nutchpy.jobs.exchange.export.run import export
from nutchpy.jobs.maintenance.prune import prune
from nutchpy.storage.run import crawl_lock
from tests.jobs.exchange.test_killed import was_killed
from tests.support.web import Reply, links, page

PATHS = [f"/p{number}" for number in range(10)]
NOINDEX = "<meta name=robots content=noindex>"
BANNER = "<p>Our shop is open on every day of the week, and on most holidays too.</p>"


def exported(cycle, chunk_size=None, since=None, crawl=None):
    out = cycle.folder.path.with_name("out.jsonl")
    export(cycle.ctx, crawl or cycle.folder.path, out, chunk_size=chunk_size, since=since)
    return [json.loads(line) for line in out.read_text().splitlines()]


def by_key(rows):
    found = {row.get("id", row.get("url")): row for row in rows}
    assert len(found) == len(rows)
    return found


@dataclass
class Reader:
    """Someone who keeps a copy up to date."""

    chunk_size: int | None
    since: int | None = None
    rows: dict = field(default_factory=dict)

    def update(self, cycle, rng):
        began = cycle.now()
        merged = self.rows | by_key(exported(cycle, self.chunk_size, self.since))
        self.rows = {key: row for key, row in merged.items() if not row.get("deleted")}
        self.since = rng.choice([began, cycle.now()])


class Shop:
    """A site, and settings, that change at random."""

    def __init__(self, cycle, site, rng):
        self.cycle, self.site, self.rng = cycle, site, rng
        self.banner, self.paths = BANNER, list(PATHS)
        self.texts = {path: [self.prose() for _ in range(3)] for path in PATHS}
        self.states = dict.fromkeys(PATHS, "live")
        self.events = [self.edit, self.hide, self.copy, self.remove, self.revive]
        self.events += [self.select, self.restyle, self.purge, self.prune]

    def prose(self):
        count = self.rng.randint(1, 6)
        return " ".join(f"Tea number {self.rng.randrange(999)} is green." for _ in range(count))

    def publish(self):
        for path, state in self.states.items():
            source = state if state in PATHS else path
            parts = (
                f"<h2>Part {n}</h2><p class=p{n}>{t}" for n, t in enumerate(self.texts[source])
            )
            head = NOINDEX if state == "hidden" else ""
            reply = page(source, self.banner + "".join(parts), head)
            self.site.routes[path] = Reply(404) if state == "gone" else reply
        self.site.routes["/"] = page("Home", links(*self.rng.sample(PATHS, len(PATHS))))

    def edit(self):
        texts = self.texts[self.rng.choice(PATHS)]
        start = self.rng.randrange(3)
        texts[start : start + self.rng.randrange(3)] = [self.prose()]

    def hide(self):
        self.states[self.rng.choice(PATHS)] = "hidden"

    def copy(self):
        self.states[self.rng.choice(PATHS)] = self.rng.choice(PATHS)

    def remove(self):
        self.states[self.rng.choice(PATHS)] = "gone"

    def revive(self):
        self.states |= dict.fromkeys(self.rng.sample(PATHS, 6), "live")

    def select(self):
        self.cycle.configure({"parser.content.exclude": self.rng.choice(["", ".p0", ".p1"])})

    def restyle(self):
        self.banner = self.rng.choice(["", BANNER, BANNER.replace("most", "all")])
        self.cycle.configure({"parser.content.template": self.rng.random() < 0.5})

    def purge(self):
        self.cycle.configure({"db.update.purge.404": self.rng.random() < 0.7})

    def prune(self):
        prune(self.cycle.ctx, self.cycle.folder.path)

    def crawl(self):
        self.publish()
        self.cycle.inject(*map(self.site.url, ["/", *PATHS]))
        self.cycle.round(after_days=100)
        dedup(self.cycle.ctx, self.cycle.folder.crawldb)


@pytest.mark.slow
@pytest.mark.parametrize(("seed", "nights"), [(0, 3), (1, 30), (2, 30)])
def test_many_nights(cycle, serve, tmp_path, seed, nights):
    rng = random.Random(seed)
    shop = Shop(cycle, serve(), rng)
    nightly = [Reader(None), Reader(80)]
    rare = [Reader(None, since=0), Reader(80), Reader(120)] if nights > 3 else []
    for night in range(nights):
        for event in rng.sample(shop.events, 4 if night else 0):
            event()
        if night < 3 or rng.random() < 0.7:
            shop.crawl()
        # The full exports are made from a copy, so that they leave no trace in the ledger.
        copy = shutil.copytree(cycle.folder.path, tmp_path / "copy", symlinks=True)
        for reader in nightly + [reader for reader in rare if rng.random() < 0.25]:
            reader.update(cycle, rng)
            assert reader.rows == by_key(exported(cycle, reader.chunk_size, crawl=copy))
        shutil.rmtree(copy)


@pytest.fixture
def changed(cycle, serve):
    """Since the time returned, one section has been edited and one page has gone."""

    def guide(first):
        return page("Guide", f"<h2 id=a>A</h2><p>{first}<h2 id=b>B</h2><p>Steep it.")

    site = serve(
        {"/guide": guide("Boil."), "/gone": page("Gone", "Bye"), "/same": page("Same", "Hi")}
    )
    cycle.days_ahead = -40
    cycle.inject(*map(site.url, site.routes))
    cycle.round()
    began = cycle.now()
    before = exported(cycle), exported(cycle, 60)
    site.routes |= {"/guide": guide("Boil the water first. " * 3), "/gone": Reply(404)}
    cycle.round(after_days=40)
    return site, began, before


def test_only_changes_are_written(nutchpy, cycle, changed):
    site, began, (_, chunks) = changed
    said = nutchpy("export", "-since", began / 1000, "new.parquet")
    pages = pq.read_table(nutchpy.folder / "new.parquet", columns=["url", "deleted"]).to_pylist()
    assert pages == [
        {"url": site.url("/guide"), "deleted": False},
        {"url": site.url("/gone"), "deleted": True},
    ]
    assert "1  deleted" in said.stdout and "1  unchanged" in said.stdout and not said.stderr

    nutchpy("export", "-chunkSize", 60, "-since", began / 1000, "new.csv")
    rows = list(csv.DictReader(nutchpy.read("new.csv").splitlines()))
    assert [(row["url"], row["deleted"]) for row in rows] == [
        (site.url("/guide#a"), "false"),
        (site.url("/guide#a"), "false"),
        ("", "true"),
    ]
    ids = {row["url"]: row["id"] for row in chunks}
    assert [rows[0]["id"], rows[2]["id"]] == [ids[site.url("/guide#a")], ids[site.url("/gone")]]
    assert exported(cycle, since=cycle.now()) == []


def test_a_failed_export_loses_no_change(cycle, changed, tmp_path, caplog):
    _, began, _ = changed
    (tmp_path / "file").touch()
    with pytest.raises(OSError):
        export(cycle.ctx, cycle.folder.path, tmp_path / "file" / "out", since=began)
    assert len(exported(cycle, since=began)) == 2 and not caplog.text

    assert len(exported(cycle, since=0)) == 3
    assert "no export of this kind is recorded" in caplog.text


def test_with_no_earlier_export_the_fetches_say_what_changed(cycle, changed, caplog):
    site, began, _ = changed
    shutil.rmtree(cycle.folder.path / "exported")
    for _ in range(2):
        rows = [(row["url"], "deleted" in row) for row in exported(cycle, since=began)]
        assert rows == [(site.url("/guide"), False), (site.url("/gone"), True)]
    assert {row["page_url"] for row in exported(cycle, 60, began)} == {site.url("/guide")}
    assert caplog.text.count("no export of this kind is recorded") == 3


@pytest.mark.slow
@pytest.mark.parametrize("moment", [1, 2, 3, 4])
def test_a_killed_export_loses_no_change(nutchpy, cycle, changed, moment):
    _, began, _ = changed
    assert was_killed(nutchpy, moment, ["export", "-since", str(began / 1000), "new.jsonl"])
    assert len(exported(cycle, since=began)) == 2


def test_exports_take_turns_and_do_not_wait_for_a_crawl(cycle, changed, tmp_path):
    def run(name):
        return export(cycle.ctx, cycle.folder.path, tmp_path / name, since=changed[1])

    with crawl_lock(cycle.folder.path), ThreadPoolExecutor() as pool:
        assert list(pool.map(run, "ab")) == [{"exported": 1, "deleted": 1, "unchanged": 1}] * 2


@pytest.mark.slow
def test_a_full_export_needs_no_ledger(cycle, changed, caplog):
    ledgers = cycle.folder.path / "exported"
    (ledgers / "pages.parquet").write_text("damaged")
    with pytest.raises(StorageError, match="remove it"):
        exported(cycle, since=0)
    assert len(exported(cycle)) == 2

    shutil.rmtree(ledgers)
    # Permissions do not stop root.
    ledgers.touch() if os.geteuid() == 0 else ledgers.mkdir(0o555)
    assert len(exported(cycle)) == 2
    assert caplog.text.count("this export is not recorded") == 2
