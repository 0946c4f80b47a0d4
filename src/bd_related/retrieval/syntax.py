"""What a search says beyond its words: phrases, words to leave out, and IDs as they are half remembered."""

import re
from dataclasses import dataclass

import numpy as np

from bd_related.errors import UnknownTicketError
from bd_related.index.arrays import Flags, distinct
from bd_related.index.resolve import OTHER_ID, NearTicketsError, renamed_rows, resolve
from bd_related.index.view import View
from bd_related.text.harmless import single_line
from bd_related.text.passages import Field
from bd_related.text.tokens import count_terms, words_of

_PARTS = re.compile(r'(?<!\S)(?P<minus>-)?["“„](?P<phrase>[^"“”]+)["”“]|(?<!\S)-(?P<word>[^\W\d_]\S+|[^\x00-\x7f\s])')
_MOST_PHRASES, _MOST_LABELLED, _LONGEST_ID = 10, 50, 20
_SHOWN_CHARS = 80
_MOST_HASHES = 5  # of the words that might be IDs, only the first few are looked up


@dataclass(frozen=True)
class Syntax:
    """`text` is the search without what it leaves out."""

    text: str
    phrases: list[str]
    unwanted: list[str]


def syntax_of(typed: str) -> Syntax:
    """`--dry-run` and `-m` are words. So is `-race` when nothing else is asked for."""
    parts = list(_PARTS.finditer(typed))
    text = _PARTS.sub(lambda part: "" if part["minus"] or part["word"] else part[0], typed)
    phrases = [part["phrase"] for part in parts if part["phrase"] and not part["minus"]]
    if not words_of(text):
        return Syntax(typed, phrases, [])
    return Syntax(text, phrases, [part["word"] or part["phrase"] for part in parts if part["minus"] or part["word"]])


def rows_allowed_by(view: View, syntax: Syntax) -> tuple[Flags, list[str]]:
    """A phrase that occurs nowhere counts as its words, with a warning."""
    allowed, warnings = view.exists.copy(), []
    for phrase in syntax.phrases[:_MOST_PHRASES]:
        if (having := _rows_with(view, phrase, exactly=True)).any():
            allowed &= having
        else:
            warnings.append(
                f'the phrase "{single_line(phrase, _SHOWN_CHARS)}" occurs nowhere; its words were looked for'
            )
    for words in syntax.unwanted[:_MOST_PHRASES]:
        allowed &= ~_rows_with(view, words, exactly=len(words.split()) > 1)
    return allowed, warnings


def rows_asked_for(view: View, text: str, ids: list[str], *, is_known_word: bool) -> tuple[Flags, list[str]]:
    """The tickets that the search names, and a warning for an ID that names none.

    A search of one word is also tried as `bd-related ID` would try it; if `is_known_word`, only as a whole hash.
    """
    words = [word for word in text.split() if len(word) > 2]
    hashes = [word for word in words if not (word.isalpha() or word.isdigit()) or len(text.split()) == 1][:_MOST_HASHES]
    asked = view.rows(
        [*ids, *(f"{prefix}-{word.lower()}" for prefix in view.snapshot.mentions.prefixes for word in hashes)]
    )
    asked[[row for id in OTHER_ID.findall(text)[:_MOST_HASHES] for row in renamed_rows(view, id)]] = True
    asked |= _referred_to(view, text.strip())
    partial = words if len(text.split()) == 1 and not ids and not is_known_word and not asked.any() else []
    warnings = []
    for id in [*(id for id in ids if view.snapshot.row_of(id) < 0), *partial][:_MOST_HASHES]:
        is_shaped_like_an_id = id in ids or (len(id) <= _LONGEST_ID and any(map(str.isdigit, id)))
        try:
            asked[resolve(view, id)] = True
        except NearTicketsError as error:
            asked[error.rows] |= is_shaped_like_an_id
            warnings += [str(error)] * (is_shaped_like_an_id and not error.rows)
        except UnknownTicketError:
            pass  # it is a word, or the ID of another tracker
    return asked, warnings


def _referred_to(view: View, text: str) -> Flags:
    """By its external reference."""
    snapshot, found = view.snapshot, np.zeros(view.size, bool)
    statements = snapshot.postings(list(count_terms(text))[:1] * (len(text.split()) == 1)).statement
    in_labels = statements[view.field[snapshot.statement_passages[statements]] == Field.LABELS]
    for row in distinct(snapshot.statement_rows[in_labels]).tolist()[:_MOST_LABELLED]:
        found[row] = view.exists[row] and snapshot.document(row).external_ref.casefold() == text.casefold()
    return found


def _rows_with(view: View, words: str, *, exactly: bool) -> Flags:
    """With a statement that has all of the terms; `exactly`, with the words as they stand, but for punctuation."""
    snapshot, terms = view.snapshot, sorted(count_terms(words))
    counts = np.bincount(snapshot.postings(terms).statement, minlength=len(snapshot.statements))
    statements = np.flatnonzero((counts == len(terms)) & view.visible_statements & bool(terms))
    rows, found = snapshot.statement_rows[statements], np.zeros(view.size, bool)
    wanted = re.compile(r"(?<![a-z0-9])" + r"[\W_]+".join(map(re.escape, words.casefold().split())) + r"(?![a-z0-9])")
    for row in distinct(rows).tolist():
        found[row] = not exactly or any(
            wanted.search(text.casefold()) for text in snapshot.texts_of(row, statements[rows == row])
        )
    return found
