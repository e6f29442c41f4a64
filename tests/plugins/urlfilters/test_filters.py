import pytest

from nutchpy.errors import ConfigError
from nutchpy.plugins.urlrules.urlpolicy import PLUGIN_ERROR, UrlPolicy

SITE = "http://example.org"


@pytest.fixture
def policy(plugins):
    def build(name, rules=None):
        files = {} if rules is None else {f"{name}-urlfilter.txt": rules}
        return plugins({"plugin.includes": f"urlfilter-{name}"}, files).shared(UrlPolicy)

    return build


RULES = "-/private/\n+^http://example\\.org/\n-\\.pdf$\n"
SAVED = {
    "clean": RULES,
    "crlf and bom": "\ufeff" + RULES.replace("\n", "\r\n"),
    "cr": RULES.replace("\n", "\r"),
    "utf-16": RULES.encode("utf-16"),
    "title and blank rows": f"URL filter rules, March\n\n,,\n{RULES}\t\n",
    "quoted": "".join(f'"{line}",""\n' for line in RULES.split()),
    "padded": "".join(f"\xa0{line}\xa0 \t\n" for line in RULES.split()),
}


@pytest.mark.parametrize("rules", SAVED.values(), ids=SAVED)
def test_the_first_match_decides_and_no_match_rejects(policy, rules):
    check = policy("regex", rules).check
    assert check(f"{SITE}/private/a").detail == "-/private/"
    assert check(f"{SITE}/a.pdf") is None
    assert check("http://example.net/").reason == "regex-urlfilter.txt:no-match"


@pytest.mark.parametrize(
    ("name", "rules", "accepted", "rejected"),
    [
        (
            "regex",
            None,
            "/a?b=c /a.pdf /a.xls /a.ppt /@me /2024/01/01/01/ /a.json",
            "/a.PNG /a.js /a/x/a/y/a/ file:///a mailto:a@example.org",
        ),
        ("regex", "-.*(/\\w+)\\1/\n-^.*?z\n+.*", "/a/b/", "/a/a/ /y/z"),
        ("regex", ">example.org\n-/a\n<\n+.", "/b http://b.net/a", "/a http://www.example.org/a"),
        ("regex", " -/a\n+.", "/a", ""),
        ("automaton", "-/a\n-.*/b\n+.*", "/a /b/c", "/b"),
        ("automaton", None, "/a", "ftp://example.org/"),
        ("prefix", f"HTTP://Example.org/A\n{SITE}/A/b\n{SITE}/c", "/A/z /A/b /c", "/a /b /"),
        ("prefix", None, "/", "ftp://example.org/"),
        ("suffix", "+\n.gif", "/a.GIF /a.gif?b", "/a.gif"),
        ("suffix", "+I\n+P\n.Gif", "/a?b.gif", "/a.GIF /a.gif?b"),
        ("suffix", ".html\n/", "/ /a.html", "/a.txt"),
        ("suffix", None, "/a.pdf", "/a.CSS?v=1"),
        (
            "domain",
            "Sites to crawl\nExample.ORG\nuk\nwww.example.net\nhttp://bücher.de/\n127.0.0.1",
            "/ http://a.b.example.org/ http://a.co.uk/ http://www.example.net/ "
            "http://xn--bcher-kva.de/ http://127.0.0.1:81/",
            "http://example.net/ http://a.www.example.net/ http://myexample.org/",
        ),
        ("domain", None, "/", ""),
        ("domaindenylist", "example.org", "http://example.net/", "/ http://a.example.org./"),
        (
            "fast",
            "Host example.org\nHost b.org\n  DenyPath ^/a # note\nDomain example.org\n"
            "  DenyPathQuery \\?b\nDomain .\n  DenyPath /c$",
            "/b /x?/c http://www.example.org/a http://b.org/?b",
            "/a http://b.org/a http://www.example.org/?b http://c.net/c?d",
        ),
        ("fast", None, "/", ""),
        (
            "validator",
            None,
            "/a?b http://127.0.0.1:81/",
            "/é http://localhost/ http://me@example.org/ http://1.2.3.999/ http://a.org:99999/",
        ),
    ],
)
def test_filters(policy, name, rules, accepted, rejected):
    check = policy(name, rules).check
    urls = [*accepted.split(), *rejected.split()]
    passing = [url for url in urls if check(SITE + url if url[0] == "/" else url) is None]
    assert passing == accepted.split()


@pytest.mark.parametrize(
    ("name", "rules", "line"),
    [
        ("regex", "# note\n\n+[a\n", 3),
        ("regex", "+a\naccept the rest\n", 2),
        ("regex", "^http://example\\.org/\n-.\n", 1),
        ("regex", "accept all\n", 1),
        ("regex", b"+.\n-caf\xe9\n", 2),
        ("prefix", "http://a.org/\nexample.org/\n", 2),
        ("fast", "DenyPath a\n", 1),
        ("fast", "Host a.org\n  DenyPath (\n", 2),
    ],
)
def test_a_broken_rule_names_its_line(policy, name, rules, line):
    with pytest.raises(ConfigError, match=rf"{name}-urlfilter\.txt:{line}: "):
        policy(name, rules)


def test_order_runs_only_the_listed_filters(plugins):
    settings = {
        "plugin.includes": "urlfilter-(regex|suffix|validator)",
        "urlfilter.order": "org.apache.nutch.urlfilter.suffix.SuffixURLFilter urlfilter-regex",
    }
    policy = plugins(settings).shared(UrlPolicy)
    assert policy.check("http://localhost/") is None
    assert policy.check(f"{SITE}/a.png").reason.startswith("suffix-urlfilter.txt:")


def test_inline_rules_may_be_indented(plugins):
    policy = plugins({"urlfilter.regex.rules": "-/a\n    +."}).shared(UrlPolicy)
    assert policy.check(f"{SITE}/a").reason == "urlfilter.regex.rules:1"
    assert policy.check(f"{SITE}/b") is None


def test_a_runaway_rule_fails_one_url(policy):
    check = policy("regex", "-/(a|aa)+$\n+.").check
    rejected = check(f"{SITE}/{'a' * 200}!")
    assert (rejected.reason, "regex-urlfilter.txt:1" in rejected.detail) == (PLUGIN_ERROR, True)
    assert check(f"{SITE}/b") is None


@pytest.mark.parametrize("plugin", ["urlfilter-own", "urlnormalizer-own"])
def test_a_plugin_that_raises(plugins, tmp_path, plugin):
    code = "class Plugin:\n  def __init__(self, _): ...\n  check = normalize = lambda *_: 1 / 0\n"
    own = plugins({"plugin.includes": plugin, "plugin.folders": tmp_path}, {f"{plugin}.py": code})
    assert own.shared(UrlPolicy).admit(SITE, "inject").reason == PLUGIN_ERROR
