"""Filters made of `+expression` and `-expression` lines, of which the first match decides."""

import logging
import re
from typing import TYPE_CHECKING, NamedTuple

from nutchpy.config.options import urls as options
from nutchpy.config.settings import Settings
from nutchpy.config.textfile import TextFile
from nutchpy.model.plugins import Rejected
from nutchpy.model.urls import domain_of, host_of
from nutchpy.plugins.urlrules.rulefile import RuleLine, rule_lines
from nutchpy.plugins.urlrules.shortlist import RulePattern, Shortlist

if TYPE_CHECKING:
    import pyarrow as pa

log = logging.getLogger(__name__)

# A leading `.*` changes nothing in a search, but makes it take quadratic time.
_LEADING_WILDCARD = re.compile(r"^(\(\?i\))?\^?\.\*\??(?![*+?{])")
_RULES_IN_BULK = 10


class _Rule(NamedTuple):
    pattern: RulePattern | None
    site: str
    verdict: Rejected | None

    @property
    def texts(self) -> list[str]:
        return [self.site, *(self.pattern.texts if self.pattern else ())]


class SignedRules:
    def __init__(self, file: TextFile, whole_url: bool = False) -> None:
        self._unmatched = Rejected(f"{file.name}:no-match", "no rule matches, which rejects a URL")
        self._whole_url = whole_url
        rules: list[_Rule] = []
        site = ""
        for line in rule_lines(file, r"[-+<>].*", "a rule that starts with + or -"):
            sign, rest = line.text[0], line.text[1:]
            if line.indented and file.path:
                log.warning("%s: skipped, as in Nutch, because it starts with a space", line.where)
            elif sign in "<>":
                site = line.host(rest.strip()) if sign == ">" else ""
            else:
                rules.append(_rule(line, site, whole_url))
        self._rules = Shortlist([(rule.texts, rule) for rule in rules])
        self._first_rules = rules[:_RULES_IN_BULK]

    def check(self, url: str) -> Rejected | None:
        for rule, site, verdict in self._rules.candidates(url):
            if site and site != (host := host_of(url)) and site != domain_of(host):
                continue
            if rule is None:
                return verdict
            pattern = rule.compiled
            if pattern.needs in url and (
                pattern.fullmatch(url) if self._whole_url else pattern.search(url)
            ):
                return verdict
        return self._unmatched


def _rule(line: RuleLine, site: str, whole_url: bool) -> _Rule:
    source = line.text[1:]
    verdict = line.rejection() if line.text.startswith("-") else None
    if whole_url:
        return _Rule(line.pattern(source), site, verdict)
    # Most files end with `+.` or `-.`, which every URL matches.
    pattern = None if source == "." else line.pattern(_LEADING_WILDCARD.sub(r"\1", source))
    return _Rule(pattern, site, verdict)


class RegexFilter(SignedRules):
    def __init__(self, settings: Settings) -> None:
        super().__init__(settings.rule_file(options.REGEX_FILE, options.REGEX_RULES))

    def leaves_alone(self, urls: "pa.Array", scope: str) -> "pa.Array":
        import pyarrow as pa

        from nutchpy.plugins.urlrules.bulk import found_in

        accepted = [urls[:0]]
        for rule, site, verdict in self._first_rules:
            if site:
                break
            if rule is None:
                accepted += [] if verdict else [urls]
                break
            found = found_in(rule.compiled, urls)
            accepted += [] if verdict else [urls.filter(found)]
            urls = urls.filter(~found)
        return pa.concat_arrays(accepted)


class AutomatonFilter(SignedRules):
    def __init__(self, settings: Settings) -> None:
        file = settings.rule_file(options.AUTOMATON_FILE, options.AUTOMATON_RULES)
        super().__init__(file, whole_url=True)


class IgnoreExempt:
    """Rejects nothing: its `+` rules let links past `db.ignore.external.links`."""

    def __init__(self, settings: Settings) -> None:
        file = settings.rule_file(options.EXEMPTIONS_FILE, options.EXEMPTIONS_RULES)
        self._rules = SignedRules(file)

    def check(self, url: str) -> None:
        return None

    def exempts(self, url: str) -> bool:
        try:
            return self._rules.check(url) is None
        except TimeoutError as error:
            log.warning("%s", error)
            return False
