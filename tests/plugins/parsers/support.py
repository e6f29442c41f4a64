from nutchpy.config.settings import Settings
from nutchpy.model.content import Content
from nutchpy.plugins.parsers.dispatch import ParserSet
from nutchpy.plugins.registry import Plugins

SITE = "http://example.org"


def parsers(settings=None):
    return ParserSet(Plugins(Settings.of({"http.agent.name": "testbot", **(settings or {})})))


def parse(
    body, kind="text/html; charset=utf-8", path="/", headers=(), settings=None, truncated=False
):
    content = Content(
        SITE + path,
        kind.partition(";")[0],
        [("Content-Type", kind), *headers],
        body.encode() if isinstance(body, str) else body,
        truncated,
    )
    return parsers(settings).parse(content)


def words(parsed):
    return " ".join(parsed.text.split())


def targets(parsed):
    """The outlinks, with those on the page's own site cut to their paths."""
    return [url.removeprefix(SITE) for url, _ in parsed.outlinks]
