"""From a wish for a number to the series and its holders."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np

from bd_related.index.arrays import Flags, contains, distinct
from bd_related.index.segment import name_key
from bd_related.retrieval.inquiry import Inquiry
from bd_related.retrieval.query import Claim
from bd_related.team.series.known import STEP, Holding, KnownNumbers
from bd_related.team.series.wishes import Wish, wishes_of
from bd_related.text.numbers import HEXADECIMAL, LONG, Number

_RISING = 0.8  # the share of pairs of numbers in which the higher was taken later
_MOST_COMPARED = 12  # the highest numbers
_WELL_KNOWN = 4  # tickets that speak of a number, after which one more is citing it and not planning it
_MOST_RESERVATIONS = 2
_MOST_TRIED = 12  # wishes of one claim
_MOST_ROUNDS = 6  # of taking in the next numbers up; each can add several


@dataclass(frozen=True)
class Series:
    """`clash` holds the number that the clause has `planned`, if that is gone. `rows` have any of its numbers."""

    clause: int
    name: str
    planned: Number | None
    highest: Holding | None
    reserved: list[Holding]
    clash: Holding | None
    rows: frozenset[int]

    @property
    def holdings(self) -> list[Holding]:
        """From the lowest number up."""
        found = {holding.value: holding for holding in (self.clash, self.highest, *self.reserved) if holding}
        return [found[value] for value in sorted(found)]


def series_of(inquiry: Inquiry) -> Series | None:
    """The first series of which a clause plans a number, or else needs one."""
    view, claim = inquiry.view, inquiry.claim
    known = KnownNumbers(view, claim)
    wishes = (wish for wish in wishes_of(view, claim, inquiry.words, known) if wish.seeds.any())
    for _, wish in zip(range(_MOST_TRIED if len(known.value) else 0), wishes, strict=False):
        if _rises(known, wish.seeds) is not False:
            members = _grown(known, wish)
            if _is_series(known, members, wish) and (found := _series(claim, known, members, wish)):
                return found
    return None


def _grown(known: KnownNumbers, wish: Wish) -> Flags:
    """The seeds and the next numbers up, which need not go by the name: "Took 0007, since 0006 went elsewhere".

    One joins if it is written like the others; or if it came later, and has the name or a word of the clause and of
    the seeds beside it.
    """
    members = wish.seeds
    naming = known.beside(wish.naming)
    on_topic = known.beside(wish.terms[contains(known.terms_beside(members), wish.terms)])
    rival = _of_another_series(known, members) & ~naming
    for _ in range(_MOST_ROUNDS):
        lowest = known.value[members & known.settled].max(initial=known.value[members].min())
        since = known.time[members & (known.value == lowest)].min()
        is_next = (known.value >= lowest) & (known.value <= known.value[members].max() + STEP)
        same_shape = is_next & (known.shape > 0)
        same_shape[same_shape] = contains(known.shape[members], known.shape[same_shape])
        written_alike = (same_shape | (known.padded & known.padded[members].any())) & ~rival
        goes_with_it = (known.padded | (known.shape == 0)) & (naming | on_topic) & (known.time >= since)
        joining = is_next & ~members & (written_alike | goes_with_it)
        if not joining.any():
            break
        members = members | joining
    return members


def _of_another_series(known: KnownNumbers, members: Flags) -> Flags:
    """Decision record 0004 is written like migration 0004, but has a name with several numbers, or another ending."""
    has_another_name = known.in_named_series & ~contains(known.label[members], known.label)
    other_ending = known.has_ending & known.has_ending[members].any() & ~contains(known.shape[members], known.shape)
    rival: Flags = has_another_name | other_ending
    return rival


def _rises(known: KnownNumbers, members: Flags) -> bool | None:
    """Steps start over in every plan, and sizes come in any order. A series only rises. None if there is no telling."""
    values, times = known.value[members], known.time[members]
    if len(distinct(known.file[members & (known.file >= 0)])) > 1:
        return True
    highest = distinct(values)[-_MOST_COMPARED:]
    firsts = [times[values == value].min() for value in highest]
    rising = [earlier < later for earlier, later in combinations(firsts, 2) if earlier != later]
    return bool(np.mean(rising) >= _RISING) if rising else None


def _is_series(known: KnownNumbers, members: Flags, wish: Wish) -> bool:
    """Without a rise to show, it has to be written as a series is, or be the very thing that the clause plans."""
    is_special = bool((known.padded | (known.shape == name_key(HEXADECIMAL)))[members].any())
    was_taken = bool((members & known.in_outcome).any())
    rises, top = _rises(known, members), known.value[members].max()
    if rises is not None:
        is_dense = top >= LONG or np.diff(distinct(known.value[members]))[-2:].min(initial=STEP + 1) <= STEP
        return rises and (is_special or (was_taken and bool(is_dense)))
    is_sure = wish.planned is None and (members & known.in_outcome & known.marked & (known.shape == 0)).any()
    is_planned = wish.planned is not None and abs(wish.planned.value - top) <= 1
    return is_special or (bool(wish.name) and was_taken and bool(is_planned or top >= LONG or is_sure))


def _series(claim: Claim, known: KnownNumbers, members: Flags, wish: Wish) -> Series | None:
    """None where the clause turns out to cite its number."""
    if wish.planned and known.tickets(members & (known.value == wish.planned.value)) >= _WELL_KNOWN:
        return None
    members = members & (known.in_outcome | ~contains(known.row[members & known.in_outcome], known.row))
    taken = members & known.settled
    top = int(known.value[taken].max(initial=-1))
    pending = members & ~known.settled & (known.value > top)
    highest_of_each = {int(known.value[pending & (known.row == row)].max()) for row in distinct(known.row[pending])}
    reserved = [known.holding(pending, value) for value in sorted(highest_of_each)[-_MOST_RESERVATIONS:]]
    clash = None
    if wish.planned:
        same = (taken | pending) & (known.value == wish.planned.value)
        clash = known.holding(same, wish.planned.value) if same.any() else None
        is_linked = clash is not None and clash.row >= 0 and claim.linked[clash.row]
        if is_linked or wish.planned.value < top - STEP:
            return None
    highest = known.holding(taken, top) if top >= 0 else None
    return Series(
        wish.clause, wish.name, wish.planned, highest, reserved, clash, frozenset(known.row[members].tolist())
    )
