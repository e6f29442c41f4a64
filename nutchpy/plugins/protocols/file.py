"""`protocol-file`: local files, and folders as pages of links."""

import html
import mimetypes
import os
import stat
from email.utils import formatdate
from pathlib import Path
from urllib.parse import quote, unquote_to_bytes, urlsplit

from nutchpy.config.options.http import FILE_CONTENT_LIMIT, FILE_CRAWL_PARENT
from nutchpy.config.settings import Settings
from nutchpy.fetching.redirects import TO_LOCAL_FILE
from nutchpy.model.content import FetchError, Request, Response
from nutchpy.model.status import ProtocolStatus
from nutchpy.plugins.protocols.http.body import effective_limit


class FileProtocol:
    schemes: tuple[str, ...] = ("file",)

    def __init__(self, settings: Settings) -> None:
        self._limit = settings[FILE_CONTENT_LIMIT]
        self._link_parent = settings[FILE_CRAWL_PARENT]

    def fetch(self, request: Request) -> Response:
        if not request.allow_private:
            raise FetchError(TO_LOCAL_FILE.reason, ProtocolStatus.BLOCKED)
        parts = urlsplit(request.url)
        if parts.netloc.lower() not in ("", "localhost"):
            raise FetchError("a file: URL names no host: write file:///path", ProtocolStatus.FAILED)
        path = Path(os.fsdecode(unquote_to_bytes(parts.path)))
        try:
            response = self._answer(request, path, parts.path.endswith("/"))
        except (FileNotFoundError, NotADirectoryError, ValueError):
            response = Response(404)
        except PermissionError:
            response = Response(401)
        except OSError as error:
            raise FetchError(str(error)) from error
        response.private = True
        return response

    def close(self) -> None:
        """Nothing stays open between requests."""

    def _answer(self, request: Request, path: Path, has_slash: bool) -> Response:
        info = path.stat()
        is_folder = stat.S_ISDIR(info.st_mode)
        # Redirecting to the real path ends loops of symbolic links, and lets the filters see it.
        real = path.resolve()
        if real != path or (is_folder and not has_slash):
            target = real.as_uri().removesuffix("/") + "/" * is_folder
            return Response(301, [("Location", target)])
        if not is_folder and not stat.S_ISREG(info.st_mode):
            return Response(404)  # a pipe or device may never end
        etag = f'"{info.st_mtime_ns:x}-{info.st_size:x}"'
        headers = [("Last-Modified", formatdate(info.st_mtime, usegmt=True)), ("ETag", etag)]
        if request.headers.get("If-None-Match") == etag:
            return Response(304, headers)
        limit = effective_limit(request.content_limit, self._limit)
        if is_folder:
            media_type, body = "text/html; charset=utf-8", self._listing(path)
        else:
            guessed, compression = mimetypes.guess_type(path)
            media_type = guessed if guessed and not compression else "application/octet-stream"
            with path.open("rb") as file:
                body = file.read(min(limit + 1, info.st_size))
        headers.append(("Content-Type", media_type))
        return Response(200, headers, body[:limit], truncated=len(body) > limit)

    def _listing(self, folder: Path) -> bytes:
        with os.scandir(folder) as entries:
            names = sorted(entry.name + "/" * entry.is_dir() for entry in entries)
        if self._link_parent and folder != folder.parent:
            names.insert(0, "../")
        title = html.escape(f"Index of {folder}")
        links = "".join(
            f'<li><a href="{quote(os.fsencode(name))}">{html.escape(name)}</a></li>\n'
            for name in names
        )
        page = f"<!doctype html><title>{title}</title><h1>{title}</h1>\n<ul>\n{links}</ul>\n"
        return page.encode(errors="replace")
