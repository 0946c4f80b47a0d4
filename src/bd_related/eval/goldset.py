"""Goldsets: labelled queries, as JSON lines, as qrels, or as a spreadsheet saves them."""

import csv
import io
import json
import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from bd_related import limits
from bd_related.errors import BdRelatedError
from bd_related.files import read_text
from bd_related.retrieval.asking import checked_searches
from bd_related.sources.jsonl import BadRecordError, load_json
from bd_related.times import DAY, iso, parse_typed

_KEYS = {"id", "kind", "ticket", "text", "as_of", "relevant", "exclude", "mask", "style", "grade", "quotes", "asks"}
_YES, _NO = {"true", "yes", "y", "1", "x", "wahr", "vrai"}, {"false", "no", "n", "0", "", "falsch", "faux"}
_GRADED = re.compile(r"(.+?)(?:[:=]([-+]?\d[\d.]*))?")
_GAP = re.compile(r"(?:[\s\[\],\ufeff\x1a]|(?:#|//|```).*)*+")  # between objects: also comments and code fences
_JSON_START = re.compile(_GAP.pattern + r"\{|.*\n\s*\{")
_SPREADSHEET_EPOCH = 25569  # days from a spreadsheet's day 0 to 1970
_HIGHEST_GRADE = 10
_NAMED_ROWS = 5


@dataclass(frozen=True)
class GoldQuery:
    id: str
    kind: str
    ticket: str = ""
    text: str = ""
    as_of: float | None = None
    relevant: Mapping[str, int] = field(default_factory=dict)
    exclude: tuple[str, ...] = ()
    hide_links: bool = False  # the key `mask`
    quotes: Mapping[str, Sequence[str]] = field(default_factory=dict)
    style: str = ""
    asks: tuple[str, ...] = ()
    place: str = field(default="", compare=False)  # the file and the line

    def to_dict(self) -> dict[str, Any]:
        row = vars(self) | {"as_of": self.as_of and iso(self.as_of)}
        row["mask"] = row.pop("hide_links")
        del row["place"]
        return {key: value for key, value in row.items() if value or key == "relevant"}

    def to_line(self) -> str:
        return json.dumps(self.to_dict())


@dataclass(frozen=True)
class Goldset:
    queries: tuple[GoldQuery, ...]
    warnings: tuple[str, ...] = ()


def load_goldset(path: Path) -> Goldset:
    text = read_text(path)
    queries: dict[str, GoldQuery] = {}
    by_question: dict[object, str] = {}
    unknown: dict[str, int] = {}
    kinds: dict[str, str] = {}  # "Claim" and "claim" are one kind, spelled as it first was
    blank_grades = []
    rows = _json_rows(text, path) if _JSON_START.match(text) else _qrels_rows(text, path) or _table_rows(text, path)
    for line, raw in rows:
        row = {_column(key): value for key, value in raw.items()}
        unknown = {key: line for key in row if key not in _KEYS} | unknown
        try:
            query = replace(_query(row, f"q{len(queries) + 1}"), place=f"{path}, line {line}")
            if "grade" in row and not _cell(row, "grade") and _graded(row["relevant"], 0) != query.relevant:
                blank_grades.append(f"{query.place}: the grade is blank, and was taken as 1")
            query = replace(
                query, kind=kinds.setdefault(unicodedata.normalize("NFKC", query.kind).casefold(), query.kind)
            )
            if "grade" in row:  # one judgement a row: the rows of a query add up
                first = by_question.setdefault(
                    (row.get("id"), query.kind, query.ticket, query.text, query.as_of), query.id
                )
                if first != query.id or (first in queries and row.get("id")):
                    queries[first] = _joined(queries[first], query)
                    continue
            if query.id in queries:
                raise BdRelatedError(f"the id {query.id} is used twice")
        except BdRelatedError as error:
            raise BdRelatedError(f"{path}, line {line}: {error}") from error
        queries[query.id] = query
    if not queries:
        raise BdRelatedError(f"{path} holds no queries")
    warnings = (f"{path}, line {line}: {key!r} is no goldset key and was ignored" for key, line in unknown.items())
    return Goldset(tuple(queries.values()), (*warnings, *first_few(blank_grades)))


def first_few(warnings: list[str]) -> list[str]:
    """Of warnings of one kind."""
    rest = len(warnings) - _NAMED_ROWS
    return warnings[:_NAMED_ROWS] + [f"and {rest:,} more rows like that"] * (rest > 0)


