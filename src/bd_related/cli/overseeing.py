"""The commands by which a person has the last word."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Context, Option

from bd_related.cli.asking import with_news
from bd_related.cli.invocation import invocation, terminal
from bd_related.cli.options import HERE, Count, Directory, Json, NoVectors, TrackerFile
from bd_related.errors import BdRelatedError
from bd_related.sources.verdicts import VERDICTS_FILE, Verdict
from bd_related.text.harmless import single_line
from bd_related.times import to_seconds

commands = typer.Typer()

Target = Annotated[str, Argument(metavar="ID", help="A ticket, a commit's hash, or a Markdown record.")]
Undo = Annotated[bool, Option("--undo", help="Take this verdict back.")]
Because = Annotated[str, Option("--because", metavar="TEXT", show_default=False, help="Why; agents are told it.")]
_NAMED = 10  # IDs, of those that one step has marked


@commands.command()
def review(
    context: Context,
    ids: Annotated[list[str] | None, Argument(metavar="[ID...]", help="With --done or --undo.")] = None,
    done: Annotated[bool, Option("--done", help="Mark as seen: these IDs, or all --before or --routine.")] = False,
    undo: Annotated[bool, Option("--undo", help="Take their marks away.")] = False,
    since: Annotated[str | None, Option("--since", metavar="TIME", help="Only since a date, a time or 7d.")] = None,
    before: Annotated[str | None, Option("--before", metavar="TIME", help="Only before one.")] = None,
    routine: Annotated[bool, Option("--routine", help="List the entries without a risk too, or mark those.")] = False,
    seen: Annotated[bool, Option("--seen", help="List what has been marked.")] = False,
    n: Count = 10,
    directory: Directory = HERE,
    tracker: TrackerFile = None,
    no_vectors: NoVectors = False,
    as_json: Json = False,
) -> None:
    """The decisions that nobody has marked as seen and that need a person, riskiest first.

    \b
    Examples:
      bd-related review --since 7d
      bd-related review --done velo-h9x velo-y3m
      bd-related review --done --before 2026-03-01
    """
    from bd_related import oversight
    from bd_related.answers.review import Period
    from bd_related.cli.reports import render_review

    is_many = bool(before or routine) and not ids
    if (done and undo) or (bool(ids) or (is_many and (done or undo))) != (done or undo):
        raise BdRelatedError(
            "give either --done or --undo with IDs, --before or --routine; or neither to list what waits"
        )
    opened = invocation(context).open(directory, tracker, None, no_vectors=True)
    period = Period(to_seconds(since), to_seconds(before))
    if not done and not undo:
        found = with_news(opened, oversight.review(opened, n, period, seen=seen))
        terminal(context).show(found, lambda: render_review(found, routine=routine, seen=seen), as_json=as_json)
        return
    agent = oversight.harness_of(invocation(context).host().caller)
    if ids:
        marked = oversight.mark(opened, ids, seen=done, agent=agent)
    else:
        marked = oversight.mark_many(opened, period, only_routine=routine, seen=done, agent=agent)
    if as_json:
        terminal(context).print_json({"seen" if done else "unseen": marked})
    else:
        named = ", ".join(marked) if 0 < len(marked) <= _NAMED else f"{len(marked):,} entries"
        terminal(context).print(single_line(f"Marked as {'seen' if done else 'not seen'}: {named}"))


@commands.command()
def pin(
    context: Context,
    id: Target,
    path: Annotated[list[str] | None, Option("--path", metavar="GLOB", help="At an edit of such a file.")] = None,
    when: Annotated[
        list[str] | None, Option("--when", metavar="WORDS", help="At a claim with all these words.")
    ] = None,
    statement: Annotated[
        str, Option("--statement", metavar="WORDS", show_default=False, help="Only the statement that has this text.")
    ] = "",
    because: Because = "",
    undo: Undo = False,
    directory: Directory = HERE,
    no_vectors: NoVectors = False,
    as_json: Json = False,
) -> None:
    """Always tell agents this, ahead of all else; without --path or --when, at any claim.

    \b
    Example:
      bd-related pin velo-e8m --when fare --when price --path "src/billing/**"
    """
    asked = Verdict(
        "pin", id, because=because, undo=undo, paths=(*(path or ()),), when=(*(when or ()),), statement=statement
    )
    _give(context, asked, directory, as_json)


@commands.command()
def retract(
    context: Context,
    id: Target,
    because: Because = "",
    undo: Undo = False,
    directory: Directory = HERE,
    no_vectors: NoVectors = False,
    as_json: Json = False,
) -> None:
    """Say that a decision no longer holds. Where it would be quoted, your reason is."""
    _give(context, Verdict("retract", id, because=because, undo=undo), directory, as_json)


@commands.command()
def mute(
    context: Context,
    id: Target,
    because: Because = "",
    undo: Undo = False,
    directory: Directory = HERE,
    no_vectors: NoVectors = False,
    as_json: Json = False,
) -> None:
    """Never volunteer this. A search still finds it."""
    _give(context, Verdict("mute", id, because=because, undo=undo), directory, as_json)


def _give(context: Context, asked: Verdict, directory: Path, as_json: bool) -> None:
    from bd_related.oversight import give_verdict

    opened = invocation(context).open(directory, None, None, no_vectors=True)
    id, outcome = give_verdict(opened, asked, invocation(context).host().caller)
    if as_json:
        terminal(context).print_json({"id": id, "verdict": asked.verdict, "undo": asked.undo, "message": outcome})
    else:
        terminal(context).print(f"{outcome} Commit .beads/{VERDICTS_FILE} and .beads/.gitattributes to share it.")
