"""Which decisions hold for some files, and which of them are worth telling at one edit."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from bd_related.index.arrays import flagged
from bd_related.index.view import View
from bd_related.judge.bearing import STRONG_ON_FILE, WORTH_TELLING, OnFile, edit_chance
from bd_related.judge.matter import Gist, gist_of
from bd_related.judge.prompts import EDIT, Candidate, Judge, picks_among
from bd_related.retrieval.pool import heading_of
from bd_related.retrieval.reversals import latest_first
from bd_related.team.bindings import Binding, bindings_of
from bd_related.team.paths import is_generated, touches_of

_MOST_AT_WORK = 2  # tickets in progress, which stand before the others
_LOOKED_AT, _MOST_CHECKED = 8, 4  # documents, and statements of each
_READ_CHARS = 3000
_TASK_SHARE = 0.01  # of a chance: the claimed ticket's words only choose between equals


@dataclass(frozen=True)
class Edit:
    """One edit of a file. `text` is what the agent replaced and what it wrote; `claimed` is the ID of its ticket."""

    path: str
    text: str
    claimed: str = ""


def on_files(view: View, history: View | None, paths: Sequence[str], n: int) -> list[tuple[str, Binding]]:
    """Work in progress first, then rules and caveats, then routine changes. Each path gets its turn."""
    found = {path: _in_order(view, bindings_of(view, history, touches_of(history, path))) for path in paths}
    places = ((place, path, binding) for path, own in found.items() for place, binding in enumerate(own))
    in_turn = [(path, binding) for _, path, binding in sorted(places, key=lambda entry: entry[0])]
    at_work = [entry for entry in in_turn if entry[1].view.in_progress[entry[1].row]][:_MOST_AT_WORK]
    in_turn.sort(key=lambda entry: entry[1].chance < STRONG_ON_FILE and not entry[1].overturns)
    chosen: dict[str, tuple[str, Binding]] = {}
    for path, binding in (*at_work, *in_turn):
        chosen.setdefault(binding.document.id, (path, binding))
    return list(chosen.values())[:n]


def on_edit(view: View, history: View | None, edit: Edit) -> list[Binding]:
    """The best first. Of a generated file, or one that everything touches, only a rule that names it is told."""
    touches = touches_of(history, edit.path)
    is_anybodys = touches.is_busy or is_generated(edit.path)
    written, task = (
        gist_beside(view, edit.text, edit.path),
        gist_beside(view, _task_of(view, edit.claimed), edit.path),
    )
    told = []
    for binding in bindings_of(view, history, touches):
        chances = np.zeros(len(binding.evidence))
        for place, evidence in enumerate(binding.evidence):
            if (not is_anybodys or evidence.is_rule_for_it) and not binding.view.muted[binding.statements[place]]:
                statement = statement_gist(binding, evidence)
                chances[place] = edit_chance(evidence, statement, written)
                chances[place] += _TASK_SHARE * task.share_in(statement) * (chances[place] >= WORTH_TELLING)
        if binding.document.id != edit.claimed and (chances >= WORTH_TELLING).any():
            told.append(replace(binding, chances=chances).only(chances >= WORTH_TELLING))
    return _in_order(view, told)[:_LOOKED_AT]


def checked(bindings: list[Binding], edit: Edit, judge: Judge) -> list[Binding] | None:
    """Those of the statements about to be told that the user's model picks; None without a usable reply."""
    from bd_related.text.secrets import masked  # which is slow to load

    shown = [binding.only(binding.chances >= np.sort(binding.chances)[-_MOST_CHECKED:][0]) for binding in bindings]
    candidates = [
        Candidate(heading_of(b.view, b.row), [each.text for each in b.evidence[:_MOST_CHECKED]]) for b in shown
    ]
    text = masked(f"{edit.path}\n{edit.text[: 2 * _READ_CHARS]}")[:_READ_CHARS]
    if (picks := picks_among(judge, EDIT, text, candidates)) is None:
        return None
    return [shown[place].only(flagged(np.array(own, int), len(shown[place].chances))) for place, own in picks.items()]


def statement_gist(binding: Binding, statement: OnFile) -> Gist:
    return gist_of(statement.text, binding.document.title)


def _task_of(view: View, id: str) -> str:
    row = view.snapshot.row_of(id)
    return f"{view.document(row).title}\n{view.document(row).description}" if row >= 0 else ""


def gist_beside(view: View, text: str, path: str) -> Gist:
    """Without the words of the path, which every statement about the file has."""
    gist, of_path = gist_of(text[:_READ_CHARS], "", view.rarity), gist_of(path).has
    return Gist({term: weight for term, weight in gist.weights.items() if term not in of_path}, gist.has - of_path, {})


def _in_order(view: View, bindings: list[Binding]) -> list[Binding]:
    """The best first, but a ticket that seems to reverse another before that one. A shared commit is told once."""
    once: dict[object, Binding] = {}
    for binding in sorted(bindings, key=lambda binding: (binding.view.stale[binding.row], -binding.chance)):
        once.setdefault(binding.evidence[binding.chances.argmax()].text if binding.evidence else binding.row, binding)
    ordered = list(once.values())
    places = [place for place, binding in enumerate(ordered) if binding.view is view][:_LOOKED_AT]
    by_row = {ordered[place].row: ordered[place] for place in places}
    for place, (row, earlier) in zip(places, latest_first(view, list(by_row), np.ones(view.size)), strict=True):
        ordered[place] = replace(by_row[row], overturns="" if earlier is None else view.snapshot.id(earlier))
    return ordered
