import pytest

from nutchpy.model.scope import CrawlScope
from nutchpy.plugins.urlrules.linkpolicy import LinkPolicy, explain

SITE = "http://example.org"
PAGE = f"{SITE}/page"
OTHER = "http://example.net/"


@pytest.fixture
def policy(plugins):
    def build(settings=None, scope=None, **options):
        accept_all = {"urlfilter.regex.rules": "-/no$\n+."}
        return LinkPolicy(plugins(accept_all | (settings or {})), scope, **options)

    return build


def follow(policy, *urls, page=PAGE, distance=None):
    return policy.outlinks(page, [(url, str(n)) for n, url in enumerate(urls)], distance)


def test_the_first_survivors_are_kept_with_repeats(policy):
    a, b, no = f"{SITE}/a", f"{SITE}/b", f"{SITE}/no"
    limited = policy({"db.max.outlinks.per.page": 3})
    for _ in range(2):
        kept = follow(limited, PAGE, f"{no}#x", f"{PAGE}#top", a, f"{a}#2", b, a)
        assert (kept.urls, kept.anchors) == ([PAGE, a, a], ["2", "3", "4"])
        assert kept.dropped == {no: "urlfilter.regex.rules:1", b: "outlink-limit"}


@pytest.mark.parametrize(
    ("settings", "count"), [({}, 150), ({"db.max.outlinks.per.page": 100}, 100)]
)
def test_a_scope_lifts_the_limit_unless_it_was_set(policy, settings, count):
    scoped = policy(settings, CrawlScope.from_seeds("host", [PAGE]))
    assert len(follow(scoped, *(f"{SITE}/{n}" for n in range(150))).urls) == count


@pytest.mark.parametrize(
    ("link", "settings", "reason", "named"),
    [
        ("javascript:void(0)", {}, "unfetchable-scheme", "plugin.includes"),
        ("data:text/plain," + "x" * 9000, {}, "unfetchable-scheme", "plugin.includes"),
        ("mailto:a@example.org", {"db.ignore.external.links": True}, "unfetchable-scheme", "No "),
        ("http://[oops/x", {}, "malformed-url", "valid"),
        ("FILE:///tmp/a", {}, "web-to-file", "seed"),
        ("file://example.org/tmp/a", {}, "web-to-file", "seed"),
        (f"{SITE}/no", {}, "urlfilter.regex.rules:1", "Line 1 of urlfilter.regex.rules"),
        (f"{SITE}/a#{'x' * 4096}", {}, "too-long", "db.max.outlink.length"),
        (OTHER, {"db.ignore.external.links": True}, "external-link", "db.ignore.external.links"),
        (f"{SITE}:81/", {"db.ignore.internal.links": True}, "internal-link", "db.ignore.internal"),
        (SITE + "".join(f"/{n}" for n in range(33)), {}, "trap-deep-path", "max.path.depth"),
        (SITE + "/a/b/c" * 6, {}, "trap-repeats", "db.trap.max.repeats"),
        (f"{SITE}/?" + "&x=1" * 6, {}, "trap-repeats", "db.trap.max.repeats"),
        (f"{SITE}/?next=%{'25' * 6}3F", {}, "trap-repeats", "db.trap.max.repeats"),
        (f"{SITE}/?" + "&".join(map(str, range(51))), {}, "trap-many-parameters", "max.parameters"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_each_drop_has_a_reason_that_names_its_setting(policy, link, settings, reason, named):
    kept = follow(policy(settings), link)
    assert (kept.urls, list(kept.dropped.values())) == ([], [reason])
    assert named in explain(reason)


def test_ordinary_deep_and_dated_pages_are_no_trap(policy):
    paths = [
        "/2001/01/01/01/",
        "/" + "/".join("abcdefghijklmnopqrst"),
        "/?tag=a&tag=b",
        "/cal/2031",
    ]
    kept = follow(policy(), *(SITE + path for path in paths), page=f"{SITE}/cal/2030", distance=49)
    assert kept.dropped == {}


@pytest.mark.parametrize(
    ("page", "following"),
    [
        ("/cal?y=2031&m=12", "/cal?y=2032&m=1"),
        ("/month/2031-12", "/day/2032-01-01"),
        ("/cal?offset=0", "/cal?offset=-1"),
        ("/events/March-2031/", "/events/April-2031/"),
        ("/s/9f8e7d6c5b4a/home", "/s/a1b2c3d4e5f6/home"),
    ],
)
def test_a_series_ends_far_from_the_seeds(policy, page, following):
    kept = follow(policy(), SITE + following, f"{SITE}/about", page=SITE + page, distance=50)
    assert (kept.urls, kept.dropped) == ([f"{SITE}/about"], {SITE + following: "trap-series"})


def test_sites_by_domain_and_exemptions(policy):
    settings = {
        "plugin.includes": "urlfilter-ignoreexempt",
        "urlfilter.ignoreexempt.rules": "+\\.pdf$",
        "db.ignore.external.links": True,
        "db.ignore.external.links.mode": "byDomain",
    }
    wanted = ["http://docs.example.org/", f"{OTHER}a.pdf"]
    assert follow(policy(settings), OTHER, *wanted).urls == wanted


def test_without_normalizing_or_filtering_the_safety_rules_stay(policy):
    raw = policy(normalize=False, filter=False)
    assert follow(raw, f"{SITE}/no#a", "file:///a", "data:,x").urls == [f"{SITE}/no#a"]
    assert follow(raw, "file:///b", page="file:///a").urls == ["file:///b"]


def test_redirects(policy):
    staying = {"db.ignore.external.links": True}
    assert policy().redirect(PAGE, f"{OTHER}a/../b#c") == f"{OTHER}b"
    assert policy().redirect(PAGE, f"{PAGE};jsessionid=1").reason == "redirect-to-itself"
    assert policy().redirect(PAGE, "file:///a").reason == "web-to-file"
    assert policy(staying).redirect(PAGE, OTHER).reason == "external-link"
    assert policy(staying | {"db.ignore.also.redirects": False}).redirect(PAGE, OTHER) == OTHER
    scoped = policy(scope=CrawlScope.from_seeds("host", [PAGE]))
    assert scoped.redirect(PAGE, OTHER).reason == "out-of-scope"


@pytest.mark.parametrize(
    ("mode", "seed", "inside", "outside"),
    [
        ("host", "www.a.org/x", "a.org/ www.a.org:81/y", "b.a.org/ a.org.net/ a.org@b.org/"),
        ("domain", "www.a.co.uk/", "a.co.uk/ b.c.a.co.uk/", "b.co.uk/"),
        ("domain", "wiki.corp.internal/", "hr.corp.internal/", "other.internal/"),
        ("domain", "127.0.0.1:81/", "127.0.0.1/", "127.1.0.1/"),
        ("prefix", "a.org/d/x?u=/e/", "www.a.org/d/ a.org/d/e/f", "a.org/ a.org/d2/ a.org:81/d/"),
        ("prefix", "a.org/d/", "a.org/d/?a", "a.org/x?/d/ b.org/d/"),
        ("prefix", "[::1]:81/", "[::1]:81/a/b", "[::1]/"),
    ],
)
def test_scopes(mode, seed, inside, outside):
    scope = CrawlScope.from_seeds(mode, [f"http://{seed}"])
    urls = [*inside.split(), *outside.split()]
    assert [url for url in urls if scope.check(f"https://{url}") is None] == inside.split()
