"""The `nutchpy` program: finds the command, runs it, and turns failures into one line."""

import gc
import importlib
import os
import signal
import sys
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, NoReturn

import click

from nutchpy import __version__
from nutchpy.cli import nutch2
from nutchpy.cli.aliases import command_name
from nutchpy.cli.support.output import complain
from nutchpy.cli.support.streams import CUT_OFF, FAILURE, StandardStreams
from nutchpy.errors import NutchError

if TYPE_CHECKING:
    from click.shell_completion import CompletionItem

GROUPS = ("cycle", "searching", "reading", "checking", "tools")
_ROOT = Path(__file__).parent


@cache
def command_files() -> dict[str, Path]:
    """Each module of a group's folder is the command of its name, unless it starts with `_`."""
    paths = (path for group in GROUPS for path in sorted((_ROOT / group).glob("[!_]*.py")))
    return {path.stem.rstrip("_"): path for path in paths}


def summary(path: Path) -> str:
    """The first line of a module's docstring, read without the cost of importing it."""
    with path.open(encoding="utf-8") as file:
        return file.readline().strip().strip('"')


def _load(package: str, module: str) -> click.Command:
    command: click.Command = importlib.import_module(f"nutchpy.cli.{package}.{module}").command
    return command


def _complete_text_as_paths(command: click.Command) -> None:
    """Seeds are declared as text, since they may be URLs, but should complete as paths."""
    for param in command.params:
        if param.type is click.STRING:
            param.type = click.Path()


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(command_files())

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        path = command_files().get(command_name(cmd_name))
        if path is None:
            if ctx.resilient_parsing:
                return None
            import difflib

            close = difflib.get_close_matches(command_name(cmd_name), command_files(), 1)
            hint = f"; did you mean {close[0]}?" if close else ""
            raise click.UsageError(f"unknown command {cmd_name}{hint}", ctx)
        command = _load(path.parent.name, path.stem)
        if path.stem in nutch2.SYNOPSES:
            command.epilog = nutch2.mention(path.stem)
        return command

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        typed, command, rest = super().resolve_command(ctx, args)
        if command and command.name in nutch2.SYNOPSES and nutch2.is_2x_form(command, rest):
            command = _load("nutch2", command.name)
        if command and ctx.resilient_parsing:
            _complete_text_as_paths(command)
        return typed, command, rest

    def shell_complete(self, ctx: click.Context, incomplete: str) -> list["CompletionItem"]:
        """Click's own would import every command for its summary."""
        from click.shell_completion import CompletionItem

        files = sorted(item for item in command_files().items() if item[0].startswith(incomplete))
        names = [CompletionItem(name, help=summary(path)) for name, path in files]
        return names + click.Command.shell_complete(self, ctx, incomplete)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for group in GROUPS:
            files = command_files().items()
            rows = [(name, summary(path)) for name, path in files if path.parent.name == group]
            if rows:
                with formatter.section(summary(_ROOT / group / "__init__.py").rstrip(".")):
                    formatter.write_dl(rows)


@click.group(
    "nutchpy",
    cls=Commands,
    context_settings={"help_option_names": ["-h", "-help", "--help"], "max_content_width": 100},
)
@click.version_option(__version__, "-version", "--version", message="nutchpy %(version)s")
def nutchpy() -> None:
    """Crawl the web as Apache Nutch does, and search what you crawled.

    \b
    Example: nutchpy crawl urls -dir crawl -depth 3 -topN 10
    `nutchpy COMMAND -help` describes a command.
    """


def _command_first(args: list[str]) -> list[str]:
    """Move settings that stand before the command's name to after it."""
    count = 0
    while count < len(args) and args[count].startswith(("-D", "-conf")):
        count += 2 if args[count] in ("-D", "-conf") else 1
    args = [*args[count : count + 1], *args[:count], *args[count + 1 :]]
    if args[:1] == ["help"]:
        return [*args[1:], "-help"]
    return [*args[:1], "-help"] if args[1:] == ["-h"] else args


def run(args: list[str]) -> int:
    """Run one command line. Returns the exit status."""
    try:
        try:
            nutchpy.main(_command_first(args), "nutchpy", standalone_mode=False)
        except click.Abort as abort:
            raise abort.__cause__ or abort from None
    except click.exceptions.NoArgsIsHelpError as error:
        sys.stderr.write(f"{error.format_message()}\n")
        return FAILURE
    except click.UsageError as error:
        where = error.ctx.command_path if error.ctx else "nutchpy"
        return _fail(f"{error.format_message().rstrip('.')} (see `{where} -help`)")
    except NutchError as error:
        return _fail(str(error))
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        return _fail(f"{place}{error.strerror or error}")
    except KeyboardInterrupt as interruption:
        _fail("stopped; what was finished is kept. Run it again on the same folder to go on")
        return 128 + int(getattr(interruption, "signal_number", signal.SIGINT))
    except SystemExit as request:
        # Click answers a broken pipe with 1, which scripts would take for "nothing is due".
        if isinstance(request.__context__, BrokenPipeError):
            return CUT_OFF
        return _fail(request.code) if isinstance(request.code, str) else request.code or 0
    except Exception as error:
        if sys.flags.dev_mode:
            raise
        return _fail(_describe_bug(error))
    return 0


def _describe_bug(error: Exception) -> str:
    import traceback

    frame = traceback.extract_tb(error.__traceback__)[-1]
    return (
        f"internal error at {Path(frame.filename).name}:{frame.lineno}: {type(error).__name__}: "
        f"{error} (PYTHONDEVMODE=1 shows how it came about)"
    )


def _fail(message: str) -> int:
    complain(message)
    return FAILURE


def main() -> NoReturn:
    streams = StandardStreams()
    # NumPy's idle threads would each spin for a tenth of a second, while the workers start.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "16")
    gc.set_threshold(50_000)  # steps make many short-lived records and few cycles
    status = streams.finish(run(sys.argv[1:]))
    # Everything is committed. Abandoned requests and queries must not hold up the exit.
    os._exit(status)
