import hashlib

import pytest

from nutchpy.config.options.parse import SIGNATURE_CLASS
from nutchpy.config.settings import Settings
from nutchpy.model.content import Content, Parse
from nutchpy.plugins.registry import Plugins

URL = "http://example.org/"


@pytest.mark.parametrize(
    ("name", "body", "text", "hashed"),
    [
        ("MD5Signature", "body", "text", "body"),
        ("MD5Signature", "", "", URL),
        ("TextMD5Signature", "body", "téxt", "téxt"),
        ("TextMD5Signature", "body", "", "body"),
        ("TextProfileSignature", "body", "", "body"),
        ("TextProfileSignature", "body", "Tea, an urn_cup", "cup 1\ntea 1\nurn 1"),
        ("TextProfileSignature", "body", "urn TEA tea urn urn cup", "tea 2\nurn 2"),
        ("TextProfileSignature", "body", "urn " * 250 + "tea " * 4 + "cup cup", "urn 249\ntea 3"),
    ],
    ids=lambda value: value[:20],
)
def test_what_is_hashed(name, body, text, hashed):
    settings = Settings.of({SIGNATURE_CLASS.name: f"org.apache.nutch.crawl.{name}"})
    signature = Plugins(settings).chosen("signatures", SIGNATURE_CLASS)
    digest = signature.digest(Content(URL, "text/html", [], body.encode()), Parse(text=text))
    assert digest == hashlib.md5(hashed.encode()).hexdigest()
