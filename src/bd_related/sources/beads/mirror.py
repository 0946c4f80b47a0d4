"""A copy of a live tracker: the last full export, and what changed since.

Each of the two files holds its own cursor. When processes race, the loser's progress is merely fetched again.
"""

import contextlib
import json
import zlib
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from bd_related.cache import key_of
from bd_related.files import read_state, replacing, write_state
from bd_related.sources.beads.client import BdError
from bd_related.sources.beads.questions import Census, Comments, all_of, closed_if_done
from bd_related.sources.beads.seen import Written, keep_seen_since
from bd_related.sources.jsonl import BadRecordError, Json, load_json

MOST_LISTED = 5000  # tickets; listing more after each change would take bd over a second


class DamagedMirrorError(BdError):
    """The copy does not read back as it was written."""


@dataclass(frozen=True)
class Header:
    """The first line of the cached export: when and how it was taken, and the census just before.

    `exclusive` is true where any read locks out others, and `sql` where the census came from `bd sql`.
    `statuses` tells for each custom status whether it means done.
    """

    started: float
    seconds: float
    checksum: int
    dolt_stamp: str
    memories: bool
    exclusive: bool
    sql: bool
    comments_missing: bool
    refused: list[str]
    statuses: dict[str, bool]
    census: Census
    comment_counts: dict[str, int]

    @property
    def is_listed_whole(self) -> bool:
        return len(self.census) <= MOST_LISTED

    @property
    def can_lag(self) -> bool:
        """Without a census, a change that leaves a ticket's time of update alone shows only in the next export."""
        return not self.sql and not self.is_listed_whole


@dataclass
class Recent:
    """What changed after the export that began at `export`. In `census`, a ticket that has left it has no mark.

    `dolt_stamp` is from when bd was last asked, at `cursor`. What is `unconfirmed` was only seen by the hook.
    """

    export: float
    cursor: float
    dolt_stamp: str
    out_of_step: bool = False
    unconfirmed: dict[str, Json] = field(default_factory=dict)
    tickets: dict[str, Json] = field(default_factory=dict)
    comments: Comments = field(default_factory=dict)
    deleted: list[str] = field(default_factory=list)
    census: Census = field(default_factory=dict)
    comments_wanted: list[str] = field(default_factory=list)
    comment_counts: dict[str, int] = field(default_factory=dict)

    @property
    def stamp(self) -> str:
        changes = [self.tickets, self.comments, self.deleted, self.unconfirmed]
        return f"{self.export}:{key_of(json.dumps(changes, sort_keys=True))}"

    def may_differ_from(self, header: Header) -> bool:
        return self.out_of_step or not header.dolt_stamp or header.dolt_stamp != self.dolt_stamp

    def with_seen(self, seen: Sequence[Written]) -> "Recent":
        unconfirmed: dict[str, Json] = {}
        comments = dict(self.comments)
        for written in seen:
            unconfirmed[written.id] = unconfirmed.get(written.id, {}) | written.fields
            if written.comment:
                comments[written.id] = [*comments.get(written.id, []), written.comment_record]
        return replace(self, unconfirmed=unconfirmed, comments=comments)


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
            self._recent_file.unlink(missing_ok=True)  # it may hold a ticket that is to be forgotten
            keep_seen_since(self._export_file.parent, header.started)

    def discard(self) -> None:
        try:
            self._export_file.unlink(missing_ok=True)
        except OSError as error:
            raise DamagedMirrorError(f"{self._export_file} is damaged, and cannot be removed") from error

    def recent(self, header: Header) -> Recent:
        with contextlib.suppress(TypeError):
            recent = Recent(**read_state(self._recent_file))
            if recent.export == header.started:
                return recent
        return Recent(header.started, header.started, header.dolt_stamp)

    def save_recent(self, recent: Recent) -> None:
        with contextlib.suppress(OSError):
            write_state(self._recent_file, vars(recent))

    def lines(self, recent: Recent) -> list[bytes]:
        """The export with `recent` laid over it."""
        header, body = self._unsaved or self._read()
        if header.started > recent.cursor:  # a newer export has just arrived
            recent = self.recent(header)
        changed = {_key(id): id for id in (*recent.tickets, *recent.comments, *recent.deleted, *recent.unconfirmed)}
        lines, old = [], {}
        for entry in body.split(b"\n"):
            key, _, line = entry.partition(b"\t")
            if key in changed:
                old[changed[key]] = object_in(line)
            else:
                lines.append(line)
        for id in sorted(set(changed.values()).difference(recent.deleted)):
            exported = old.get(id, {"id": id})
            record = recent.tickets.get(id, exported) | recent.unconfirmed.get(id, {})
            if "title" in record:  # a comment or a claim alone is no ticket
                record = with_comments(record | {"comments": exported.get("comments")}, recent.comments)
                lines.append(_dump(closed_if_done(record, header.statuses)))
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
