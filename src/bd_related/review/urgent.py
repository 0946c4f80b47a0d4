"""What leads the review, whether or not a ticket has decided anything: conflicts, numbers, verdicts, weighty words."""

from collections.abc import Iterator

import numpy as np

from bd_related.index.arrays import contains
from bd_related.index.view import View
from bd_related.retrieval.conflicts import unsettled_in
from bd_related.review.risks import Risk, Weight
from bd_related.sources.verdicts import VERDICT_WORDS
from bd_related.team.clashes import taken_twice


def urgent_risks(view: View) -> Iterator[tuple[int, Risk, float]]:
    """Each with its row and its time."""
    snapshot = view.snapshot
    for later, earlier, judged in unsettled_in(view):
        words = f"{'conflicts' if judged else 'may conflict'} with {snapshot.id(earlier.row)}"
        written = snapshot.passages["visible"][snapshot.statement_passages[later.statement]]
        yield (
            later.row,
            Risk(Weight.CONFLICT if judged else Weight.SEEMING_CONFLICT, words, later.statement),
            float(written),
        )
    for row, other, number, statement in taken_twice(view):
        words = f"took {number}, which {snapshot.id(other)} took too"
        yield row, Risk(Weight.TAKEN_TWICE, words, statement), float(view.last_active[row])
    yield from _weighty(view)
    for rulings, has_effect in ((view.rulings.standing, True), (view.rulings.overruled, False)):
        for verdict, row in (ruling for ruling in rulings if ruling[0].agent and ruling[1] >= 0):
            wish = f"{'undo its' if verdict.undo else ''} {verdict.verdict}{' it' * (not verdict.undo)}".strip()
            words = f"an agent {VERDICT_WORDS[verdict.verdict]} it" if has_effect else f"an agent tried to {wish}"
            yield row, Risk(Weight.VERDICT, words, -1, news=f"{verdict.verdict} {verdict.at}"), verdict.at


def _weighty(view: View) -> Iterator[tuple[int, Risk, float]]:
    """What the user's model would have a person read, while it stands."""
    snapshot = view.snapshot
    is_named = contains(np.array(list(snapshot.readings.weighty), np.uint64), snapshot.statement_places)
    for number in np.flatnonzero(is_named & view.outcome & ~view.retracted).tolist():
        if (row := int(snapshot.statement_rows[number])) not in view.replaced_by:
            yield row, Risk(Weight.WEIGHTY, "your model would have you read it", number), float(view.last_active[row])
