"""The pins that hold for a claim or an edit."""

from collections.abc import Iterator
from fnmatch import fnmatchcase
from typing import NamedTuple

import numpy as np

from bd_related.index.arrays import Ints
from bd_related.index.view import View
from bd_related.retrieval.query import Claim
from bd_related.sources.verdicts import Verdict
from bd_related.text.tokens import count_terms


class Pinned(NamedTuple):
    """`view` is the history for a commit. The `statements` were `named` by the pin, or else are all that it has."""

    view: View
    row: int
    statements: Ints
    named: bool


def pinned_for_claim(view: View, history: View | None, claim: Claim) -> list[Pinned]:
    """Those whose words the ticket has come before those for any claim."""
    terms, text = set(claim.terms), claim.text.casefold()

    def has(words: str) -> bool:
        own = count_terms(words).keys()
        return own <= terms if own else bool(words) and words.casefold() in text

    pins = [pin for pin in _pins(view, history) if any(map(has, pin[0].when)) or not (pin[0].when or pin[0].paths)]
    pins.sort(key=lambda pin: not pin[0].when)
    return _joined([pin for pin in pins if (pin[1], pin[2]) != (view, claim.row)])


def pinned_for_edit(view: View, history: View | None, path: str) -> list[Pinned]:
    return _joined([pin for pin in _pins(view, history) if any(_matches(path, glob) for glob in pin[0].paths)])


def statements_with(view: View, row: int, words: str) -> Ints:
    """Those of a document that hold these words, or that stand whole in them."""
    numbers, wanted = view.statements_in(row, view.visible_statements), _folded(words)
    texts = list(map(_folded, view.snapshot.texts_of(row, numbers)))
    found = np.array([wanted in text or (len(text) > len(wanted) / 4 and text in wanted) for text in texts], bool)
    is_prose = found & (numbers > view.snapshot.statement_starts[row])  # a title only where nothing else has them
    holding: Ints = numbers[is_prose if is_prose.any() else found]
    return holding


def _pins(view: View, history: View | None) -> Iterator[tuple[Verdict, View, int]]:
    """The latest first."""
    for own in filter(None, (view, history if view.snapshot.verdicts.lines else None)):
        retracted = own.rulings.rows("retract")
        for verdict, row in reversed(own.rulings.standing):
            if verdict.verdict == "pin" and row >= 0 and own.exists[row] and row not in retracted:
                yield verdict, own, row


def _joined(pins: list[tuple[Verdict, View, int]]) -> list[Pinned]:
    """Each document once. Where a named statement has been edited away, the whole document stands in."""
    named: dict[tuple[View, int], list[int]] = {}
    for verdict, view, row in pins:
        own = statements_with(view, row, verdict.statement).tolist() if verdict.statement else []
        named.setdefault((view, row), []).extend(own)
    found = []
    for (view, row), own in named.items():
        outcome = view.statements_in(row, view.outcome)
        every = outcome if len(outcome) else view.statements_in(row)
        found.append(Pinned(view, row, np.array(sorted(set(own))) if own else every, bool(own)))
    return found


def _matches(path: str, glob: str) -> bool:
    """As in `.gitignore`: a folder takes in all below it, and a pattern without a slash fits at any depth."""
    glob = glob.replace("\\", "/").removeprefix("./").rstrip("/")
    forms = {glob.lstrip("/"), glob.replace("**/", "").lstrip("/"), *([] if "/" in glob else [f"*/{glob}"])}
    return path == glob or any(fnmatchcase(path, form) or fnmatchcase(path, f"{form}/*") for form in forms)


def _folded(text: str) -> str:
    return " ".join(text.casefold().split())
