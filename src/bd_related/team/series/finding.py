"""From a wish for a number to the series and its holders."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import combinations, islice

import numpy as np

from bd_related.cache import key_of
from bd_related.index.arrays import Flags, contains, distinct
from bd_related.index.segment import name_key
from bd_related.index.view import View
from bd_related.retrieval.asking import Ask
from bd_related.retrieval.inquiry import Inquiry
from bd_related.retrieval.query import Claim
from bd_related.team.series.known import STEP, Holding, KnownNumbers
from bd_related.team.series.wishes import Wish, wishes_in, wishes_of
from bd_related.text.numbers import HEXADECIMAL, LONG, Number, file_number

_RISING = 0.8  # the share of pairs of numbers in which the higher was taken later
_MOST_COMPARED = 12  # the highest numbers
_WELL_KNOWN = 4  # tickets that speak of a number, after which one more is citing it and not planning it
_LITTLE_KNOWN = 2  # the most that may speak of one which the clause does not call its own
_MOST_TOLD, _MOST_SERIES = 4, 3  # reservations of one series, as of four other agents; series of one claim
_MOST_TRIED = 12  # wishes of one claim
_MOST_ROUNDS = 6  # of taking in the next numbers up; each can add several


@dataclass(frozen=True)
class Series:
    """What a `clause` needs a number of, or else the search `asked`. `rows` have any of its numbers.

    `every` has the highest holdings and that of the `planned` number, from the lowest up. Two series that share one
    of their `marks` are one. The number `held` is the claimed ticket's.
    """

    clause: int
    name: str
    planned: Number | None
    every: list[Holding]
    rows: frozenset[int]
    marks: frozenset[int]
    asked: str = ""
    held: int | None = None

    @property
    def clash(self) -> Holding | None:
        """Of the planned number."""
        return next((h for h in self.holdings if self.planned and h.value == self.planned.value), None)

    @property
    def is_plan_lost(self) -> bool:
        top = max((holding.value for holding in self.every if not holding.reserved), default=-1)
        return self.planned is not None and (self.clash is not None or self.planned.value <= top)

    @property
    def holdings(self) -> list[Holding]:
        """Those worth telling: of the planned number, the highest that is taken, and the reserved ones above it."""
        taken = [holding for holding in self.every if not holding.reserved][-1:]
        above = [h for h in self.every if h.reserved and h.value > max((top.value for top in taken), default=-1)]
        planned = [holding for holding in self.every if self.planned and holding.value == self.planned.value]
        found = {holding.value: holding for holding in (*above[-_MOST_TOLD:], *taken, *planned[:1])}
        return [found[value] for value in sorted(found)]

    @property
    def offered(self) -> int:
        """A number that is held stays the ticket's, and so does a planned one that is free."""
        if self.held is not None:
            return self.held
        return self.planned.value if self.planned and not self.is_plan_lost else self.every[-1].value + 1

    def written(self, value: int) -> str:
        """With the letters, the base and the width of the others."""
        prefix, digits = re.split(r"(?=\d)", self.every[-1].written, maxsplit=1)
        if digits[:2].lower() == "0x":
            return f"{prefix}0x{value:0{len(digits) - 2}X}"
        return f"{prefix}{value:0{len(digits)}}"

    def joined_by(self, more: Sequence[Holding]) -> "Series":
        """Of one number, what is taken goes before what is reserved, and else what was known first."""
        return replace(self, every=sorted([*self.every, *more], key=lambda holding: (holding.value, holding.reserved)))


def series_of(inquiry: Inquiry) -> list[Series]:
    """Each series of which a clause plans a number, or else needs one."""
    view, claim = inquiry.view, inquiry.claim
    known = KnownNumbers(view, claim, claim.row)
    return _distinct(view, claim, known, wishes_of(view, claim, inquiry.words, known)) if len(known.value) else []


def series_asked(inquiry: Inquiry, asks: Sequence[Ask]) -> list[Series]:
    """The series that an agent's own searches name."""
    view, found = inquiry.view, list[Series]()
    for ask in asks:
        known = KnownNumbers(view, ask.search, inquiry.claim.row)
        for series in _distinct(view, inquiry.claim, known, wishes_in(ask.search, known))[:1]:
            found += [replace(series, asked=ask.typed)] * all(series.marks.isdisjoint(other.marks) for other in found)
    return found[:_MOST_SERIES]


