"""The commands. Each imports what it needs when it runs, so that none pays for another."""

import os
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated, Literal

import typer
from typer import Argument, Context, Option

from bd_related import __version__
from bd_related.answers.render import render_answer
from bd_related.answers.types import Answer
from bd_related.cli import output
from bd_related.cli.evaluation import evaluation
from bd_related.cli.invocation import invocation, terminal
from bd_related.cli.memory import memory as memory_commands
from bd_related.cli.options import (
    HERE,
    AsOf,
    Count,
    Directory,
    Explain,
    Guest,
    Id,
    Json,
    Labels,
    Model,
    NoVectors,
    TrackerFile,
)
from bd_related.errors import BdRelatedError
from bd_related.text.harmless import single_line

if TYPE_CHECKING:
    from bd_related.tracker import Tracker

app = typer.Typer(
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
    subcommand_metavar="ID | COMMAND [ARGS]...",
)
Harness = Literal["claude", "codex", "gemini", "cursor", "opencode"]
Target = Literal["agents", "shim", Harness]


def _version(wanted: bool) -> None:
    if wanted:
        print(f"bd-related {__version__}")
        raise typer.Exit


def _show_answer(context: Context, opened: "Tracker", answer: Answer, as_json: bool) -> None:
    answer = replace(answer, warnings=[*opened.news(), *answer.warnings])
    terminal(context).show(answer, lambda: render_answer(answer), as_json=as_json)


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
    context: Context,
    id: Id,
    n: Count = 3,
    unlinked: Annotated[bool, Option("--unlinked", help="Leave out tickets that this one links to or names.")] = False,
    explain: Explain = False,
    why_not: Annotated[
        str | None, Option("--why-not", metavar="OTHER", help="Where OTHER ranked, and what it lacked.")
    ] = None,
    as_of: Annotated[
        str | None,
        Option("--as-of", metavar="TIME", help="The tracker as it stood then: a date, a time, 7d or `claim`."),
    ] = None,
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
    opened = invocation(context).open(directory, tracker, model, no_vectors)
    if why_not is not None:
        from bd_related.cli.reports import render_why_not

        found = opened.why_not(id, why_not, n, as_of=as_of, unlinked=unlinked)
        terminal(context).show(found, lambda: render_why_not(found), as_json=as_json)
        return
    _show_answer(context, opened, opened.related(id, n, as_of=as_of, unlinked=unlinked, explain=explain), as_json)


