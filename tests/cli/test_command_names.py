"""Which command a command line means, and completing one."""

import subprocess
import sys
from pathlib import Path

import click
import pytest

from nutchpy.cli.aliases import ALIASES, command_name
from nutchpy.cli.main import command_files
from nutchpy.cli.main import nutchpy as program


@pytest.mark.parametrize(
    ("line", "package"),
    [
        ("inject urls", "nutch2"),
        ("inject urls more --CRAWLID=shop", "nutch2"),
        ("inject crawl/crawldb urls", "cycle"),
        ("inject crawl/crawldb", "cycle"),
        ("generate -topN 10", "nutch2"),
        ("generate -D a=b -topN=10", "nutch2"),
        ("generate -topN 10 db segments", "cycle"),
        ("generate", "cycle"),
        ("fetch 1700000000-42 -threads 5", "nutch2"),
        ("fetch -all", "nutch2"),
        ("fetch crawl/segments/20260101000000", "cycle"),
        ("fetch present", "cycle"),
        ("fetch -help", "cycle"),
        ("fetch -crawlId shop -help", "nutch2"),
        ("updatedb", "nutch2"),
        ("updatedb db -dir segments", "cycle"),
        ("index -reindex", "nutch2"),
        ("index -nocrawldb segment", "cycle"),
        ("clean crawldb", "cycle"),
        ("readdb -url http://example.org/", "nutch2"),
        ("readdb db -url http://example.org/", "reading"),
        ("org.apache.nutch.fetcher.FetcherJob -all", "nutch2"),
        ("org.apache.nutch.crawl.Injector db urls", "cycle"),
    ],
)
def test_the_form_of_a_command_line(line, package, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("present").mkdir()
    _, command, _ = program.resolve_command(click.Context(program), line.split())
    assert command.callback.__module__.split(".")[2] == package


def test_every_alias_leads_to_a_command():
    assert set(ALIASES.values()) - command_files().keys() == set()
    assert command_name("org.apache.nutch.searcher.NutchBean") == "nutchbean"


def test_a_bare_command_changes_nothing(nutchpy):
    assert "-crawlId" in nutchpy("updatedb", status=255).stderr
    assert not (nutchpy.folder / "crawl").exists()


def test_the_command_list_imports_no_command():
    loaded = "print(*(name for name in sys.modules if '.' not in name or 'nutchpy' in name))"
    script = f"import sys; from nutchpy.cli.main import run; run(['--help']); {loaded}"
    printed = subprocess.check_output([sys.executable, "-c", script], text=True)
    modules = set(printed.splitlines()[-1].split())
    assert "nutchpy.cli.main" in modules
    assert not modules & {"nutchpy.cli.command", "nutchpy.jobs", "duckdb", "pyarrow", "rich"}


@pytest.mark.slow
def test_bash_completes_commands_flags_choices_and_paths(nutchpy):
    script = """
        eval "$(nutchpy completion bash)"
        compopt() { COMPREPLY=(paths); }
        for line; do
            read -ra COMP_WORDS <<< "$line"
            COMP_CWORD=$((${#COMP_WORDS[@]} - 1)) COMPREPLY=()
            _nutchpy_completion nutchpy
            echo "${COMPREPLY[*]}"
        done"""
    expected = {
        "nutchpy readl": "readlinkdb",
        "nutchpy generate -to": "-topN",
        "nutchpy fetch -crawlId shop -a": "-all",
        "nutchpy sql -format j": "json",
        "nutchpy inject crawl/crawldb ur": "paths",
    }
    env = nutchpy.env | {"PATH": f"{Path(sys.executable).parent}:{nutchpy.env['PATH']}"}
    printed = subprocess.check_output(["bash", "-c", script, "-", *expected], env=env, text=True)
    assert printed.splitlines() == list(expected.values())
