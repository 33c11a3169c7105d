"""The `axiomatic` command."""

import os
from importlib import import_module
from typing import Any

import click

from axiomatic.cli import commands
from axiomatic.cli.process import exit_statuses, prepare


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(name[:-3] for name in os.listdir(commands.__path__[0]) if not name.startswith("_"))

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        command: click.Command = import_module(f"{commands.__name__}.{cmd_name}").command
        return command

    def resolve_command(self, ctx: click.Context, args: list[str]) -> Any:
        ctx.meta["arguments"] = list(args)  # As typed: click forgets their order.
        return super().resolve_command(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        with exit_statuses(passing=(click.ClickException, click.Abort, click.exceptions.Exit)):
            return super().invoke(ctx)


@click.group(
    cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100}
)
@click.version_option(package_name="axiomatic-checker")
def cli() -> None:
    """Check concurrent programs under weak memory models.

    Commands take .c, .cpp, .ll, .litmus, .ax and .txt files, folders, @index files, and names from the
    catalogue.

    \b
    For completion, put one of these in your shell's start-up file:
      eval "$(_AXIOMATIC_COMPLETE=bash_source axiomatic)"
      eval "$(_AXIOMATIC_COMPLETE=zsh_source axiomatic)"
      _AXIOMATIC_COMPLETE=fish_source axiomatic | source

    \b
    Examples:
      axiomatic run tests/
      axiomatic check SB -m tso
    """


def main() -> None:
    prepare()
    with exit_statuses():  # For what click prints itself, such as --help.
        cli()
