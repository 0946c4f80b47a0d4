"""What was decided about a file or folder, as a result."""

from dataclasses import replace

import numpy as np

from bd_related.answers.quotes import offer_of
from bd_related.answers.results import Draft, plain_result
from bd_related.answers.types import Result
from bd_related.judge.bearing import STRONG_ON_FILE
from bd_related.team.bindings import Binding
from bd_related.text.passages import Field

_STRONG_CHARS, _WEAK_CHARS = 500, 220
_WORTH_QUOTING = 0.3  # a statement with less of its document's best chance is padding, but in a close reason


def file_draft(path: str, binding: Binding) -> Draft[Result]:
    """`path` is empty where the reader knows which file is meant."""
    view, row, is_strong = binding.view, binding.row, binding.chance >= STRONG_ON_FILE
    least, is_at_work = _WORTH_QUOTING * binding.chance, bool(view.in_progress[row])
    in_reason = view.field[view.snapshot.statement_passages[binding.statements]] == Field.CLOSE_REASON
    worth = binding.only((binding.chances >= least) | in_reason)
    offer = offer_of(view, row, worth.statements, np.maximum(worth.chances, least), keep_ending=False)
    offer = replace(offer, importance=1.0 if is_strong else 0.3, most_chars=_STRONG_CHARS if is_strong else _WEAK_CHARS)
    why = [f"may reverse {binding.overturns}"] * bool(binding.overturns)
    if path:
        why += [*["being worked on now"] * is_at_work, f"{'changed' if binding.touched else 'names'} {path}"]
    return Draft(plain_result(view, row, offer.document, binding.chance, why, strong=is_strong or is_at_work), offer)
