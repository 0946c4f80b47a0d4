"""The commands that ask the tracker something."""

from dataclasses import replace
from typing import TYPE_CHECKING, Annotated, Literal, TypeVar

import typer
from typer import Argument, Context, Option

from bd_related.answers.render import render_answer
from bd_related.answers.types import Answer, Report
from bd_related.cli.invocation import invocation, terminal
from bd_related.cli.options import (
    HERE,
    AsOf,
    ClaimAsOf,
    Count,
    Directory,
    Explain,
    Id,
    Json,
    Judge,
    Labels,
    Model,
    NoVectors,
    TrackerFile,
)
from bd_related.errors import BdRelatedError

if TYPE_CHECKING:
    from bd_related.tracker import Tracker

commands = typer.Typer()
AnyReport = TypeVar("AnyReport", bound=Report)


def with_news(opened: "Tracker", report: AnyReport) -> AnyReport:
    return replace(report, warnings=[*opened.news(), *report.warnings])


def _show_answer(context: Context, opened: "Tracker", answer: Answer, as_json: bool) -> None:
    answer = with_news(opened, answer)
    terminal(context).show(answer, lambda: render_answer(answer), as_json=as_json)


@commands.command(context_settings={"allow_extra_args": True})
def related(
    context: Context,
    id: Id,
    n: Count = 3,
    unlinked: Annotated[bool, Option("--unlinked", help="Leave out tickets that this one links to or names.")] = False,
    explain: Explain = False,
    judge: Judge = False,
    why_not: Annotated[
        str | None, Option("--why-not", metavar="OTHER", help="Where OTHER ranked, and what it lacked.")
    ] = None,
    as_of: ClaimAsOf = None,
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
    if context.args:
        raise BdRelatedError(f"{id!r} is no command, and only one ID is taken; for words, use `bd-related search TEXT`")
    if judge and (explain or why_not is not None):
        raise BdRelatedError("--explain and --why-not tell of the local ranking; leave out --judge")
    opened = invocation(context).open(directory, tracker, model, no_vectors)
    if why_not is not None:
        from bd_related.cli.reports import render_why_not

        found = opened.why_not(id, why_not, n, as_of=as_of, unlinked=unlinked)
        terminal(context).show(found, lambda: render_why_not(found), as_json=as_json)
        return
    answer = opened.related(id, n, as_of=as_of, unlinked=unlinked, explain=explain, judge=judge)
    _show_answer(context, opened, answer, as_json)


@commands.command()
def ask(
    context: Context,
    id: Id,
    searches: Annotated[list[str], Argument(metavar="SEARCH...", help="Up to eight, each a few words in quotes.")],
    as_of: ClaimAsOf = None,
    directory: Directory = HERE,
    no_vectors: NoVectors = False,
    as_json: Json = False,
) -> None:
    """Look up what a claimed ticket touches in passing, in the words an earlier ticket would use.

    It only reads, and leaves out what the hook says at the claim.

    \b
    Example:
      bd-related ask velo-p7t "account deletion" "logging personal data"
    """
    from bd_related.answers.render import render_asks

    opened = invocation(context).open(directory, None, None, no_vectors, downloads=False)
    answer = opened.ask(id, searches, as_of=as_of)
    terminal(context).show(answer, lambda: render_asks(answer), as_json=as_json)


@commands.command()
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
    judge: Judge = False,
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
        " ".join(text), n, as_of=as_of, status=status, label=label, type=type, since=since, explain=explain, judge=judge
    )
    _show_answer(context, opened, found, as_json)


@commands.command()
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


@commands.command()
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
    found = with_news(opened, found)
    terminal(context).show(found, lambda: render_decisions(found), as_json=as_json)


@commands.command()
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

    opened = invocation(context).open(directory, tracker, None, no_vectors=True)
    found = with_news(opened, opened.show(id))
    terminal(context).show(found, lambda: render_shown(found), as_json=as_json)
