import gzip

import pytest

from nutchpy.errors import InputError
from nutchpy.jobs.inject import inject
from nutchpy.jobs.inject.sitemap import sitemap
from nutchpy.storage.crawldb import CrawlDb
from tests.support.shell import LOOPBACK_ONLY
from tests.support.web import Reply, redirect, text

NAMESPACE = 'xmlns="http://www.sitemaps.org/schemas/sitemap/0.9"'


def xml(body):
    return Reply(200, body, {"Content-Type": "application/xml"})


def raw_urlset(entries):
    return f'<?xml version="1.0" encoding="UTF-8"?>\n<urlset {NAMESPACE}>{entries}</urlset>'


def urlset(*urls):
    return xml(raw_urlset("".join(f"<url><loc>{url}</loc></url>" for url in urls)))


def index(*urls):
    entries = "".join(f"<sitemap><loc>{url}</loc></sitemap>" for url in urls)
    return xml(f"<sitemapindex {NAMESPACE}>{entries}</sitemapindex>")


@pytest.fixture
def site(serve):
    return serve()


@pytest.fixture
def run(context, crawldb):
    def run(*sources, settings=None, **options):
        ctx = context({"urlfilter.regex.rules": LOOPBACK_ONLY, **(settings or {})})
        return sitemap(ctx, crawldb, sources, **options)

    return run


@pytest.fixture
def paths(site, stored):
    return lambda: {url.removeprefix(site.url("")) for url in stored()}


def test_robots_redirect_index_gzip_and_text_beyond_the_page_size_limit(site, run, paths):
    site.routes |= {
        "/robots.txt": text(f"Sitemap: {site.url('/Map.xml')}\n"),
        "/Map.xml": redirect(301, "/index.xml"),
        "/index.xml": index(site.url("/one.xml.gz"), site.url("/two.txt")),
        "/one.xml.gz": Reply(200, gzip.compress(urlset(site.url("/a")).body.encode())),
        "/two.txt": text("".join(f"{site.url(f'/p{n}')}\n" for n in range(200))),
    }
    rules = f"-\\.gz$\n{LOOPBACK_ONLY}"
    counts = run(site.url(), settings={"http.content.limit": 1000, "urlfilter.regex.rules": rules})
    assert paths() == {"/a", *(f"/p{n}" for n in range(200))}
    assert (counts["sitemaps"], counts["new"]) == (3, 201)


def test_locations_are_read_whole(site, run, paths):
    site.routes["/sitemap.xml"] = urlset(
        f"\n  {site.url('/s?a=1&amp;b=2')}\n",
        f"<![CDATA[{site.url('/t?c=3&d=4')}]]>",
        site.url("/bare?e=5&f=6&#38;g=7"),
        "/relative",
        site.url("/über"),
    )
    run(f"{site.host}:{site.port}")
    assert paths() == {"/s?a=1&b=2", "/t?c=3&d=4", "/bare?e=5&f=6&g=7", "/relative", "/%C3%BCber"}


def test_optional_values_stay_with_their_entry(site, run, stored):
    entries = f"""
        <url><loc></loc><changefreq>hourly</changefreq></url>
        <url><loc>{site.url("/a")}</loc></url>
        <url><loc>{site.url("/b")}</loc><priority>NaN</priority><lastmod>soon</lastmod>
            <changefreq>sometimes</changefreq></url>
        <url><image:image><image:loc>{site.url("/picture")}</image:loc></image:image>
            <loc>{site.url("/c")}</loc><changefreq>Daily</changefreq><priority>0.75</priority>
            <lastmod>2024-03-05T11:00:00+01:00</lastmod></url>
        <url><loc>{site.url("/d")}</loc><changefreq>always</changefreq><priority>0</priority>
            <lastmod>2024</lastmod></url>
        <url><loc>{site.url("/e")}</loc><changefreq>never</changefreq></url>"""
    site.routes["/sitemap.xml"] = xml(raw_urlset(entries))
    run(site.url("/sitemap.xml"))
    assert {url[-1]: (d.score, d.interval, d.modified_time) for url, d in stored().items()} == {
        "a": (0.5, 2_592_000, 0),
        "b": (0.5, 2_592_000, 0),
        "c": (0.75, 86_400, 1_709_632_800_000),
        "d": (0.5, 60, 1_704_067_200_000),
        "e": (0.5, 31_536_000, 0),
    }


