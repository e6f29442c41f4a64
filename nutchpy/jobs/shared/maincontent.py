"""The main content of a crawl's stored pages. It is found afresh each time, so it is never stale."""

from dataclasses import replace

from nutchpy.content.plaintext import from_text
from nutchpy.jobs.shared.templates import Templates
from nutchpy.model.maincontent import MainContent
from nutchpy.plugins.parsers import media
from nutchpy.plugins.parsers.html.maincontent import HtmlExtractor
from nutchpy.plugins.registry import Plugins
from nutchpy.storage.pages import Page


class ContentReader:
    def __init__(self, plugins: Plugins) -> None:
        self._html = HtmlExtractor(plugins.settings)

    def read(self, page: Page, templates: Templates, markdown: bool = False) -> MainContent:
        """For a page that was read with its content."""
        template = templates.of(page.datum.url)
        media_type = page.data.content_type
        if page.content and media_type in (media.HTML, media.XHTML):
            content = replace(page.content, content_type=media_type)
            return self._html.extract(content, template, markdown)
        return from_text(page.text, page.data.title, page.page_starts, template, markdown)
