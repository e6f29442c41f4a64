"""The main content of a stored HTML page."""

from nutchpy.config.settings import Settings
from nutchpy.content.plaintext import from_text
from nutchpy.content.template import Template
from nutchpy.model.content import Content
from nutchpy.model.maincontent import MainContent
from nutchpy.plugins.parsers.html.parser import HtmlParser


class HtmlExtractor:
    """Building it reports any mistake in the selectors."""

    def __init__(self, settings: Settings) -> None:
        self._parser = HtmlParser(settings)

    def rules_for(self, host: str) -> str:
        """Differs whenever the same page of this host could give another result."""
        return ""

    def extract(
        self, content: Content, template: Template = frozenset(), markdown: bool = False
    ) -> MainContent:
        return from_text(self._parser.parse(content).text)
