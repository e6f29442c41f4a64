"""Print the script that makes a shell complete commands and flags."""

import click
from click.shell_completion import get_completion_class

from nutchpy.cli.support.flags import NutchCommand
from nutchpy.cli.support.output import say


@click.command("completion", cls=NutchCommand, context_settings={"help_option_names": ["-help"]})
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
@click.pass_context
def command(ctx: click.Context, shell: str) -> None:
    """Print the script that makes this shell complete nutchpy's commands, flags and paths.

    Example: nutchpy completion bash >> ~/.bashrc
    """
    completion = get_completion_class(shell)
    assert completion
    say(completion(ctx.find_root().command, {}, "nutchpy", "_NUTCHPY_COMPLETE").source())
