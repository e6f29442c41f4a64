"""Lines that once hung or crashed the readers of rule files."""

import pytest

from nutchpy.config.options.db import ADAPTIVE_HOST_FILE
from nutchpy.config.options.urls import REGEX_FILE
from nutchpy.config.settings import Settings
from nutchpy.errors import ConfigError
from nutchpy.plugins.schedules.adaptive import AdaptiveSchedule
from nutchpy.plugins.urlfilters.patterns import RegexFilter


@pytest.mark.parametrize(
    ("plugin", "setting", "line"),
    [
        (RegexFilter, REGEX_FILE, '"' * 201 + "x"),
        (RegexFilter, REGEX_FILE, '"+' + "a" * 200_000 + '"'),
        (AdaptiveSchedule, ADAPTIVE_HOST_FILE, "a.test " + "1," * 100_000 + "x"),
        (AdaptiveSchedule, ADAPTIVE_HOST_FILE, "a.test 1e999 1"),
    ],
    ids=["many quotes", "a huge cell", "many commas", "an infinite number"],
)
def test_an_odd_line_is_named(tmp_path, plugin, setting, line):
    (tmp_path / "rules.txt").write_text(line)
    with pytest.raises(ConfigError, match=r"rules\.txt:1"):
        plugin(Settings.of({setting.name: "rules.txt"}, [tmp_path]))