@pytest.mark.parametrize(
    "body",
    [
        ("\ufeff\n\n" + raw_urlset("<url><loc>/a</loc></url>")).encode(),
        raw_urlset("<url><loc>/a</loc></url>").encode("utf-16"),
        '<s:urlset xmlns:s="urn:x"><s:url><s:loc>/a</s:loc></s:url></s:urlset>',
        "<URLSET><URL><LOC>/a</LOC></URL></URLSET>",
        "<rss><channel><image><url>/logo</url></image><item><link>/a</link></item></channel></rss>",
        '<feed><entry><link rel="edit" href="/edit"/><link href="/a"/></entry></feed>',
        raw_urlset("<url><loc>/a</loc></url><url><loc>/cut-sho")[:-9],
    ],
    ids=["bom", "utf-16", "prefix", "capitals", "rss", "atom", "cut"],
)
def test_other_forms(site, run, paths, body):
    site.routes["/sitemap.xml"] = xml(body)
    run(site.url())
    assert paths() == {"/a"}


def test_large_sitemap_loses_nothing_between_blocks(site, run, paths):
    wanted = [f"/p?n={n}&é={n}" for n in range(6000)]
    written = (f"<![CDATA[{p}]]>" if len(p) % 2 else p.replace("&", "&amp;") for p in wanted)
    site.routes["/sitemap.xml"] = urlset(*written)
    run(site.url())
    assert paths() == {path.replace("é", "%C3%A9") for path in wanted}


def test_strict_mode_keeps_to_the_folder_unless_robots_names_the_sitemap(site, run, paths):
    site.routes["/maps/s.xml"] = urlset("/maps/in", "/out", "http://127.0.3.99/elsewhere")
    counts = run(site.url("/maps/s.xml"))
    assert (paths(), counts["rejected.outside-sitemap-location"]) == ({"/maps/in"}, 2)
    site.routes["/robots.txt"] = text("Sitemap: /maps/s.xml")
    run(site.url())
    assert paths() == {"/maps/in", "/out"}
    run(site.url("/maps/s.xml"), strict=False)
    assert "http://127.0.3.99/elsewhere" in paths()


def test_seed_hosts_scope_filters_and_known_urls(site, serve, run, context, crawldb, stored):
    other = serve({"/s.xml": urlset(site.url("/docs/unseen"))})
    inject(context(), crawldb, [f"{site.url('/docs/')}\tnutch.score=7"])
    site.routes["/robots.txt"] = text(f"Sitemap: /s.xml\nSitemap: {other.url('/s.xml')}")
    site.routes["/s.xml"] = urlset("/docs/", "/docs/a", "/docs/a#b", "/docs/no", "/shop", "file:/x")
    ctx = context()
    with CrawlDb(crawldb).writing(ctx.settings, ctx.engine) as db:
        db.meta.scope = "prefix"
    run(settings={"urlfilter.regex.rules": f"-/no$\n{LOOPBACK_ONLY}"})
    scores = {url: datum.score for url, datum in stored().items()}
    assert scores == {site.url("/docs/"): 7, site.url("/docs/a"): 0.5}
    assert other.hits == []


def test_robots_rules_apply_to_sitemaps(site, run):
    site.routes |= {"/robots.txt": text("User-agent: *\nDisallow: /"), "/sitemap.xml": urlset("/a")}
    assert run(site.url())["failed"] == 1
    assert site.requested() == []


def test_a_public_site_cannot_lead_to_a_private_one(site, serve, run, stored):
    private = serve({"/s.xml": urlset("/secret")})
    site.routes |= {
        "/robots.txt": text(f"Sitemap: {private.url('/s.xml')}\nSitemap: /i.xml\nSitemap: /r"),
        "/i.xml": index(private.url("/s.xml?2"), "/s.xml"),
        "/r": redirect(302, private.url("/s.xml")),
        "/s.xml": urlset(private.url("/page")),
    }
    run(site.url(), strict=False, settings={"http.private.networks": f"{private.host}/32"})
    assert private.hits == []
    assert {url: d.trusted for url, d in stored().items()} == {private.url("/page"): False}


