"""The commands that look after the index, the archive and the resident process."""

from typing import Annotated

import typer
from typer import Argument, Context, Option

from bd_related.cli import output
from bd_related.cli.invocation import invocation, terminal
from bd_related.cli.options import (
    HERE,
    Count,
    Directory,
    Json,
    Model,
    NoVectors,
    TrackerFile,
)
from bd_related.text.harmless import single_line

commands = typer.Typer()


@commands.command()
def forget(
    context: Context,
    ids: Annotated[list[str], Argument(metavar="ID...", help="Whole IDs.")],
    directory: Directory = HERE,
    no_vectors: NoVectors = False,
    as_json: Json = False,
) -> None:
    """Take tickets out of the archive for good.

    Their IDs go into .beads/related-forgotten.txt. Commit that, so that no clone recovers them.
    """
    forgotten, warnings = invocation(context).open(directory, None, None, no_vectors=True).forget(ids)
    if as_json:
        terminal(context).print_json({"forgotten": forgotten, "warnings": warnings})
    else:
        named = single_line(", ".join(forgotten))
        terminal(context).print(f"Forgot {named}. Commit .beads/related-forgotten.txt, so that no clone recovers them.")
        terminal(context).warn(warnings)


@commands.command()
def index(
    context: Context,
    rebuild: Annotated[bool, Option("--rebuild", help="Start over, vectors included.")] = False,
    judge: Annotated[bool, Option("--judge", help="Have your own model read the older closed tickets too.")] = False,
    directory: Directory = HERE,
    tracker: TrackerFile = None,
    model: Model = None,
    no_vectors: NoVectors = False,
    as_json: Json = False,
) -> None:
    """Bring everything up to date and wait for it.

    Queries do this by themselves in the background. After an interruption it goes on where it stopped.
    """
    from bd_related.cli.state import render_status
    from bd_related.embed.models import remember_model
    from bd_related.index.cores import using_all_cores

    def announce(count: int) -> None:
        print(f"Sending {count:,} closed tickets to the judge, several in each call.", file=terminal(context).err)

    opened = invocation(context).open(directory, tracker, model, no_vectors, remember=False)
    with output.progress_bars() as progress, using_all_cores():
        done = opened.index(rebuild=rebuild, progress=progress, judge=announce if judge else None)
    if model and opened.model:  # only once it has worked
        remember_model(opened.model, opened.source.cache)
    terminal(context).show(done, lambda: render_status(done), as_json=as_json)


@commands.command()
def status(
    context: Context,
    directory: Directory = HERE,
    tracker: TrackerFile = None,
    model: Model = None,
    no_vectors: NoVectors = False,
    as_json: Json = False,
) -> None:
    """The tracker and its index, the hooks, the judge and the memory; and how to mend what is wrong."""
    from bd_related.agents.install.health import with_health
    from bd_related.cli.state import render_status

    opened = invocation(context).open(directory, tracker, model, no_vectors, remember=False)
    found = with_health(opened.status(), opened.source, directory)
    terminal(context).show(found, lambda: render_status(found), as_json=as_json)


@commands.command()
def log(
    context: Context,
    id: Annotated[str | None, Argument(metavar="[ID]", help="Only for this ticket's agents, with the texts.")] = None,
    since: Annotated[str, Option("--since", metavar="TIME", help="A date, a time or an age.")] = "7d",
    n: Count = 20,
    directory: Directory = HERE,
    no_vectors: NoVectors = False,
    as_json: Json = False,
) -> None:
    """What the hook told which agent, when it was silent or failed, and what became of it."""
    from bd_related.cli.state import render_log

    found = invocation(context).open(directory, None, None, no_vectors=True).log(since, n, id)
    terminal(context).show(found, lambda: render_log(found, with_texts=id is not None), as_json=as_json)


@commands.command()
def stop(context: Context, directory: Directory = HERE, tracker: TrackerFile = None, as_json: Json = False) -> None:
    """End this workspace's resident process. The next query starts a new one."""
    from bd_related.resident import control

    stopped = control.stop(invocation(context).host().source(directory, tracker, "").cache)
    if as_json:
        terminal(context).print_json({"stopped": stopped})
    else:
        terminal(context).print("Stopped the resident process." if stopped else "No resident process is running.")
