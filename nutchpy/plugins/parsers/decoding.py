"""Bytes to text, by the rules of the WHATWG Encoding and HTML standards."""

from w3lib import encoding

from nutchpy.config.options.parsers import DEFAULT_ENCODING
from nutchpy.config.settings import Settings
from nutchpy.errors import ConfigError
from nutchpy.model.content import Content, header_values

# Python's codec names, for encodings that are better known by another name.
_WEB_NAMES = {"cp932": "shift_jis", "cp949": "euc-kr", "cp866": "ibm866", "big5hkscs": "big5"}
_WEB_NAMES |= {"mac-roman": "macintosh", "utf-16-le": "utf-16le", "utf-16-be": "utf-16be"}
_WEB_NAMES["iso2022_jp"] = "iso-2022-jp"


class Decoder:
    def __init__(self, settings: Settings) -> None:
        # Nutch's default only means "unknown", so the encoding is detected instead.
        self._default = settings[DEFAULT_ENCODING] if settings.is_set(DEFAULT_ENCODING) else ""
        if self._default and not encoding.resolve_encoding(self._default):
            raise ConfigError(
                f"{DEFAULT_ENCODING.name} is {self._default!r}: expected a charset such as utf-8"
            )

    def decode(self, content: Content) -> tuple[str, str]:
        """The name of the Python codec, and the text."""
        declared = ";".join(reversed(header_values(content.headers, "content-type")))
        if self._default and not (
            encoding.http_content_type_encoding(declared)
            or encoding.html_body_declared_encoding(content.body)
        ):
            declared = f"charset={self._default}"
        return encoding.html_to_unicode(declared, content.body, url=content.url)


def charset_metadata(codec: str) -> dict[str, list[str]]:
    name = _WEB_NAMES.get(codec) or (
        codec.replace("cp", "windows-").replace("iso8859", "iso-8859").replace("_", "-")
    )
    return {"CharEncodingForConversion": [name], "OriginalCharEncoding": [name]}
