"""Normalizers that need no rules."""

import re
from typing import TYPE_CHECKING
from urllib.parse import quote, unquote

from nutchpy.config.settings import Settings

if TYPE_CHECKING:
    import pyarrow as pa

_ESCAPED_FRAGMENT = re.compile(r"[?&]_escaped_fragment_=([^&]*)$")


class PassNormalizer:
    def __init__(self, settings: Settings) -> None:
        pass

    def normalize(self, url: str, scope: str) -> str:
        return url

    def leaves_alone(self, urls: "pa.Array", scope: str) -> "pa.Array":
        return urls


class QuerystringNormalizer:
    def __init__(self, settings: Settings) -> None:
        pass

    def normalize(self, url: str, scope: str) -> str:
        before_fragment, hash_sign, fragment = url.partition("#")
        address, question_mark, query = before_fragment.partition("?")
        return address + question_mark + "&".join(sorted(query.split("&"))) + hash_sign + fragment


class AjaxNormalizer:
    """`#!state` is crawled as `_escaped_fragment_=state`, and indexed as it was written."""

    def __init__(self, settings: Settings) -> None:
        pass

    def normalize(self, url: str, scope: str) -> str:
        if scope == "indexer":
            return _ESCAPED_FRAGMENT.sub(lambda found: f"#!{unquote(found[1])}", url)
        address, _, fragment = url.partition("#")
        if not fragment.startswith("!"):
            return url
        state = quote(unquote(fragment[1:]), safe="!$'()*,/:;=?@")
        return f"{address}{'&' if '?' in address else '?'}_escaped_fragment_={state}"
