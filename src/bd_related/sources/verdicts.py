"""`related-verdicts.jsonl`: what a person has said of a document. It is user data, and only ever grows.

A line stands by itself and carries its time, so that git can merge two versions by keeping the lines of both.
"""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, get_args

from bd_related.errors import BdRelatedError, first_line
from bd_related.files import encoding_of, read_text
from bd_related.locks import in_turn
from bd_related.times import iso, parse_stored

VERDICTS_FILE = "related-verdicts.jsonl"
_MERGE_RULE = f"{VERDICTS_FILE} merge=union"
_MOST_WARNINGS = 5
VerdictKind = Literal["pin", "retract", "mute"]
VERDICT_WORDS = {"pin": "pinned", "retract": "retracted", "mute": "muted"}


@dataclass(frozen=True)
class Verdict:
    """`agent` names the harness that it was made in, if any. `created` is the ticket's, to know it under a new prefix.

    A pin holds for edits of `paths` and for claims with the words `when`. `statement` is a part of the one it means.
    """

    verdict: VerdictKind
    id: str
    by: str = ""
    at: float = 0.0
    because: str = ""
    undo: bool = False
    agent: str = ""
    created: float = 0.0
    paths: tuple[str, ...] = ()
    when: tuple[str, ...] = ()
    statement: str = ""


@dataclass(frozen=True, eq=False)
class Verdicts:
    """The oldest first."""

    lines: tuple[Verdict, ...] = ()
    warnings: tuple[str, ...] = ()


NO_VERDICTS = Verdicts()


def read_verdicts(path: Path) -> Verdicts:
    """A line without a time, as one written by hand may be, counts as made just after the line above it."""
    try:
        text = read_text(path) if path.exists() else ""
    except BdRelatedError as error:
        return Verdicts((), (f"{error}; no verdict counts",))
    found: list[Verdict] = []
    warnings: list[str] = []
    for number, line in enumerate(text.split("\n"), 1):
        try:
            if line.strip() and not line.lstrip().startswith("#"):
                found.append(_verdict_in(raw := json.loads(line), found[-1].at if found else 0.0))
                unknown = sorted(raw.keys() - vars(found[-1]).keys())
                warnings += (f"{path.name}, line {number} has the unknown key {key[:40]!r}" for key in unknown[:1])
        except (ValueError, RecursionError) as error:
            cause = "it is not JSON" if isinstance(error, json.JSONDecodeError) else first_line(error)
            warnings.append(f"{path.name}, line {number} was skipped: {cause}")
    more = [f"{path.name} has {len(warnings) - _MOST_WARNINGS:,} more bad lines"] * (len(warnings) > _MOST_WARNINGS)
    return Verdicts(tuple(sorted(found, key=lambda verdict: verdict.at)), (*warnings[:_MOST_WARNINGS], *more))


def add_verdict(home: Path, verdict: Verdict) -> None:
    record = {name: value for name, value in vars(verdict).items() if value}
    record |= {name: iso(int(record[name])) for name in ("at", "created") if name in record}
    try:
        with in_turn(home):
            _append(home / VERDICTS_FILE, json.dumps(record, ensure_ascii=False))
            rules = home / ".gitattributes"
            if not rules.exists() or VERDICTS_FILE not in read_text(rules):
                _append(rules, _MERGE_RULE)
    except OSError as error:
        raise BdRelatedError(f"cannot write {error.filename}: {first_line(error)}") from error


def _append(path: Path, line: str) -> None:
    """In the encoding and with the line ends that an editor has left."""
    before = path.read_bytes() if path.exists() else b""
    encoding, is_unended = encoding_of(before), before and not read_text(path).endswith("\n")
    newline = "\r\n" if b"\r" in before else "\n"
    with path.open("a", encoding=encoding, errors="replace", newline=newline) as file:
        file.write("\n" * bool(is_unended) + f"{line}\n")


def _verdict_in(raw: object, previous_time: float) -> Verdict:
    if not isinstance(raw, dict) or raw.get("verdict") not in get_args(VerdictKind):
        raise ValueError('it needs a "verdict" that is pin, retract or mute')
    texts = {name: _text(raw, name) for name in ("id", "by", "because", "agent", "statement")}
    if not texts["id"]:
        raise ValueError('it needs an "id"')
    if not isinstance(undo := raw.get("undo", False), bool):
        raise ValueError('"undo" must be true or false')
    at, created = (parse_stored(_text(raw, name)) if _text(raw, name) else None for name in ("at", "created"))
    paths, when = _texts(raw, "paths"), _texts(raw, "when")
    return Verdict(
        raw["verdict"], at=at or previous_time, undo=undo, created=created or 0, paths=paths, when=when, **texts
    )


def _text(raw: Mapping[str, object], name: str) -> str:
    if not isinstance(value := raw.get(name) or "", str):
        raise ValueError(f'"{name}" must be text')
    return value.encode(errors="replace").decode().strip()


def _texts(raw: Mapping[str, object], name: str) -> tuple[str, ...]:
    values = raw.get(name) or []
    return tuple(_text({name: value}, name) for value in (values if isinstance(values, list) else [values]))
