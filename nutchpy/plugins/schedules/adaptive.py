"""Fetch pages that change more often, and those that do not less often."""

import re
from collections.abc import Iterator

from nutchpy.config.options import db as options
from nutchpy.config.setting import Setting, parse_number
from nutchpy.config.settings import Settings
from nutchpy.model.datum import SECOND, CrawlDatum
from nutchpy.model.plugins import Change
from nutchpy.model.urls import host_of
from nutchpy.plugins.schedules.default import DefaultSchedule
from nutchpy.plugins.urlrules.rulefile import RuleLine, rule_lines

Pair = tuple[float, float]

_GAP = r'[\s,;|"]+'
# A comma between digits belongs to the number, unless the line then lacks one.
_NUMBER = r"default|[-+]?[\d.]+(?:,[\d.]+){0,8}(?:e[-+]?\d+)?[fd]?"
_LINE = rf'"?(?P<name>[^\s,;|"]+){_GAP}(?P<first>{_NUMBER}){_GAP}(?P<second>{_NUMBER})({_GAP})?'


class AdaptiveSchedule(DefaultSchedule):
    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self._rates = (settings[options.ADAPTIVE_INC_RATE], settings[options.ADAPTIVE_DEC_RATE])
        self._limits = (
            settings[options.ADAPTIVE_MIN_INTERVAL],
            settings[options.ADAPTIVE_MAX_INTERVAL],
        )
        self._sync = settings[options.ADAPTIVE_SYNC_DELTA]
        self._sync_rate = settings[options.ADAPTIVE_SYNC_DELTA_RATE]
        self._host_limits = {}
        rows = _read_pairs(settings, options.ADAPTIVE_HOST_FILE, "host min max", self._limits)
        for line, host, (low, high) in rows:
            limits = (low or self._limits[0], high or self._limits[1])
            if not limits[0] <= limits[1] <= options.MAX_INTERVAL:
                raise line.error(f"expected min <= max <= {options.MAX_INTERVAL}")
            self._host_limits[line.host(host)] = limits

    def reschedule(self, datum: CrawlDatum, fetched_at: int, change: Change) -> None:
        super().reschedule(datum, fetched_at, change)
        if datum.fixed_interval:
            datum.interval = datum.fixed_interval
            datum.fetch_time = fetched_at + datum.interval * SECOND
            return
        increase, decrease = self._rates_for(datum)
        factor = {Change.MODIFIED: 1 - decrease, Change.UNMODIFIED: 1 + increase}.get(change, 1)
        unchanged_for = max(0, fetched_at - datum.modified_time) // SECOND if self._sync else 0
        low, high = self._host_limits.get(host_of(datum.url), self._limits)
        datum.interval = round(min(max(datum.interval * factor, unchanged_for, low), high))
        # Shifting by more than a share of the interval would make an old page due at once.
        shift = min(unchanged_for, datum.interval) * self._sync_rate
        datum.fetch_time = fetched_at + round(max(datum.interval - shift, 1) * SECOND)

    def _rates_for(self, datum: CrawlDatum) -> Pair:
        return self._rates


class MimeAdaptiveSchedule(AdaptiveSchedule):
    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        rows = _read_pairs(
            settings, options.ADAPTIVE_MIME_FILE, "type inc_rate dec_rate", self._rates
        )
        self._type_rates = {}
        for line, media_type, rates in rows:
            if rates[1] > 1:
                raise line.error("dec_rate must not pass 1")
            self._type_rates[media_type] = rates

    def _rates_for(self, datum: CrawlDatum) -> Pair:
        return self._type_rates.get(datum.content_type or "", self._rates)


def _read_pairs(
    settings: Settings, setting: Setting[str], shape: str, defaults: Pair
) -> Iterator[tuple[RuleLine, str, Pair]]:
    """Lines of a name and two numbers. Unless the user names the file, it need not exist."""
    if not (settings.is_set(setting) or settings.find_file(settings[setting])):
        return
    for line in rule_lines(settings.rule_file(setting), _LINE, f"`{shape}`"):
        match = re.fullmatch(_LINE, line.text.lower())
        assert match
        try:
            first, second = (
                default if cell == "default" else parse_number(cell)
                for cell, default in zip(match.group("first", "second"), defaults, strict=True)
            )
        except ValueError as error:
            raise line.error(f"{error}: {line.text}") from None
        if min(first, second) < 0:
            raise line.error(f"a number is negative: {line.text}")
        yield line, match["name"], (first, second)