@app.command()
def search(
    context: Context,
    text: Annotated[list[str], Argument(metavar="TEXT...", help="Words, a question, an identifier or an ID.")],
    n: Count = 10,
    status: Annotated[
        list[str] | None, Option("--status", metavar="NAME", help="Only with one of these statuses.")
    ] = None,
    label: Labels = None,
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
      bd-related search '"hold queue"' -redis
      bd-related search -- --dry-run
    """
    opened = invocation(context).open(directory, tracker, model, no_vectors)
    found = opened.search(
        " ".join(text), n, as_of=as_of, status=status, label=label, type=type, since=since, explain=explain
    )
    _show_answer(context, opened, found, as_json)


@app.command()
def file(
    context: Context,
    paths: Annotated[list[str], Argument(metavar="PATH...", help="Files or folders, also deleted ones.")],
    n: Count = 5,
    as_of: AsOf = None,
    directory: Directory = HERE,
    tracker: TrackerFile = None,
    no_vectors: NoVectors = False,
    as_json: Json = False,
) -> None:
    """What was decided about these files or folders, and who is at work on them.

    \b
    Example:
      bd-related file db/migrations src/fares.py
    """
    opened = invocation(context).open(directory, tracker, None, no_vectors=True)
    _show_answer(context, opened, opened.file(paths, n, as_of=as_of), as_json)


@app.command()
def decisions(
    context: Context,
    since: Annotated[str, Option("--since", metavar="TIME", help="A date, a time or an age.")] = "7d",
    n: Count = 200,
    offset: Annotated[int, Option("--offset", metavar="N", min=0, help="Skip so many of the newest.")] = 0,
    order: Annotated[Literal["epic", "date"], Option("--order", help="Grouped by epic, or newest first.")] = "epic",
    epic: Annotated[str, Option("--epic", metavar="ID", show_default=False, help="Only below this ticket.")] = "",
    label: Labels = None,
    only_open: Annotated[bool, Option("--open", help="Only those that leave something open.")] = False,
    full: Annotated[bool, Option("--full", help="Quote each in full.")] = False,
    as_of: AsOf = None,
    directory: Directory = HERE,
    tracker: TrackerFile = None,
    no_vectors: NoVectors = False,
    as_json: Json = False,
) -> None:
    """What was decided lately.

    \b
    Example:
      bd-related decisions --since 2026-03-01 --order date --full
    """
    from bd_related.answers.decisions import Listing
    from bd_related.cli.reports import render_decisions

    opened = invocation(context).open(directory, tracker, None, no_vectors=True)
    found = opened.decisions(since, Listing(n, offset, order, only_open, full), as_of=as_of, epic=epic, label=label)
    terminal(context).show(found, lambda: render_decisions(found), as_json=as_json)


@app.command()
def review(
    context: Context,
    ids: Annotated[list[str] | None, Argument(metavar="[ID...]", help="With --done or --undo.")] = None,
    done: Annotated[bool, Option("--done", help="Mark these as seen.")] = False,
    undo: Annotated[bool, Option("--undo", help="Take their marks away.")] = False,
    since: Annotated[str | None, Option("--since", metavar="TIME", help="Only since a date, a time or 7d.")] = None,
    n: Count = 10,
    directory: Directory = HERE,
    tracker: TrackerFile = None,
    no_vectors: NoVectors = False,
    as_json: Json = False,
) -> None:
    """The decisions that nobody has marked as seen, riskiest first.

    \b
    Examples:
      bd-related review --since 7d
      bd-related review --done velo-h9x velo-y3m
    """
    from bd_related.cli.reports import render_review

    if (done and undo) or bool(ids) != (done or undo):
        raise BdRelatedError("give IDs with either --done or --undo, or neither to list what waits")
    opened = invocation(context).open(directory, tracker, None, no_vectors=True)
    if not ids:
        found = opened.review(n, since)
        terminal(context).show(found, lambda: render_review(found), as_json=as_json)
    elif as_json:
        terminal(context).print_json({"seen" if done else "unseen": opened.mark(ids, seen=done)})
    else:
        terminal(context).print(
            single_line(f"Marked as {'seen' if done else 'not seen'}: {', '.join(opened.mark(ids, seen=done))}")
        )


@app.command()
def show(
    context: Context,
    id: Id,
    directory: Directory = HERE,
    tracker: TrackerFile = None,
    no_vectors: NoVectors = False,
    as_json: Json = False,
) -> None:
    """A ticket's whole text; also of one that has left the tracker, and what was erased from it."""
    from bd_related.cli.reports import render_shown

    found = invocation(context).open(directory, tracker, None, no_vectors=True).show(id)
    terminal(context).show(found, lambda: render_shown(found), as_json=as_json)


@app.command()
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


@app.command()
def index(
    context: Context,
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
    from bd_related.index.cores import using_all_cores

    opened = invocation(context).open(directory, tracker, model, no_vectors, remember=False)
    with output.progress_bars() as progress, using_all_cores():
        done = opened.index(rebuild=rebuild, progress=progress)
    if model and opened.model:  # only once it has worked
        remember_model(opened.model, opened.source.cache)
    terminal(context).show(done, lambda: render_status(done), as_json=as_json)


@app.command()
def status(
    context: Context,
    directory: Directory = HERE,
    tracker: TrackerFile = None,
    model: Model = None,
    no_vectors: NoVectors = False,
    as_json: Json = False,
) -> None:
    """The source and its age, counts, vectors done, the model and the resident process."""
    from bd_related.cli.reports import render_status

    found = invocation(context).open(directory, tracker, model, no_vectors, remember=False).status()
    terminal(context).show(found, lambda: render_status(found), as_json=as_json)


@app.command()
def stop(context: Context, directory: Directory = HERE, tracker: TrackerFile = None, as_json: Json = False) -> None:
    """End this workspace's resident process. The next query starts a new one."""
    from bd_related.resident import control

    stopped = control.stop(invocation(context).host().source(directory, tracker, "").cache)
    if as_json:
        terminal(context).print_json({"stopped": stopped})
    else:
        terminal(context).print("Stopped the resident process." if stopped else "No resident process is running.")


app.add_typer(memory_commands, name="memory")
app.add_typer(evaluation, name="eval")


@app.command()
def setup(
    context: Context,
    target: Annotated[Target, Argument(help="A harness's hook, lines in AGENTS.md, or the `bd related` shim.")],
    user: Annotated[bool, Option("--user", help="Install the hook for all your projects.")] = False,
    memory: Annotated[
        bool, Option("--memory", help="Keep notes from the end of each turn, for you in this project.")
    ] = False,
    remove: Annotated[bool, Option("--remove", help="Take it out again.")] = False,
    directory: Directory = HERE,
    as_json: Json = False,
) -> None:
    """Put related tickets in front of agents, and show what that changed.

    \b
    Examples:
      bd-related setup claude
      bd-related setup gemini --user
      bd-related setup shim --remove
    """
    from bd_related.agents.install.setup import set_up

    changes = set_up(target, directory, user=user, memory=memory, remove=remove)
    if as_json:
        terminal(context).print_json({"changes": changes})
    else:
        terminal(context).print(changes)


@app.command()
def hook(
    context: Context,
    harness: Annotated[Harness, Argument(help="Whose JSON is on stdin.")],
    user: Guest = False,
    memory: Annotated[
        str | None, Option("--memory", metavar="DIR", help="A turn has ended; DIR is your configuration folder.")
    ] = None,
    no_vectors: NoVectors = False,
) -> None:
    """Answer a harness after a tool call. `setup` installs this; it always exits 0."""
    from bd_related.agents.hook import main, reply

    run = invocation(context)
    if run.given is None:
        main.main(
            [harness, *["--user"] * user, *["--no-vectors"] * no_vectors, *["--memory", memory or ""] * bool(memory)]
        )
    else:
        options = reply.Options(harness, vectors=not no_vectors, guest=user)
        run.terminal.out.buffer.write(reply.reply_to(run.given, options, run.host().caller, run.host, run.terminal.err))


@app.command()
def mcp(
    context: Context,
    user: Guest = False,
    directory: Directory = HERE,
    tracker: TrackerFile = None,
    model: Model = None,
    no_vectors: NoVectors = False,
) -> None:
    """Offer `related`, `search` and `file` as MCP tools over stdio."""
    from bd_related.agents.mcp_server import serve_stdio
    from bd_related.tracker import open_tracker

    host = invocation(context).host()
    host.caller = replace(host.caller, guest=user)
    serve_stdio(lambda: open_tracker(directory, tracker, vectors=not no_vectors, model=model, host=host))


@app.command()
def serve(
    context: Context,
    host: Annotated[str, Option("--host", help="Any address but loopback needs a token.")] = "127.0.0.1",
    write: Annotated[bool, Option("--write", help="Let the page change tickets through bd, and mark reviews.")] = False,
    port: Annotated[int, Option("--port", metavar="N", min=0, max=65535, help="0 takes a free one.")] = 7337,
    token: Annotated[str | None, Option("--token", help="Required of every request; also BD_RELATED_TOKEN.")] = None,
    directory: Directory = HERE,
    tracker: TrackerFile = None,
    model: Model = None,
    no_vectors: NoVectors = False,
) -> None:
    """Serve a page and an API for finding decisions and steering the work."""
    from bd_related.web.server import serve_forever

    opened = invocation(context).open(directory, tracker, model, no_vectors)
    serve_forever(opened, host, port, token or os.environ.get("BD_RELATED_TOKEN"), write=write)
