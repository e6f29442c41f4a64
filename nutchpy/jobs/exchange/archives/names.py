"""Nutch's file names for URLs. Each is a short path that cannot leave the output folder."""

import hashlib
import re
from pathlib import Path

from nutchpy.model.urls import host_of

_UNSAFE = re.compile(r"[^\w.%~+-]", re.ASCII)
_BEFORE_PATH = re.compile(r"^[^/]*//[^/]*")
_LONGEST_BASE, _LONGEST_EXTENSION = 32, 5
_LONGEST_LABEL, _MOST_LABELS = 63, 16


def digest(algorithm: str, url: str) -> str:
    return hashlib.new(algorithm, url.encode(), usedforsecurity=False).hexdigest()


def split_name(url: str) -> tuple[str, str]:
    """The base name and the extension, which is `html` if the URL has none."""
    path = _BEFORE_PATH.sub("", url.partition("?")[0])
    name = safe(path.rpartition("/")[2])
    base, dot, extension = name.rpartition(".")
    if not dot:
        base, extension = name, ""
    return base[:_LONGEST_BASE], extension[:_LONGEST_EXTENSION] or "html"


def safe(text: str) -> str:
    return _UNSAFE.sub("_", text)


def flat_name(url: str, extension: str | None = None) -> Path:
    base, own = split_name(url)
    return Path(f"{digest('md5', url)}_{base}.{extension or own}")


def hashed_name(url: str, extension: str | None = None) -> Path:
    md5 = digest("md5", url)
    return Path(md5[0] + md5[8], md5[16] + md5[24]) / flat_name(url, extension)


def host_folder(url: str) -> Path:
    """`org/example/www`"""
    labels = host_of(url).split(".")[::-1][:_MOST_LABELS]
    return Path(*(safe(label)[:_LONGEST_LABEL] or "_" for label in labels))


def reversed_name(url: str) -> Path:
    return host_folder(url) / digest("sha256", url)
