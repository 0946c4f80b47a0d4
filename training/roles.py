"""Fitting what a statement is, and whether one at the end of a turn is worth a note."""

import json
import tomllib
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import precision_recall_fscore_support

from bd_related.index.arrays import Flags, Floats
from bd_related.judge import hashing
from bd_related.judge.roles import WEIGHT_STEP, Role, chances_of
from bd_related.memory.selection import Kept, selected
from bd_related.sources.jsonl import parse_record
from bd_related.text.passages import fields_of
from bd_related.text.statements import Form, statements_of
from training.trackers import LABELS, TRACKERS, checksum, clone_of, git, records_of, table

_BINDING = ("decision", "caveat", "open")
# Chosen with each tracker left out in turn.
_C, _KEEPING_C, _GROUP_VALUE = 1.0, 8.0, 2.0
_SAY = {"first": 4.0, "random": 1.0, "uncertain": 1.0, "written": 1.2}  # of each way of drawing statements
_TURNS_SAY, _SAY_BESIDE_TURNS = {"long": 1.0, "short": 0.6, "more-short": 1.0}, 0.08


class Labelled(NamedTuple):
    tracker: str
    sample: str
    field: str
    text: str
    role: str


def labelled_statements(folder: Path) -> list[Labelled]:
    texts = {name: {checksum(text): text for text in _statements_in(name, folder)} for name in TRACKERS}
    rows = table("roles.tsv")
    found = [
        Labelled(row["tracker"], row["sample"], row["field"], text, row["role"])
        for row in rows
        if (text := texts[row["tracker"]].get(row["checksum"]))
    ]
    print(f"{len(found):,} of {len(rows):,} labelled statements were found in the clones")
    return found + [Labelled("", "written", row["field"], row["text"], row["role"]) for row in table("sentences.tsv")]


def fit_roles(labelled: Sequence[Labelled]) -> NDArray[np.int8]:
    """A column for each of the chances. The words of the short turn endings count among those that recur."""
    every = [*labelled, *_turn_statements("short")]
    roles, column = np.array([s.role for s in every]), _fitter(every)
    say, binds = np.array([_SAY.get(s.sample, 0.0) for s in every]), np.isin(roles, _BINDING)
    columns = [
        column(roles == "chatter", say, _C),
        column(binds, say, _C),
        *(column(roles == r, say * binds, _C) for r in _BINDING),
        _fit_keeping(labelled),
    ]
    return np.asarray(np.clip(np.rint(np.stack(columns, axis=1) / WEIGHT_STEP), -127, 127), np.int8)


def _fit_keeping(labelled: Sequence[Labelled]) -> Floats:
    every = [*labelled, *(s for name in _TURNS_SAY for s in _turn_statements(name))]
    say = np.array([_TURNS_SAY.get(s.sample, _SAY_BESIDE_TURNS) for s in every])
    return _fitter(every)(np.isin([s.role for s in every], [*_BINDING, "keep"]), say, _KEEPING_C)


def _fitter(every: Sequence[Labelled]) -> Callable[[Flags, Floats, float], Floats]:
    """From the truth of these statements, the say of each, and a C, to the weights of the buckets and an intercept."""
    values, buckets, starts = hashing.features_of([s.text for s in every], [s.field for s in every])
    shared = _shared_weights(np.bincount(buckets, minlength=hashing.BUCKETS))
    matrix = sparse.csr_matrix((values, buckets, starts), (len(every), hashing.BUCKETS)) @ shared

    def column(truth: Flags, say: Floats, c: float) -> Floats:
        model = LogisticRegression(C=c, solver="liblinear", dual=True, tol=0.01, random_state=0)
        model.fit(matrix[say > 0], truth[say > 0], say[say > 0])
        return np.append(shared @ model.coef_[0], model.intercept_)

    return column


def print_role_scores(labelled: Sequence[Labelled]) -> None:
    """On the first sample, with each tracker left out of the fit in turn."""
    truth: list[Role] = []
    guesses: list[int] = []
    for name in sorted({s.tracker for s in labelled if s.sample == "first"}):
        own = [s for s in labelled if s.tracker == name and s.sample == "first"]
        weights = fit_roles([s for s in labelled if s.tracker != name])
        guesses += chances_of([s.text for s in own], [s.field for s in own], weights).roles.tolist()
        truth += (Role[s.role.upper()] for s in own)
    for kind, roles in (("binding", [Role.DECISION, Role.CAVEAT, Role.OPEN]), ("chatter", [Role.CHATTER])):
        scores = precision_recall_fscore_support(np.isin(truth, roles), np.isin(guesses, roles), average="binary")
        print("{}: precision {:.3f}, recall {:.3f}, F1 {:.3f}".format(kind, *scores[:3]))


def print_memory_scores(select: Callable[[str], list[Kept] | None] = selected) -> None:
    """A note is right when it is a labelled sentence, a part of one, or one with what it needs in front."""
    notes = right = wanted = found = 0
    for turn in map(json.loads, (LABELS / "turns/held-back.jsonl").read_bytes().splitlines()):
        kept = [item.note.text for item in select(turn["text"]) or ()]
        pairs = {(note, label) for note in kept for label in turn["keep"] if note in label or label in note}
        notes, right = notes + len(kept), right + len({note for note, _ in pairs})
        wanted, found = wanted + len(turn["keep"]), found + len({label for _, label in pairs})
    print(f"memory: {right} of {notes} notes were worth keeping, and {found} of {wanted} such sentences were kept")


def _statements_in(name: str, folder: Path) -> Iterator[str]:
    records = (parse_record(json.dumps(record).encode()) for record in records_of(name, folder))
    texts = [field[0].whole for record in records if record and record.document for field in fields_of(record.document)]
    texts += git(clone_of(name, folder), "log", "-z", "--format=%B", TRACKERS[name]["commit"]).split("\0")
    return (text[statement.start : statement.end] for text in texts for statement in statements_of(text))


def _turn_statements(name: str) -> Iterator[Labelled]:
    for turn in map(json.loads, (LABELS / f"turns/{name}.jsonl").read_bytes().splitlines()):
        for text in (turn["text"][s.start : s.end] for s in statements_of(turn["text"]) if s.form == Form.PROSE):
            yield Labelled("", name, "turn", text, "keep" * any(text in k or k in text for k in turn["keep"]))


def _shared_weights(uses: NDArray[np.intp]) -> sparse.csr_matrix:
    """From the fitted weights to those of the buckets.

    A feature that the labels have twice has a weight of its own, and all rarer words share one. So do the members of
    each group of cues.
    """
    own = sparse.identity(hashing.BUCKETS, format="csc")[:, uses > 1]
    groups = [(uses < 2) & (np.arange(hashing.BUCKETS) < hashing.BEGINNINGS)]
    for cues in tomllib.loads((LABELS / "cues.toml").read_text("utf-8")).values():
        groups.append(np.isin(np.arange(hashing.BUCKETS), [hashing.bucket_of(cue) for cue in cues.split(",")]))
    return sparse.hstack([own, _GROUP_VALUE * sparse.csc_matrix(np.transpose(groups))], format="csr")
