"""urlnormalizer-regex: a list of substitutions, each applied to the result of the last."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from nutchpy.config.options.urls import REGEX_NORMALIZER_FILE, REGEX_NORMALIZER_RULES
from nutchpy.config.setting import text
from nutchpy.config.settings import Settings
from nutchpy.config.textfile import TextFile
from nutchpy.config.xmlfile import parse_xml
from nutchpy.errors import ConfigError
from nutchpy.plugins.urlrules.javaregex import JavaPattern, Replacement

if TYPE_CHECKING:
    import pyarrow as pa


class RegexNormalizer:
    def __init__(self, settings: Settings) -> None:
        file = settings.rule_file(REGEX_NORMALIZER_FILE, REGEX_NORMALIZER_RULES)
        self._rules = list(_substitutions(file))
        prefix = f"{REGEX_NORMALIZER_FILE.name}."
        self._scoped = {
            scope: list(_substitutions(settings.rule_file(text(prefix + scope, name, ""))))
            for scope, name in settings.with_prefix(prefix).items()
            if name
        }

    def normalize(self, url: str, scope: str) -> str:
        for needs, pattern, replacement in self._scoped.get(scope, self._rules):
            if needs in url:
                url = pattern.replace_all(replacement, url)
        return url

    def leaves_alone(self, urls: "pa.Array", scope: str) -> "pa.Array":
        from nutchpy.plugins.urlrules.bulk import found_in

        for _, pattern, _ in self._scoped.get(scope, self._rules):
            urls = urls.filter(~found_in(pattern, urls))
        return urls


def _substitutions(file: TextFile) -> Iterator[tuple[str, JavaPattern, Replacement]]:
    if not file.text.strip():
        return
    for rule in parse_xml(file, "regex-normalize").iter("regex"):
        element = rule.find("pattern")
        if element is None or not (source := (element.text or "").strip()):
            raise ConfigError(f"{file.where(rule.sourceline or 1)}: this <regex> has no <pattern>")
        where = file.where(element.sourceline or 1)
        try:
            pattern = JavaPattern(source, where)
            replacement = pattern.replacement(rule.findtext("substitution", "").strip())
        except ValueError as error:
            raise ConfigError(f"{where}: broken regular expression: {error}") from None
        yield pattern.needs, pattern, replacement
