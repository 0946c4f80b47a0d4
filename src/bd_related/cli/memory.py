"""`bd-related memory`."""

from dataclasses import replace
from datetime import date
from typing import Annotated

import typer
from typer import Argument, Context, Option

from bd_related.cli.invocation import invocation, terminal
from bd_related.cli.options import HERE, Directory, Json, NoVectors
from bd_related.text.harmless import single_line

memory = typer.Typer(help="Load and look after the notes that `setup --memory` keeps.", rich_markup_mode=None)
_MOST_FOUND = 30


@memory.command()
def load(
    context: Context,
    text: Annotated[list[str] | None, Argument(metavar="[TEXT...]", help="Only what bears on this.")] = None,
    budget: Annotated[int, Option("--budget", metavar="N", min=400, help="The most characters to print.")] = 8000,
    directory: Directory = HERE,
    no_vectors: NoVectors = False,
    as_json: Json = False,
) -> None:
    """Print the long memory and the latest days, or the notes that bear on a text."""
    from bd_related.agents.install.setup import project_root
    from bd_related.memory import reports

    memory = reports.existing_memory(project_root(directory))
    if words := " ".join(text or ()).strip():
        answer = invocation(context).open(directory, None, None, no_vectors).search(words, _MOST_FOUND, type="note")
        found = reports.load_found(memory, answer, budget)
    else:
        found = reports.load(memory, budget)
    terminal(context).show(found, lambda: found.text, as_json=as_json)


@memory.command()
def status(context: Context, directory: Directory = HERE, as_json: Json = False) -> None:
    """Its sizes, how often a turn left a note, and what had to be decided again."""
    from bd_related.agents.install.health import memory_problems
    from bd_related.agents.install.setup import project_root
    from bd_related.borrowed.settings import config_folder
    from bd_related.memory import reports
    from bd_related.memory.capture import Capture
    from bd_related.memory.folder import memory_root
    from bd_related.sources.settings import load_settings

    root = memory_root(project_root(directory))
    most_lines = load_settings(root / ".beads").memory_lines
    found = reports.status_of(reports.existing_memory(root), Capture(config_folder(), root), most_lines)
    found = replace(found, warnings=[*found.warnings, *memory_problems(project_root(directory))])
    share = "" if found.share_kept is None else f" ({found.share_kept:.0%})"
    rows = {
        "Written by": ", ".join(found.harnesses) or "no harness of yours",
        "Long memory": f"{found.long_notes:,} notes in {found.long_lines:,} of {found.memory_lines:,} lines",
        "Days": f"{found.days:,}, with {found.day_notes:,} notes",
        "Retired": f"{found.retired_notes:,}",
        "Turns": f"{found.turns:,}, of which {found.turns_kept:,}{share} had something to keep",
        "Made again": f"{len(found.made_again):,} that had been retired"
        + "; raise memory_lines" * bool(found.made_again),
    }
    lines = [
        *(f"{name:12} {value}" for name, value in rows.items()),
        *(f"  {single_line(n, 160)}" for n in found.made_again),
    ]
    terminal(context).show(found, lambda: "\n".join(lines), as_json=as_json)


@memory.command()
def consolidate(context: Context, directory: Directory = HERE, as_json: Json = False) -> None:
    """Merge repeats now, and retire the oldest notes if the long memory is over its limit."""
    from bd_related.agents.install.setup import project_root
    from bd_related.memory import consolidation, reports
    from bd_related.sources.settings import load_settings

    found = reports.existing_memory(project_root(directory))
    with found.locked():
        left = consolidation.consolidate(found, load_settings(found.root / ".beads").memory_lines, str(date.today()))
    counts = {reason.lower(): count for reason, count in left.items()}
    if as_json:
        terminal(context).print_json({"retired": counts})
    else:
        terminal(context).print(f"Retired: {counts['repeats']:,} repeats, {counts['old']:,} old")
