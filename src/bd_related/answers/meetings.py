"""What the hook says when one agent's work meets another's: a number, a file or a decision."""

import shlex
from collections.abc import Sequence

from bd_related.answers.holders import holder_of
from bd_related.answers.quotes import single_quote
from bd_related.answers.render import dated_quotation, heading, holder_line
from bd_related.answers.types import Summary
from bd_related.index.view import View
from bd_related.review.contradictions import Contradiction
from bd_related.team.rivals import Rival
from bd_related.team.series.known import Holding
from bd_related.text.harmless import quotable, single_line

_PATH, _TITLE, _OWN_WORDS = 120, 50, 110


def of_a_clash(view: View, path: str, holding: Holding, own: str) -> str:
    held = f" {own} is held for your ticket." * bool(own)
    return f"The number of {single_line(path, _PATH)} clashes: {holder_line(holder_of(view, holding))}.{held}"


def of_rivals(view: View, path: str, rivals: Sequence[Rival]) -> str:
    lines = [f"{single_line(path, _PATH)} also has changes that are not merged yet:"]
    for worktree, row in rivals:
        where = f"in the worktree {single_line(str(worktree), _PATH)}"
        if row < 0:
            lines.append(f"{where}, whose ticket is not known")
        else:
            ticket = Summary.of(view.document(row))
            by = f", {single_line(ticket.assignee, _TITLE)}" if ticket.closed_at and ticket.assignee else ""
            lines.append(f"{heading(ticket, _TITLE)}{by}, {where}")
    return "\n".join(lines)


def of_a_contradiction(view: View, id: str, found: Contradiction) -> str:
    """Only the user's model can tell a conflict; the local judge knows no more than that the matter is the same."""
    earlier, own = Summary.of(view.document(found.row)), single_line(id, 60)
    verb = "conflicts with" if found.judged else "is on the same matter as"
    lines = [f'What you wrote on {own}, "{quotable(single_line(found.text, _OWN_WORDS))}", {verb}:']
    lines += [heading(earlier, _TITLE), f"  {dated_quotation(single_quote(view, found.row, found.statement))}"]
    question = "Which holds?" if found.judged else "If the two differ, which holds?"
    if not earlier.is_ticket:
        return "\n".join([*lines, f"{question} If yours does, that record needs a change."])
    old, new = shlex.quote(single_line(earlier.id, 60)), shlex.quote(own)
    # `bd supersede` also closes the old ticket.
    command = f"bd supersede {old} --with {new}" if earlier.closed_at else f"bd dep add {old} {new} --type supersedes"
    return "\n".join([*lines, f"{question} If yours does, this records it: {command}"])