def test_robots_may_name_a_sitemap_on_another_host(site, serve, run, stored):
    other = serve({"/s.xml": urlset(site.url("/a"))})
    site.routes["/robots.txt"] = text(f"Sitemap: {other.url('/s.xml')}")
    run(site.url())
    assert {url: d.trusted for url, d in stored().items()} == {site.url("/a"): True}


def entity_bomb(disguise=""):
    entities = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(12))
    declaration = f'<!DOCTYPE urlset [{disguise}<!ENTITY e0 "boom">{entities}]>'
    return f"{declaration}<urlset><url><loc>http://&e12;/</loc></url></urlset>"


@pytest.mark.slow
@pytest.mark.parametrize(
    "body",
    [
        gzip.compress(b"<urlset>" + b" " * 3_000_000),
        gzip.compress(b"<urlset>" * 1000)[:30],
        entity_bomb(),
        entity_bomb("<!-- <![CDATA[ -->"),
        "<urlset>" + "<a>" * 200_000,
        "<!doctype html><html><body><url><loc>/no</loc></url></html>",
        bytes(range(256)),
        "",
    ],
    ids=["gzip-bomb", "cut-gzip", "entities", "disguised", "nested", "html", "binary", "empty"],
)
def test_a_bad_sitemap_costs_only_itself(site, run, paths, body):
    site.routes |= {
        "/sitemap.xml": index("/bad", "/good"),
        "/bad": xml(body),
        "/good": urlset("/a"),
    }
    counts = run(site.url(), settings={"sitemap.size.max": 1_000_000})
    assert paths() == {"/a"}
    assert any(name.startswith(("failed", "rejected.")) for name in counts)


def test_external_entities_are_not_read(site, run, paths, tmp_path):
    (tmp_path / "secret").write_text("hidden-word")
    declaration = f'<!DOCTYPE urlset [<!ENTITY x SYSTEM "file://{tmp_path}/secret">]>'
    site.routes["/sitemap.xml"] = xml(f"{declaration}<urlset><url><loc>/&x;</loc></url></urlset>")
    run(site.url())
    assert paths() == {"/&x;"}


def test_index_loops_chains_and_fan_out_are_bounded(site, run):
    site.routes |= {f"/{n}": index(f"/{n}", f"/{n + 1}") for n in range(20)}
    assert run(site.url("/0"))["skipped.sitemap.max.depth"] == 1
    assert site.requested() == [f"/{n}" for n in range(6)]
    site.routes["/wide"] = index(*(f"/missing{n}" for n in range(10)))
    counts = run(site.url("/wide"), settings={"sitemap.max.files": 4})
    assert (counts["failed"], counts["skipped.sitemap.max.files"]) == (3, 7)


def test_without_sources_the_crawldb_must_exist(run, crawldb):
    with pytest.raises(InputError, match="no such crawldb"):
        run()
    assert not crawldb.parent.exists()


def test_command(nutchpy, site, paths):
    site.routes["/sitemap.xml"] = urlset("/a", "/b")
    nutchpy.write("maps/list.txt", f"{site.host}:{site.port}\n")
    done = nutchpy("sitemap", "crawl/crawldb", "-sitemapUrls", "maps", "-threads", 2, "-noStrict")
    assert "Total new sitemap entries added: 2" in done.stdout
    assert paths() == {"/a", "/b"}


def test_an_emoji_spelt_as_surrogates_costs_at_most_its_own_entry(site, run, paths):
    emoji = "&#55357;&#xDE00;"
    site.routes["/s.xml"] = xml(
        raw_urlset(
            f"<url><loc>{site.url('/a')}</loc><title>{emoji}</title></url>"
            f"<url><loc>{site.url('/b')}{emoji}</loc></url>"
            f"<url><loc>{site.url('/c?x=1&amp;y=&#50;')}</loc></url>"
        )
    )
    counts = run(site.url("/s.xml"))
    assert paths() == {"/a", "/c?x=1&y=2"}
    assert (counts["rejected.malformed-url"], counts["failed"]) == (1, 0)


def test_a_surrogate_that_reaches_the_xml_parser_fails_only_that_sitemap(site, run, caplog):
    site.routes["/s.xml"] = xml(raw_urlset('<url a="<![CDATA["><loc>&#xD800;</loc></url>'))
    assert run(site.url("/s.xml"))["failed"] == 1
    assert "broken XML" in caplog.text
