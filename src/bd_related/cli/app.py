"""The commands. Each imports what it needs when it runs, so that none pays for another."""

import os
from typing import Annotated, Literal

import typer
from typer import Argument, Option

from bd_related import __version__
from bd_related.cli import output, queries
from bd_related.cli.evaluation import evaluation
from bd_related.cli.options import HERE, AsOf, Count, Directory, Explain, Json, Model, NoVectors, TrackerFile

app = typer.Typer(
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
    subcommand_metavar="ID | COMMAND [ARGS]...",
)
Harness = Literal["claude", "codex", "gemini", "cursor"]
Target = Literal["agents", "shim", Harness]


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
      bd-related search fare rounding     what was decided about that
      bd-related decisions --since 7d     what was decided this week
      bd-related setup claude             show them to Claude Code at every claim
    """


@app.command()
def related(
    id: Annotated[str, Argument(metavar="ID", help="A ticket's ID, or any part of its hash.")],
    n: Count = 3,
    unlinked: Annotated[bool, Option("--unlinked", help="Leave out tickets that this one links to or names.")] = False,
    explain: Explain = False,
    as_of: AsOf = None,
    directory: Directory = HERE,
    tracker: TrackerFile = None,
    model: Model = None,
    no_vectors: NoVectors = False,
    as_json: Json = False,
) -> None:
    """The tickets that matter for this one; the same as `bd-related ID`.

    \b
    Examples:
      bd-related velo-p7t
      bd-related p7t --unlinked --explain
    """
    query = {"id": id, "n": n, "as_of": as_of, "unlinked": unlinked, "explain": explain}
    queries.answer(directory=directory, tracker=tracker, model=model, no_vectors=no_vectors, as_json=as_json, **query)


@app.command()
def search(
    text: Annotated[list[str], Argument(metavar="TEXT...", help="Words, a question, an identifier or an ID.")],
    n: Count = 10,
    status: Annotated[
        list[str] | None, Option("--status", metavar="NAME", help="Only with one of these statuses.")
    ] = None,
    label: Annotated[list[str] | None, Option("--label", metavar="NAME", help="Only with all of these labels.")] = None,
    type: Annotated[list[str] | None, Option("--type", metavar="NAME", help="Only of one of these types.")] = None,
    since: Annotated[
        str | None, Option("--since", metavar="TIME", help="Only active since a date, a time or 7d.")
    ] = None,
    explain: Explain = False,
    as_of: AsOf = None,
    directory: Directory = HERE,
    tracker: TrackerFile = None,
    model: Model = None,
    no_vectors: NoVectors = False,
    as_json: Json = False,
) -> None:
    """Search past decisions; also the check before filing a ticket.

    \b
    Examples:
      bd-related search why do we store cents
      bd-related search retry_policy --status closed --since 30d
      bd-related search -- --dry-run
    """
    query = {"text": " ".join(text), "n": n, "as_of": as_of, "explain": explain}
    query |= {"status": status, "label": label, "type": type, "since": since}
    queries.answer(directory=directory, tracker=tracker, model=model, no_vectors=no_vectors, as_json=as_json, **query)


@app.command()
def decisions(
    since: Annotated[str, Option("--since", metavar="TIME", help="A date, a time or an age.")] = "7d",
    n: Count = 200,
    as_of: AsOf = None,
    directory: Directory = HERE,
    tracker: TrackerFile = None,
    no_vectors: NoVectors = False,
    as_json: Json = False,
) -> None:
    """What was decided lately: newest first, grouped by epic.

    \b
    Example:
      bd-related decisions --since 2026-03-01
    """
    from bd_related.cli.reports import render_decisions
    from bd_related.tracker import open_tracker

    found = open_tracker(directory, tracker, vectors=False).decisions(since, n, as_of=as_of)
    output.show(found, lambda: render_decisions(found), as_json=as_json)


@app.command()
def index(
    rebuild: Annotated[bool, Option("--rebuild", help="Start over, vectors included.")] = False,
    directory: Directory = HERE,
    tracker: TrackerFile = None,
    model: Model = None,
    no_vectors: NoVectors = False,
    as_json: Json = False,
) -> None:
    """Bring everything up to date and wait for it.

    Queries do this by themselves in the background. After an interruption it goes on where it stopped.
    """
    from bd_related.cli.reports import render_status
    from bd_related.embed.models import remember_model
    from bd_related.tracker import open_tracker

    opened = open_tracker(directory, tracker, vectors=not no_vectors, model=model, remember=False)
    with output.progress_bars() as progress:
        done = opened.index(rebuild=rebuild, progress=progress)
    if model and opened.model:  # only once it has worked
        remember_model(opened.model, opened.source.cache)
    output.show(done, lambda: render_status(done), as_json=as_json)


@app.command()
def status(
    directory: Directory = HERE,
    tracker: TrackerFile = None,
    model: Model = None,
    no_vectors: NoVectors = False,
    as_json: Json = False,
) -> None:
    """The source and its age, counts, vectors done and the model."""
    from bd_related.cli.reports import render_status
    from bd_related.tracker import open_tracker

    found = open_tracker(directory, tracker, vectors=not no_vectors, model=model, remember=False).status()
    output.show(found, lambda: render_status(found), as_json=as_json)


app.add_typer(evaluation, name="eval")


@app.command()
def setup(
    target: Annotated[Target, Argument(help="A harness's hook, lines in AGENTS.md, or the `bd related` shim.")],
    remove: Annotated[bool, Option("--remove", help="Take it out again.")] = False,
    directory: Directory = HERE,
    as_json: Json = False,
) -> None:
    """Put related tickets in front of agents, and show what that changed.

    \b
    Examples:
      bd-related setup claude
      bd-related setup shim --remove
    """
    from bd_related.agents.install.setup import project_root, set_up_guide, set_up_hook
    from bd_related.agents.install.shim import set_up_shim

    if target == "shim":
        changes = set_up_shim(remove=remove)
    elif target == "agents":
        changes = set_up_guide(project_root(directory), remove=remove)
    else:
        changes = set_up_hook(project_root(directory), target, remove=remove)
    if as_json:
        output.print_json({"changes": changes})
    else:
        print(changes)


@app.command()
def hook(harness: Annotated[Harness, Argument(help="Whose JSON is on stdin.")], no_vectors: NoVectors = False) -> None:
    """Answer a harness after a tool call. `setup` installs this; it always exits 0."""
    from bd_related.agents.hook.main import main

    main([harness, *["--no-vectors"] * no_vectors])


@app.command()
def mcp(
    directory: Directory = HERE, tracker: TrackerFile = None, model: Model = None, no_vectors: NoVectors = False
) -> None:
    """Offer `related` and `search` as MCP tools over stdio."""
    from bd_related.agents.mcp_server import serve_stdio
    from bd_related.tracker import open_tracker

    serve_stdio(lambda: open_tracker(directory, tracker, vectors=not no_vectors, model=model))


@app.command()
def serve(
    host: Annotated[str, Option("--host", help="Any address but loopback needs a token.")] = "127.0.0.1",
    port: Annotated[int, Option("--port", metavar="N", min=0, max=65535, help="0 takes a free one.")] = 7337,
    token: Annotated[str | None, Option("--token", help="Required of every request; also BD_RELATED_TOKEN.")] = None,
    directory: Directory = HERE,
    tracker: TrackerFile = None,
    model: Model = None,
    no_vectors: NoVectors = False,
) -> None:
    """Serve a read-only page and API for finding and following decisions."""
    from bd_related.tracker import open_tracker
    from bd_related.web.server import serve_forever

    opened = open_tracker(directory, tracker, vectors=not no_vectors, model=model)
    serve_forever(opened, host, port, token or os.environ.get("BD_RELATED_TOKEN"))
