"""What was decided about some files or folders."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from bd_related.answers.claims import Brief
from bd_related.answers.quotes import offer_of
from bd_related.answers.results import Draft, plain_result
from bd_related.answers.types import Result
from bd_related.index.view import View
from bd_related.retrieval.reversals import latest_first
from bd_related.team.bindings import STRONG, Binding, bindings_of
from bd_related.team.edits import Edit, bearing_on
from bd_related.team.paths import touches_of
from bd_related.text.passages import Field

_MOST_AT_WORK = 2  # tickets in progress, which stand before the others
_STRONG_CHARS, _WEAK_CHARS = 500, 220
_WORTH_QUOTING = 1.5  # a statement that is so far behind its document's best is padding, but in a close reason
_GENERATED = re.compile(
    r"(?:^|/)(?:[^/]*[.-]lock(?:\.\w+|b|file)?|go\.(?:work\.)?sum|npm-shrinkwrap\.json|Package\.resolved|\.beads/.*"
    r"|[^/]*\.min\.\w+)$"
)
_HOT_COMMITS, _HOT_SHARE = 10, 0.12  # a file that so many commits touch, and such a share of all, is about nothing
_LOOKED_AT = 8


def files_brief(view: View, history: View | None, paths: Sequence[str], n: int) -> Brief:
    """Work in progress first, then rules and caveats, then routine changes. Each path gets its turn."""
    found = [_standing(view, bindings_of(view, history, touches_of(history, path), routine=True)) for path in paths]
    in_turn = sorted(((place, p, b) for p, own in enumerate(found) for place, b in enumerate(own)), key=lambda e: e[:2])
    at_work = [entry for entry in in_turn if entry[2].view.in_progress[entry[2].row]][:_MOST_AT_WORK]
    drafts: dict[str, Draft[Result]] = {}
    for _, number, binding in [*at_work, *sorted(in_turn, key=lambda entry: entry[2].merit < STRONG)]:
        if len(drafts) < n and (id := binding.view.snapshot.id(binding.row)) not in drafts:
            drafts[id] = _draft(binding, paths[number])
    return Brief({"path": " ".join(paths)}, list(drafts.values()), [], None)


def edit_drafts(view: View, history: View | None, edit: Edit, claimed: str) -> list[Draft[Result]]:
    """Only real decisions, the best first; nothing for a lock file or a file that everything touches."""
    if _GENERATED.search(edit.path):
        return []
    touches = touches_of(history, edit.path)
    if history and len(touches.commits) >= max(_HOT_COMMITS, _HOT_SHARE * history.count):
        return []
    bearing = bearing_on(edit, view, bindings_of(view, history, touches, routine=False))
    others = [binding for binding in _standing(view, bearing) if binding.document.id != claimed]
    return [_draft(binding, edit.path) for binding in others[:_LOOKED_AT]]


def _standing(view: View, bindings: list[Binding]) -> list[Binding]:
    """Without the tickets whose decision a later one seems to reverse, and those that share a better one's commit."""
    bindings = list({_best_text(binding): binding for binding in reversed(bindings)}.values())[::-1]
    bindings.sort(key=lambda binding: -round(binding.merit, 5))
    rows = [binding.row for binding in bindings if binding.view is view][:_LOOKED_AT]
    reversed_rows = {earlier for _, earlier in latest_first(view, rows, np.ones(view.size))}
    return [binding for binding in bindings if binding.view is not view or binding.row not in reversed_rows]


def _best_text(binding: Binding) -> object:
    return binding.texts[binding.merits.argmax()] if binding.texts else binding.row


def _draft(binding: Binding, path: str) -> Draft[Result]:
    view, row, is_strong = binding.view, binding.row, binding.merit >= STRONG
    least = binding.merit - _WORTH_QUOTING
    in_reason = view.field[view.snapshot.statement_passages[binding.statements]] == Field.CLOSE_REASON
    worth = (binding.merits >= least) | in_reason
    offer = offer_of(
        view, row, binding.statements[worth], np.exp(np.maximum(binding.merits[worth], least)), keep_ending=False
    )
    offer = replace(offer, importance=1.0 if is_strong else 0.3, most_chars=_STRONG_CHARS if is_strong else _WEAK_CHARS)
    why = [
        *["being worked on now"] * bool(view.in_progress[row]),
        f"{'changed' if binding.touched else 'names'} {path}",
    ]
    score = max(binding.merit, 0.0)
    return Draft(
        plain_result(view, row, offer.document, score, why, strong=is_strong or bool(view.in_progress[row])), offer
    )