def _qrels_rows(text: str, path: Path) -> list[tuple[int, dict[str, Any]]]:
    """TREC's `query 0 document grade`, or BEIR's three columns under their header. A query's ID is its ticket."""
    lines = [(number, line.split()) for number, line in enumerate(text.split("\n"), 1) if line.strip()]
    is_beir = bool(lines) and [_column(cell) for cell in lines[0][1]] == ["query_id", "corpus_id", "score"]
    if not is_beir and not (lines and re.fullmatch(r"\S+ (?:Q?\d+) \S+ -?\d+", " ".join(lines[0][1]))):
        return []
    rows = []
    for number, cells in lines[is_beir:]:
        if len(cells) != len(lines[0][1]):
            raise BdRelatedError(
                f"{path}, line {number}: {len(cells)} columns, where the first line has {len(lines[0][1])}"
            )
        grade = "0" if re.fullmatch(r"-\d+", cells[-1]) else cells[-1]  # TREC marks junk with a negative one
        relevant = {cells[-2].replace("%20", " "): grade}
        rows.append((number, {"id": cells[0], "ticket": cells[0], "relevant": relevant, "grade": grade}))
    return rows


def _joined(first: GoldQuery, later: GoldQuery) -> GoldQuery:
    relevant, exclude = {**first.relevant, **later.relevant}, tuple(dict.fromkeys(first.exclude + later.exclude))
    return replace(
        first,
        relevant=relevant,
        exclude=exclude,
        hide_links=first.hide_links or later.hide_links,
        quotes={**first.quotes, **later.quotes},
        asks=_asks([*first.asks, *later.asks], first.ticket),
    )


def _column(name: str) -> str:
    key = re.sub(r"[\s_-]+", "_", name.strip().lower())
    return "as_of" if key == "asof" else key


def _json_rows(text: str, path: Path) -> Iterator[tuple[int, dict[str, Any]]]:
    """One object a line, indented objects, or an array of them."""
    decoder = json.JSONDecoder(strict=False)
    line, counted, position = 1, 0, 0
    while (found := _GAP.match(text, position)) and (start := found.end()) < len(text):
        line, counted = line + text.count("\n", counted, start), start
        try:
            row, position = decoder.raw_decode(text, start)
        except (ValueError, RecursionError) as error:
            deep = isinstance(error, RecursionError)
            cause = f"nested deeper than the limit of {limits.NESTING} levels" if deep else "cut off or not JSON"
            raise BdRelatedError(f"{path}, line {line}: {cause}") from error
        if not isinstance(row, dict):
            raise BdRelatedError(f"{path}, line {line}: not a JSON object")
        yield line, row


def _table_rows(text: str, path: Path) -> Iterator[tuple[int, dict[str, Any]]]:
    """The header is the first row that names the columns; it also tells the separator."""
    lines = text.split("\n")
    for start, line in enumerate(lines[:20]):
        for separator in "\t;,|":
            header = [_column(cell.strip().strip('"')) for cell in line.split(separator)]
            if "relevant" in header and {"ticket", "text"} & set(header):
                yield from _rows_below(header, separator, "\n".join(lines[start + 1 :]), start + 1, path)
                return
    if text.strip():
        raise BdRelatedError(f"{path}, line 1: no header row with `relevant` and either `ticket` or `text`")


def _rows_below(
    header: list[str], separator: str, body: str, offset: int, path: Path
) -> Iterator[tuple[int, dict[str, Any]]]:
    if twice := [name for name in _KEYS if header.count(name) > 1]:
        raise BdRelatedError(f"{path}, line {offset}: the column {twice[0]} occurs twice")
    reader = csv.reader(io.StringIO(body), delimiter=separator, skipinitialspace=True)
    line = offset + 1
    try:
        for cells in reader:
            cells = [cell.strip().strip("\x1a") for cell in cells]
            if any(cells[len(header) :]):
                raise csv.Error(f"more cells than the header has; quote a cell that holds {separator!r}")
            if any(cells) and len(cells) <= header.index("relevant"):
                raise csv.Error("the row ends before its `relevant` cell; is a quote left open?")
            if any(cells) and [_column(cell) for cell in cells] != header:
                yield line, {name: cell for name, cell in zip(header, cells, strict=False) if name}
            line = offset + reader.line_num + 1
    except csv.Error as error:
        raise BdRelatedError(f"{path}, line {line}: {error}") from error


