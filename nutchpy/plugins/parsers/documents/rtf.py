"""Rich Text Format."""

import re

from striprtf.striprtf import rtf_to_text

from nutchpy.config.settings import Settings
from nutchpy.model.content import Content, Parse
from nutchpy.plugins.parsers import media
from nutchpy.plugins.parsers.links import add_links
from nutchpy.plugins.parsers.properties import describe, one_line, tidy

_HYPERLINK = re.compile(r'HYPERLINK\s+"([^"]{1,4096})"')
_CODE_PAGE = re.compile(r"\\ansicpg\d+")
_CREATED = re.compile(r"\\creatim\s*\\yr(\d+)\s*\\mo(\d+)\s*\\dy(\d+)")
_HIGH_BYTE = re.compile(r"[\x80-\xff]")


class RtfParser:
    media_types = media.TAKEN_BY["parse-rtf"]

    def __init__(self, settings: Settings) -> None:
        pass

    def parse(self, content: Content) -> Parse:
        # As escapes, bytes above ASCII are read in the code page that the document names.
        source = _HIGH_BYTE.sub(lambda byte: f"\\'{ord(byte[0]):x}", content.body.decode("latin-1"))
        # Remove the links' targets, which would otherwise appear in the text.
        text = rtf_to_text(_HYPERLINK.sub("", source), errors="replace")
        parse = Parse(title=_property(source, "title"), text=tidy(text.replace("|", " ")))
        created = _CREATED.search(source)
        describe(parse, _property(source, "author"), created and "-".join(created.groups()))
        add_links(parse, content.url, [(href, "") for href in _HYPERLINK.findall(source)])
        return parse


def _property(source: str, name: str) -> str:
    """A value of the information group. Where there are two, the second is in Unicode."""
    values = re.findall(rf"\{{\\{name}\b ?((?:\\.|[^{{}}\\]){{0,4096}}+)\}}", source)
    code_page = _CODE_PAGE.search(source)
    prefix = code_page[0] if code_page else ""
    value = values[-1] if values else ""
    return one_line(rtf_to_text(f"{{\\rtf1{prefix} {value}}}", errors="replace"))
