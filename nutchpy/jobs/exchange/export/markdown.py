"""A Markdown file for each page."""

import hashlib
import re
from functools import partial
from pathlib import Path
from urllib.parse import unquote

from nutchpy.engine.batches import map_batches
from nutchpy.jobs.context import Context
from nutchpy.jobs.exchange.export.contents import Row, RowMaker
from nutchpy.jobs.exchange.export.plan import Plan
from nutchpy.jobs.exchange.export.rows import as_json
from nutchpy.jobs.exchange.outfolder import draft_inside
from nutchpy.storage.pages import PageBatch

_FRONT_MATTER = ("url", "title", "author", "date", "lang", "fetch_time", "fields")
_OUR_NAME = re.compile(r".*-[0-9a-f]{16}\.md")
_OUR_START = b"---\nurl: "
_FETCH_TIME = re.compile(rb"\nfetch_time: .*")
_NAME_BYTES = 120


def file_name(url: str) -> str:
    """The URL's words, without slashes or dots, and a hash that keeps similar URLs apart."""
    words = "-".join(re.findall(r"[^\W_]+", unquote(url.partition(":")[2])))
    short = words.encode()[:_NAME_BYTES].decode(errors="ignore")
    return f"{short or 'page'}-{hashlib.sha256(url.encode()).hexdigest()[:16]}.md"


def write_markdown(ctx: Context, folder: Path, plan: Plan) -> int:
    """Bring an earlier export up to date. Returns the number of files that already were."""
    unchanged = 0
    with draft_inside(folder) as draft:
        written = map_batches(ctx.engine, partial(_write_batch, plan.maker, draft), plan.batches)
        for done, _ in enumerate(written, 1):
            ctx.progress("exporting", done, len(plan.batches))
        for old in folder.iterdir():
            if not (draft / old.name).exists() and _is_exported(old):
                old.unlink()
        for new in draft.iterdir():
            old = folder / new.name
            if old.is_file() and _content(old) == _content(new):
                unchanged += 1
            else:
                new.replace(old)
    return unchanged


def _content(path: Path) -> bytes:
    """Fetching a page again does not by itself change its file."""
    return _FETCH_TIME.sub(b"", path.read_bytes(), count=1)


def _is_exported(path: Path) -> bool:
    if not (_OUR_NAME.fullmatch(path.name) and path.is_file()):
        return False
    with path.open("rb") as file:
        return file.read(len(_OUR_START)) == _OUR_START


def _write_batch(maker: RowMaker, folder: Path, batch: PageBatch) -> None:
    for row in maker.rows(batch):
        document = f"---\n{_front_matter(row)}---\n\n{row['markdown']}\n"
        (folder / file_name(row["url"])).write_bytes(document.encode())


def _front_matter(row: Row) -> str:
    """JSON values are YAML too. `<` is escaped for viewers that take front matter for HTML."""
    lines = (f"{key}: {as_json(row[key])}\n" for key in _FRONT_MATTER if row[key])
    return "".join(lines).replace("<", "\\u003c")
