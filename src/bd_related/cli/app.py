"""The program and its commands. Each command imports what it needs when it runs, so that none pays for another."""

from typing import Annotated

import typer
from typer import Option

from bd_related import __version__
from bd_related.cli import asking, connecting, evaluation, memory, overseeing, upkeep

app = typer.Typer(
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
    subcommand_metavar="ID | COMMAND [ARGS]...",
)
app.add_typer(asking.commands)
app.add_typer(overseeing.commands)
app.add_typer(upkeep.commands)
app.add_typer(connecting.commands)
app.add_typer(memory.memory, name="memory")
app.add_typer(evaluation.evaluation, name="eval")


def _version(wanted: bool) -> None:
    if wanted:
        print(f"bd-related {__version__}")
        raise typer.Exit


@app.callback()
def _main(
    version: Annotated[bool, Option("--version", callback=_version, is_eager=True, help="Print the version.")] = False,
) -> None:
    """Find the earlier Beads tickets that matter for one you claim, with their decisions quoted.

    \b
    Examples:
      bd-related velo-p7t                 the three tickets that matter for velo-p7t
      bd-related ask velo-p7t "logging"   what else binds that work
      bd-related search fare rounding     what was decided about that
      bd-related decisions --since 7d     what was decided this week
      bd-related setup claude             show them to Claude Code at every claim
    """
