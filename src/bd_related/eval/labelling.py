"""Pooling the results of several rankers, so that a person, a script or a model can grade them into a goldset."""

import itertools
import json
import random
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import numpy as np

from bd_related.errors import BdRelatedError
from bd_related.eval import runs
from bd_related.eval.goldset import GoldQuery, load_goldset
from bd_related.files import read_text, replacing
from bd_related.index.view import View
from bd_related.retrieval.claim import claim_time
from bd_related.sources.jsonl import BadRecordError, load_json
from bd_related.text.harmless import single_line
from bd_related.text.passages import Field

GRADES = {0: "useless", 1: "helps", 2: "must be read"}
_TASK_CHARS, _FIELD_CHARS, _MOST_FIELDS = 1200, 500, 6


@dataclass(frozen=True)
class Pair:
    """A query and a result that has no grade yet, each as it stood at the query's time. It names no ranker."""

    query: str
    asked: str
    result: str
    text: str
    grade: int | None = None


class Labels:
    """A goldset that is saved after every change."""

    def __init__(self, source: Path, out: Path | None) -> None:
        self.path = out or source
        start = self.path if self.path.exists() else source
        loaded = load_goldset(start) if start.exists() and start.stat().st_size else None
        lines = read_text(start).splitlines() if loaded and start == self.path else []
        is_plain = all(line.startswith("{") and line.rstrip().endswith("}") for line in lines if line.strip())
        if self.path.suffix != ".jsonl" or not is_plain or (lines and loaded and loaded.warnings):
            raise BdRelatedError(f"{self.path} cannot be rewritten without a loss; name a new .jsonl file with -o")
        self.queries = {gold.id: gold for gold in loaded.queries} if loaded else {}

    def add(self, queries: Sequence[GoldQuery]) -> None:
        """Those that it does not have yet."""
        asked = {(gold.ticket, gold.text) for gold in self.queries.values()}
        for gold in (gold for gold in queries if (gold.ticket, gold.text) not in asked):
            id = next(id for number in itertools.count(1) if (id := f"q{number}") not in self.queries)
            self.queries[id] = replace(gold, id=id)

    def grade(self, query: str, result: str, grade: int) -> None:
        self.queries[query] = replace(self.queries[query], relevant={**self.queries[query].relevant, result: grade})

    def save(self) -> None:
        with replacing(self.path.resolve(), durable=True) as file:
            file.write("".join(f"{gold.to_line()}\n" for gold in self.queries.values()).encode())


def claim_query(view: View, row: int) -> GoldQuery:
    """As of its claim, if there was one."""
    ticket, was_claimed = view.document(row), view.closed[row] or view.in_progress[row]
    return GoldQuery("", "claim", ticket.id, as_of=claim_time(ticket)[0] if was_claimed else None)


def sampled_rows(view: View, count: int) -> list[int]:
    """By the hashes of their IDs, so a larger sample holds a smaller one. The first tickets have nothing to find."""
    rows = np.flatnonzero((view.closed | view.in_progress) & view.tickets & ~view.has_type("epic"))
    rows = rows[np.argsort(view.created[rows], kind="stable")][len(rows) // 10 :]
    sample: list[int] = rows[np.argsort(view.snapshot.documents["key"][rows])][:count].tolist()
    return sample


def pool_of(bench: runs.Bench, depth: int) -> list[Pair]:
    """Query by query, and shuffled alike each time."""
    rankers = [name for name in runs.RANKERS if bench.embed or name not in runs.NEED_VECTORS]
    outcomes = runs.run([bench], rankers)
    pairs: list[Pair] = []
    for place, gold in enumerate(bench.queries):
        view = View(bench.snapshot, gold.as_of)
        ids = sorted({id for name in rankers for id in outcomes[name][place].ranked[:depth]}.difference(gold.relevant))
        random.Random(gold.id).shuffle(ids)
        asked = gold.text or (_text_of(view, gold.ticket, is_task=True) if ids else "")
        pairs += (Pair(gold.id, asked, id, _text_of(view, id)) for id in ids)
    return pairs


def write_pool(pairs: Sequence[Pair], path: Path) -> None:
    path.write_text("".join(json.dumps(asdict(pair), ensure_ascii=False) + "\n" for pair in pairs), "utf-8")


def read_grades(path: Path, labels: Labels) -> Iterator[tuple[str, str, int]]:
    """A line whose grade is still null is passed over."""
    for number, line in enumerate(read_text(path).split("\n"), 1):
        try:
            row = load_json(line.encode()) if line.strip() else {"grade": None}
        except BadRecordError as error:
            raise BdRelatedError(f"{path}, line {number} is {error}") from error
        match row:
            case {"grade": None | ""}:
                continue
            case {"query": str(query), "result": str(result), "grade": grade} if query in labels.queries and str(
                grade
            ) in map(str, GRADES):
                yield query, result, int(str(grade))
            case _:
                raise BdRelatedError(
                    f"{path}, line {number}: it needs a known `query`, a `result`, and a `grade` of 0, 1 or 2"
                )


def _text_of(view: View, id: str, *, is_task: bool = False) -> str:
    row = view.snapshot.row_of(id)
    document = view.document(row)
    wholes = dict.fromkeys(
        (p.field, p.whole) for p in view.shown_passages(row, document).values() if p.field >= Field.DESCRIPTION
    )
    fields = [(field, text) for field, text in wholes if not is_task or field <= Field.DESIGN]
    fields = fields[:1] + sorted(fields[1:], key=lambda pair: pair[0] != Field.CLOSE_REASON)[: _MOST_FIELDS - 1]
    width = _TASK_CHARS if is_task else _FIELD_CHARS
    lines = (f"  {field.key.replace('_', ' ')}: {single_line(text, width)}" for field, text in fields)
    return "\n".join([single_line(f"{id}  {document.title} · {document.status}", 200), *lines])