def _query(row: dict[str, Any], default_id: str) -> GoldQuery:
    id, kind, ticket, text, as_of, mask = (_cell(row, key) for key in ("id", "kind", "ticket", "text", "as_of", "mask"))
    if bool(ticket) == bool(text):
        raise BdRelatedError("a query needs either `ticket` or `text`")
    if len(text) > limits.QUERY_CHARS:
        raise BdRelatedError(f"the text is longer than the limit of {limits.QUERY_CHARS:,} characters")
    if re.search(r"\s", id):
        raise BdRelatedError(f"the id {id!r} has a space, which a TREC file cannot hold")
    if "relevant" not in row:
        raise BdRelatedError("`relevant` is missing; leave it empty for a query that nothing answers")
    if mask.lower() not in _YES | _NO:
        raise BdRelatedError(f"mask is {mask!r}; write true or false")
    relevant = _graded(row["relevant"], _cell(row, "grade") or 1)
    exclude = tuple(_graded(row.get("exclude"), 1))
    kind = kind or ("claim" if ticket else "search")
    return GoldQuery(
        id or default_id,
        kind,
        ticket,
        text,
        _time(as_of),
        relevant,
        exclude,
        mask.lower() in _YES,
        _quotes(row.get("quotes")),
        str(row.get("style") or ""),
        _asks(row.get("asks"), ticket),
    )


def _cell(row: dict[str, Any], key: str) -> str:
    value = row.get(key)
    if isinstance(value, list | dict):
        raise BdRelatedError(f"{key} must be a single value")
    return "" if value is None else str(value).strip().encode(errors="replace").decode()


def _time(text: str) -> float | None:
    if re.fullmatch(r"[3-6]\d{4}(?:[.,]\d+)?", text):
        return round((float(text.replace(",", ".")) - _SPREADSHEET_EPOCH) * DAY)
    return parse_typed(text) if text else None


def _opened(value: object) -> object:
    """A table's cell can hold JSON."""
    if not isinstance(value, str) or not value.lstrip().startswith(("[", "{")):
        return value
    try:
        return load_json(value.encode(errors="replace"))
    except BadRecordError as error:
        raise BdRelatedError(f"{value[:40]!r} is {error}") from error


def _quotes(value: object) -> dict[str, list[str]]:
    by_ticket = _opened(value) or {}
    if isinstance(by_ticket, dict):
        quotes = {id.strip(): [texts] if isinstance(texts, str) else texts for id, texts in by_ticket.items()}
        if all(isinstance(texts, list) and all(isinstance(text, str) for text in texts) for texts in quotes.values()):
            return quotes
    raise BdRelatedError('quotes are given as an object from ID to statements, such as {"shop-17": ["Took 0007."]}')


def _asks(value: object, ticket: str) -> tuple[str, ...]:
    """A list, or a cell with a semicolon, a bar or a line break between the searches."""
    searches = _opened(value) or []
    if isinstance(searches, str):
        searches = [search for search in re.split(r"[;|\n]", searches) if search.strip()]
    if not isinstance(searches, list) or not all(isinstance(search, str) for search in searches):
        raise BdRelatedError('asks are given as a list of searches, such as ["migration number", "time zone"]')
    if searches and not ticket:
        raise BdRelatedError("`asks` go with a `ticket`, for which they are asked")
    return tuple(checked_searches(list(dict.fromkeys(searches)))) if searches else ()


def _graded(value: object, default: object) -> dict[str, int]:
    """An object, a list, or a cell such as `velo-y3m:2 velo-c9u`."""
    value = _opened(value)
    if isinstance(value, str):
        value = re.findall(r"[^\s,;|]+", re.sub(r"\s*([:=])\s*", r"\1", value))
    if isinstance(value, list) and all(isinstance(item, str) for item in value):
        value = {found[1]: found[2] or default for item in value if (found := _GRADED.fullmatch(item.strip()))}
    if value is not None and not isinstance(value, dict):
        raise BdRelatedError("tickets are given as a list of IDs, or as an object from ID to grade")
    grades = {}
    for id, grade in (value or {}).items():
        number = re.fullmatch(r"(\d{1,2})(?:[.,]0*)?", str(grade).strip())
        if not number or int(number[1]) > _HIGHEST_GRADE:
            raise BdRelatedError(f"the grade of {id} is {grade!r}; write 0, 1 or 2")
        grades[id.strip()] = int(number[1])
    return grades
