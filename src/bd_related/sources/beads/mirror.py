"""A copy of a live tracker: the last full export, and what changed since.

Each of the two files holds its own cursor. When processes race, the loser's progress is merely fetched again.
"""

import contextlib
import json
import zlib
from dataclasses import dataclass, field
from pathlib import Path

from bd_related.cache import key_of
from bd_related.files import read_state, replacing, write_state
from bd_related.sources.beads.client import BdError
from bd_related.sources.beads.questions import Census, Comments, all_of
from bd_related.sources.jsonl import BadRecordError, Json, load_json


class DamagedMirrorError(BdError):
    """The copy does not read back as it was written."""


@dataclass(frozen=True)
class Header:
    """The first line of the cached export: when and how it was taken, and the census just before.

    `exclusive` is true for a bd that locks out others; `sql`, for one that answers `bd sql`.
    """

    started: float
    seconds: float
    checksum: int
    memories: bool
    exclusive: bool
    sql: bool
    comments_missing: bool
    refused: list[str]
    census: Census
    comment_counts: dict[str, int]


@dataclass
class Recent:
    """What changed after the export that began at `export`. In `census`, a ticket that has left it has no mark."""

    export: float
    cursor: float
    tickets: dict[str, Json] = field(default_factory=dict)
    comments: Comments = field(default_factory=dict)
    deleted: list[str] = field(default_factory=list)
    census: Census = field(default_factory=dict)
    comments_wanted: list[str] = field(default_factory=list)
    comment_counts: dict[str, int] = field(default_factory=dict)

    @property
    def stamp(self) -> str:
        return f"{self.export}:{key_of(json.dumps([self.tickets, self.comments, self.deleted], sort_keys=True))}"


class Mirror:
    def __init__(self, cache: Path) -> None:
        self._export_file = cache / "live-export.txt"
        self._recent_file = cache / "live-recent.json"
        self._unsaved: tuple[Header, bytes] | None = None  # for a full disk

    def header(self) -> Header | None:
        if self._unsaved:
            return self._unsaved[0]
        try:
            with self._export_file.open("rb") as file:
                return Header(**json.loads(file.readline()))
        except (OSError, ValueError, TypeError):
            return None

    def save(self, header: Header, body: bytes) -> None:
        self._unsaved = header, body
        with contextlib.suppress(OSError):
            with replacing(self._export_file) as file:
                file.writelines([json.dumps(vars(header)).encode(), b"\n", body])
            self._unsaved = None

    def recent(self, header: Header) -> Recent:
        with contextlib.suppress(TypeError):
            recent = Recent(**read_state(self._recent_file))
            if recent.export == header.started:
                return recent
        return Recent(header.started, header.started)

    def save_recent(self, recent: Recent) -> None:
        with contextlib.suppress(OSError):
            write_state(self._recent_file, vars(recent))

    def lines(self, recent: Recent) -> list[bytes]:
        """The export with `recent` laid over it."""
        header, body = self._unsaved or self._read()
        if header.started > recent.cursor:  # a newer export has just arrived
            recent = self.recent(header)
        changed = {_key(id): id for id in (*recent.tickets, *recent.comments, *recent.deleted)}
        lines, old = [], {}
        for entry in body.split(b"\n"):
            key, _, line = entry.partition(b"\t")
            if key in changed:
                old[changed[key]] = object_in(line)
            else:
                lines.append(line)
        for id in sorted((old.keys() | recent.tickets.keys()).difference(recent.deleted)):
            exported = old.get(id, {})
            record = recent.tickets.get(id, exported) | {"comments": exported.get("comments")}
            lines.append(_dump(with_comments(record, recent.comments)))
        return lines

    def _read(self) -> tuple[Header, bytes]:
        with contextlib.suppress(OSError, ValueError, TypeError), self._export_file.open("rb") as file:
            header, body = Header(**json.loads(file.readline())), file.read()
            if zlib.crc32(body) == header.checksum:
                return header, body
        raise DamagedMirrorError("the cached export is damaged")


def entry_of(record: Json, line: bytes) -> bytes:
    """A line of the copy. Its ID stands in front, so that it can be replaced without being parsed."""
    return _key(record.get("id")) + b"\t" + (_dump(record) if record else line)


def object_in(line: bytes) -> Json:
    """Empty for a bad line, which is kept as it is so that the reader reports it."""
    with contextlib.suppress(BadRecordError):
        if isinstance(value := load_json(line), dict):
            return value
    return {}


def with_comments(record: Json, comments: Comments) -> Json:
    new = comments.get(str(record.get("id")))
    return record | {"comments": all_of(record.get("comments") or [], new)} if new else record


def _key(id: object) -> bytes:
    return json.dumps(str(id)).encode()


def _dump(record: Json) -> bytes:
    return json.dumps(record, separators=(",", ":")).encode()
