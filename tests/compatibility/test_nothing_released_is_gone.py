"""A program written against a release keeps working: all that released.txt lists is still there."""

import click
import pytest

from nutchpy.cli.aliases import ALIASES
from nutchpy.cli.cycle import generate
from nutchpy.config import options
from tests.compatibility import declared, observed
from tests.compatibility.released import as_lines, released


def gone(offered, *kinds):
    promised = {(subject, item) for subject, item in released() if subject.startswith(kinds)}
    assert promised
    return as_lines(promised - set(offered))


def gone_commands():
    return gone(declared.commands(), "command", "aliases")


def gone_settings():
    return gone(declared.settings(), "setting", "plugins")


def gone_python_names():
    return gone(declared.python_names(), "python")


def test_commands_aliases_and_flags():
    assert gone_commands() == []


def test_settings_and_plugins():
    assert gone_settings() == []


def test_python_names_and_parameters():
    assert gone_python_names() == []


@pytest.mark.slow
def test_routes_and_json_keys(nutchpy):
    assert gone(observed.routes_and_json_keys(nutchpy), "routes", "json", "report") == []


def test_a_lost_flag_or_alias_is_noticed(monkeypatch):
    monkeypatch.delitem(ALIASES, "segread")
    params = [param for param in generate.command.params if param.name != "expr"]
    monkeypatch.setattr(generate.command, "params", [*params, click.Option(["-expression"])])
    assert gone_commands() == ["aliases: segread=readseg", "command generate: -expr="]


def test_a_lost_setting_is_noticed(monkeypatch):
    monkeypatch.delitem(options.declared(), "http.agent.name")
    assert gone_settings() == ["settings: http.agent.name"]


@pytest.mark.parametrize(
    ("changed", "lost"),
    [
        (lambda ctx, crawldb, hosts=False: None, "by_host="),
        (lambda ctx, crawldb, more, by_host=False: None, "(ctx,crawldb)"),
    ],
)
def test_a_changed_signature_is_noticed(monkeypatch, changed, lost):
    monkeypatch.setattr("nutchpy.jobs.readdb.stats", changed)
    assert gone_python_names() == [f"python nutchpy.jobs.readdb.stats: {lost}"]
