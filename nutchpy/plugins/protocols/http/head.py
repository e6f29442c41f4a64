"""Reading the status line and headers of an answer (RFC 9112)."""

import re

from nutchpy.model.content import FetchError, Headers

# libcurl's own bound.
MOST_HEAD_BYTES = 300 << 10
_STATUS = re.compile(r"HTTP/[0-9.]+[ \t]+([0-9]{3})")
_FIELD = re.compile(r"\n([^\s:]+)[ \t]*:[ \t]*([^\r\n]*)", re.ASCII)
_FOLD = re.compile(r"\r?\n[ \t]+")


def parse_head(lines: list[bytes]) -> tuple[int, Headers]:
    """The last status and its well-formed headers, past any 1xx answer or a proxy's own."""
    text = b"".join(lines).decode("latin-1")
    text = text[text.rfind("\nHTTP/") + 1 :]
    status = _STATUS.match(text)
    if status is None:
        raise FetchError("the answer is not HTTP")
    if "\n " in text or "\n\t" in text:
        text = _FOLD.sub(" ", text)
    fields: Headers = _FIELD.findall(text)
    if " \r" in text or " \n" in text or "\t" in text:
        fields = [(name, value.rstrip(" \t")) for name, value in fields]
    return int(status[1]), fields
