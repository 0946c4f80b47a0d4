"""What a statement is to someone who starts other work months later: logistic regressions on hashed features."""

import re
from collections.abc import Sequence
from enum import IntEnum
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from bd_related.judge.hashing import bucket_of, features_of
from bd_related.judge.weights import Values, logistic
from bd_related.text.cues import Cues, plain_words
from bd_related.text.numbers import numbers_in
from bd_related.text.statements import Form, statements_of
from bd_related.text.stock import is_stock
from bd_related.text.tokens import spelled_terms

ROLES_FILE = Path(__file__).with_name("roles.npy")  # a row for each bucket, and a last one for the intercepts
WEIGHT_STEP = 0.04  # a weight is a byte
# The chances from which F1 was best, with each tracker left out in turn.
_BINDING_FROM, _CHATTER_FROM = 0.3, 0.32
_SURE_CHATTER = 0.93
_NO_SIGN = 0.5  # about the weight that a word which the labels lack has for chatter

_BINDS = Cues(
    """must, mustnt, may not, should not, shouldnt, has to, have to, needs to stay, not allowed, banned,
    source of truth, in sync, invariant, on purpose, deliberately, intentionally, by design, relies on, rely on,
    muss, müssen, darf, bewusst, debe, deben, doit, должен, должны, нельзя""",
    "必须 禁止 不得 不能 一律 约定 必ず 必須",
)
COMMANDS = frozenset(("never", "always", "dont", "nie", "immer", "nunca", "siempre", "jamais", "toujours"))


class Role(IntEnum):
    """The first three are a statement's form. From PLAIN on it tells something, and after PLAIN it is binding."""

    LOG = Form.LOG.value
    CODE = Form.CODE.value
    HEADING = Form.HEADING.value
    CHATTER = 3
    PLAIN = 4
    DECISION = 5
    CAVEAT = 6
    OPEN = 7


class Chances(NamedTuple):
    """Of some statements. A binding one is a `decision`, a `caveat` or `open`; one that `lasts` is worth a note."""

    chatter: Values
    binding: Values
    decision: Values
    caveat: Values
    open: Values
    lasts: Values

    @property
    def roles(self) -> NDArray[np.intp]:
        binding_as = Role.DECISION + np.argmax([self.decision, self.caveat, self.open], axis=0)
        is_chatter = (self.chatter >= _CHATTER_FROM) & (self.chatter > self.binding)
        return np.where(is_chatter, Role.CHATTER, np.where(self.binding >= _BINDING_FROM, binding_as, Role.PLAIN))


class Written(NamedTuple):
    """The whole text of a field, a comment or a commit, and who wrote it."""

    text: str
    field: str
    by: str = ""


class Said(NamedTuple):
    """A statement with its role, and the chance that it is binding."""

    start: int
    end: int
    role: int
    binding: float = 0.0


def chances_of(texts: Sequence[str], fields: Sequence[str], weights: NDArray[np.int8] | None = None) -> Chances:
    """For statements of prose, each by itself. Only a fit brings `weights` of its own."""
    weights = _shipped_weights() if weights is None else weights
    values, buckets, starts = features_of(texts, fields)
    sums = np.add.reduceat(weights.take(buckets, axis=0) * values[:, None], starts[:-1])
    chances = Chances(*logistic(WEIGHT_STEP * (sums.astype(np.float64) + weights[-1])).T)
    for place in np.flatnonzero((chances.chatter >= _CHATTER_FROM) & (chances.chatter < _SURE_CHATTER)).tolist():
        names_a_number = any(number.padded or (number.marked and number.label) for number in numbers_in(texts[place]))
        chances.chatter[place] *= 0 if names_a_number else max(1 - 2 * _share_of_the_product(texts[place], weights), 0)
    return chances


def judged(texts: Sequence[Written]) -> list[list[Said]]:
    """The statements of each text. A plain one is what the heading above it announces, such as "Out of scope:"."""
    split = [list(statements_of(written.text)) for written in texts]
    places: dict[tuple[str, str], int] = {}  # what is repeated is judged once
    for (text, field, _), statements in zip(texts, split, strict=True):
        for start, end, form, heading in statements:
            if form == Form.PROSE:
                places.setdefault((text[start:end], field), len(places))
                places.setdefault((heading.strip("#*:： "), "heading"), len(places))
    chances = chances_of([text for text, _ in places], [field for _, field in places])
    verdicts = list(zip(chances.roles.tolist(), chances.binding.tolist(), strict=True))

    def said(written: Written, start: int, end: int, form: Form, heading: str) -> Said:
        if form != Form.PROSE:
            return Said(start, end, form)
        own = verdicts[places[written.text[start:end], written.field]]
        announced = verdicts[places[heading.strip("#*:： "), "heading"]] if heading else own
        return Said(start, end, *(announced if own[0] == Role.PLAIN < announced[0] else own))

    return [_as_a_whole(w, [said(w, *s) for s in statements]) for w, statements in zip(texts, split, strict=True)]


def tells_something(close_reason: str) -> bool:
    return any(said.role >= Role.PLAIN for said in judged([Written(close_reason, "close_reason")])[0])


def is_rule(text: str) -> bool:
    """Whether a statement is worded as a rule. "X is never Y" counts, although in a task it may describe a bug."""
    return _BINDS.found_in(plain_words(text)) or is_command(text, after=("", "we", "is", "are"))


def is_command(text: str, after: Sequence[str] = ("", "we")) -> bool:
    """Whether "never", "always" or "do not" opens a clause, or follows "we"."""
    clauses = (plain_words(clause.lower().replace("do not ", "dont ")) for clause in re.split("[,:;—] | and ", text))
    return any(word in COMMANDS and before in after for words in clauses for before, word in pairwise(["", *words]))


def prescribes(text: str) -> bool:
    """Whether a statement says how things must be, and so cannot be the description of a fault."""
    return _BINDS.found_in(plain_words(text)) or is_command(text)


def _share_of_the_product(text: str, weights: NDArray[np.int8]) -> float:
    """In the clause that has the most: the share of ordinary words that are no sign of chatter.

    Chatter is not quoted, and a terse decision ("Members park free") has little else to set it apart.
    """
    shares = [0.0]
    for clause in re.split(r"[,;] | — ", re.sub(r"\(.*?\)", "", text)):
        words = clause.rstrip(".!").split()
        ordinary = (word for word in words if word.isalpha() and word.islower() and spelled_terms(word))
        shares.append(
            sum(WEIGHT_STEP * weights[bucket_of(word), 0] <= _NO_SIGN for word in ordinary) / (len(words) or 1)
        )
    return max(shares)


def _as_a_whole(written: Written, statements: list[Said]) -> list[Said]:
    """A stock reason and the notes of an app like `stale[bot]` are chatter. A task is none, even "Fix the tests"."""
    if written.by.lower().endswith("[bot]") or (written.field == "close_reason" and is_stock(written.text)):
        return [Said(said.start, said.end, min(said.role, Role.CHATTER)) for said in statements]
    if written.field == "description" and all(said.role == Role.CHATTER for said in statements):
        return [said._replace(role=Role.PLAIN) for said in statements]
    return statements


@cache
def _shipped_weights() -> NDArray[np.int8]:
    weights: NDArray[np.int8] = np.load(ROLES_FILE)
    return weights
