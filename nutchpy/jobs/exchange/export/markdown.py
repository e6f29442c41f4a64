"""A Markdown file for each page."""

import hashlib
import re
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from urllib.parse import unquote

from nutchpy.config.settings import Settings
from nutchpy.engine.batches import map_batches
from nutchpy.jobs.context import Context
from nutchpy.jobs.exchange.export.rows import as_json, row_of
from nutchpy.jobs.exchange.outfolder import draft_inside
from nutchpy.plugins.parsers import media
from nutchpy.plugins.parsers.decoding import Decoder
from nutchpy.plugins.parsers.html.markdown import page_as_markdown, text_as_markdown
from nutchpy.storage.pages import Page, PageBatch

_FRONT_MATTER = ("url", "title", "author", "date", "lang", "fetch_time", "fields")
_OUR_NAME = re.compile(r".*-[0-9a-f]{16}\.md")
_OUR_START = b"---\nurl: "
_NAME_BYTES = 120


def file_name(url: str) -> str:
    """The URL's words, without slashes or dots, and a hash that keeps similar URLs apart."""
    words = "-".join(re.findall(r"[^\W_]+", unquote(url.partition(":")[2])))
    short = words.encode()[:_NAME_BYTES].decode(errors="ignore")
    return f"{short or 'page'}-{hashlib.sha256(url.encode()).hexdigest()[:16]}.md"


def write_markdown(ctx: Context, folder: Path, batches: Sequence[PageBatch]) -> None:
    """Replace the pages of an earlier export, and leave the folder's other files alone."""
    with draft_inside(folder) as draft:
        written = map_batches(ctx.engine, partial(_write_batch, ctx.settings, draft), batches)
        for done, _ in enumerate(written, 1):
            ctx.progress("exporting", done, len(batches))
        for old in folder.iterdir():
            if not (draft / old.name).exists() and _is_exported(old):
                old.unlink()
        for new in draft.iterdir():
            new.replace(folder / new.name)


def _is_exported(path: Path) -> bool:
    if not (_OUR_NAME.fullmatch(path.name) and path.is_file()):
        return False
    with path.open("rb") as file:
        return file.read(len(_OUR_START)) == _OUR_START


def _write_batch(settings: Settings, folder: Path, batch: PageBatch) -> None:
    decoder = Decoder(settings)
    for page in batch.read(with_content=True):
        document = f"---\n{_front_matter(page)}---\n\n{_body(page, decoder)}\n"
        (folder / file_name(page.datum.url)).write_bytes(document.encode())


def _front_matter(page: Page) -> str:
    """JSON values are YAML too. `<` is escaped for viewers that take front matter for HTML."""
    row = row_of(page)
    lines = (f"{key}: {as_json(row[key])}\n" for key in _FRONT_MATTER if row[key])
    return "".join(lines).replace("<", "\\u003c")


def _body(page: Page, decoder: Decoder) -> str:
    media_type = page.data.content_type
    if page.content is None or media_type not in (media.HTML, media.XHTML):
        return text_as_markdown(page.text, page.data.title)
    codec, markup = decoder.decode(page.content)
    return page_as_markdown(markup, media_type, page.datum.url, codec)