def marks_of_file(path: str, number: Number) -> set[int]:
    """Its folder, and the name of its series."""
    return {key_of(f"{path.rpartition('/')[0]}/"), name_key(number.label)} - {0}


def _distinct(view: View, claim: Claim, known: KnownNumbers, wishes: Iterator[Wish]) -> list[Series]:
    found: list[Series] = []
    for wish in islice((wish for wish in wishes if wish.seeds.any()), _MOST_TRIED):
        if _rises(known, wish.seeds) is False or (wish.is_guess and any(wish.clause == s.clause for s in found)):
            continue
        members = _grown(known, wish)
        if _is_series(known, members, wish) and (series := _series(view, claim, known, members, wish)):
            found += [series] * all(series.marks.isdisjoint(other.marks) for other in found)
    return found[:_MOST_SERIES]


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
    is_sure |= (members & known.marked & (known.shape > 0)).any()  # with letters of its own
    is_planned = wish.planned is not None and abs(wish.planned.value - top) <= 1
    return is_special or (bool(wish.name) and was_taken and bool(is_planned or top >= LONG or is_sure))


def _series(view: View, claim: Claim, known: KnownNumbers, members: Flags, wish: Wish) -> Series | None:
    """None where the clause turns out to cite its number."""
    if not _may_be_a_plan(claim, known, members, wish):
        return None
    members = members & (known.in_outcome | ~contains(known.row[members & known.in_outcome], known.row))
    taken = members & known.settled
    top = int(known.value[taken].max(initial=-1))
    pending = members & ~known.settled & (known.value > top)
    values = {int(known.value[pending & (known.row == row)].max()) for row in distinct(known.row[pending])}
    values |= set(distinct(known.value[taken])[-_MOST_COMPARED:].tolist())
    if wish.planned and ((taken | pending) & (known.value == wish.planned.value)).any():
        values.add(wish.planned.value)
    every = [known.holding(taken if value <= top else pending, value) for value in sorted(values)]
    rows = frozenset(known.row[members].tolist())
    series = Series(wish.clause, wish.name, wish.planned, every, rows, _marks(view, known, members, every))
    is_cited = series.clash is not None and _is_referred_to(claim, wish, series.clash)
    is_far_below = wish.planned is not None and wish.planned.value < top - STEP
    return None if is_cited or (is_far_below and not (wish.is_meant and wish.naming)) else series


def _is_referred_to(claim: Claim, wish: Wish, holding: Holding) -> bool:
    """Whether the claim is linked to the holder, or the clause names its very file."""
    file = holding.path.rpartition("/")[2]
    is_linked = holding.row >= 0 and claim.linked[holding.row]
    return bool(is_linked or (file and file in claim.clauses[wish.clause].text))


def _may_be_a_plan(claim: Claim, known: KnownNumbers, members: Flags, wish: Wish) -> bool:
    """A number that is merely mentioned is cited, unless it is so recent that its writer may have thought it free."""
    if (number := wish.planned) is None:
        return True
    speakers = known.tickets(members & (known.value == number.value))
    if speakers >= _WELL_KNOWN:
        return False
    if wish.is_meant:
        return True
    is_never_cited = 1 < known.tickets(members) == known.holders(members)
    is_a_name = number.marked or number.value >= LONG or (bool(wish.naming) and is_never_cited)
    highest = known.value[members & (known.time <= claim.ticket.created)].max(initial=-1)
    is_recent = number.value >= highest - 1 and speakers <= _LITTLE_KNOWN
    return is_a_name and bool(number.value > highest or is_recent)


def _marks(view: View, known: KnownNumbers, members: Flags, every: Sequence[Holding]) -> frozenset[int]:
    """Its usual name, its folders, and its highest numbers each with the very words that name it."""
    snapshot = view.snapshot
    marks = {label for label, _ in Counter(filter(None, known.label[members].tolist())).most_common(1)}
    for holding in every:
        if holding.path and (number := file_number(holding.path)):
            marks |= marks_of_file(holding.path, number)
        if holding.statement >= 0:
            marks.add(key_of(f"{snapshot.statement_places[holding.statement]} {holding.written}"))
    return frozenset(marks)
