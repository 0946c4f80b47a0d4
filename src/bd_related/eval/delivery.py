"""Whether the statement that a claimer needs is in the text that the claimer gets."""

from collections.abc import Sequence
from dataclasses import dataclass

from bd_related.answers.types import Answer
from bd_related.eval.goldset import GoldQuery

MUST_READ = 2
SHARE_KIND = "needed"  # in this kind every must-read ticket counts; in the others, any one will do
_TEXT_CHARS = 2000
# A quote counts as shown when most pieces of its opening are, so that cuts and changes of markup do not matter.
_QUOTE_CHARS, _PIECE_CHARS, _PIECES_NEEDED = 200, 12, 0.7
_MOST_COUNTED = 3


@dataclass(frozen=True)
class Shown:
    """A text as far as it is read, the tickets that it shows, and how many "Also" lines it has."""

    text: str
    ids: frozenset[str]
    also_lines: int


def shown_in(text: str, answer: Answer) -> Shown:
    text = text[:_TEXT_CHARS]
    holders = [holder.ticket for numbers in answer.every_series for holder in numbers.holders if holder.ticket]
    listed = (*answer.ranked, *answer.also, *holders)
    ids = frozenset(ticket.id for ticket in listed if (ticket.file or ticket.id) in text)
    also_lines = len({also.id for also in answer.also} - {ticket.id for ticket in holders}) + len(answer.every_series)
    return Shown(text, ids, also_lines)


def both(first: Shown, second: Shown) -> Shown:
    return Shown(f"{first.text}\n{second.text}", first.ids | second.ids, first.also_lines + second.also_lines)


def must_read(gold: GoldQuery) -> list[str]:
    return [id for id, grade in gold.relevant.items() if grade >= MUST_READ]


def delivery(gold: GoldQuery, shown: Shown) -> dict[str, float]:
    """`found` and `delivered`; nothing for a query without a must-read ticket."""
    wanted = must_read(gold)
    if not wanted:
        return {}
    found = [id for id in wanted if id in shown.ids]
    delivered = [id for id in found if any(is_quoted(quote, shown.text) for quote in gold.quotes.get(id, ()))]
    needed = min(len(wanted), _MOST_COUNTED) if gold.kind == SHARE_KIND else 1
    return {"found": min(len(found) / needed, 1.0), "delivered": min(len(delivered) / needed, 1.0)}


def is_quoted(quote: str, text: str) -> bool:
    opening, text = folded(quote)[:_QUOTE_CHARS], folded(text)
    pieces = [opening[start : start + _PIECE_CHARS] for start in range(0, len(opening), _PIECE_CHARS)]
    return bool(pieces) and sum(piece in text for piece in pieces) >= _PIECES_NEEDED * len(pieces)


def is_one_of(statement: str, quotes: Sequence[str]) -> bool:
    """Whether a statement is a labelled quote, or a good part of a longer one."""
    is_long = len(folded(statement)) > 2 * _PIECE_CHARS
    return any(is_quoted(quote, statement) or (is_long and is_quoted(statement, quote)) for quote in quotes)


def folded(text: str) -> str:
    return "".join(filter(str.isalnum, text.casefold()))
