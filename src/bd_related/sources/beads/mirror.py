"""A copy of a live tracker: the last full export, and what changed since.

Each of the two files holds its own cursor. When processes race, the loser's progress is merely fetched again.
"""

import contextlib
import json
import time
import zlib
from dataclasses import asdict, dataclass, field
from pathlib import Path

from bd_related.cache import key_of
from bd_related.files import read_state, replacing, write_state
from bd_related.sources.beads import client as bd
from bd_related.sources.jsonl import BadRecordError, Json, load_json
from bd_related.times import iso

CATCH_UP_SECONDS = 3.0  # leaves a hook two of its five seconds
EXPORT_INTERVAL = 60.0
EXPORT_PAUSE = 10.0  # times as long as the last export took
_OVERLAP = 5.0  # bd stores whole seconds, and a write may commit a moment after the time it carries
_COMMENTS = "select issue_id, author, text, created_at from comments"


class DamagedMirrorError(bd.BdError):
    """The copy does not read back as it was written."""


@dataclass(frozen=True)
class Header:
    """The first line of the cached export: when and how it was taken.

    `exclusive` is true for a bd that locks out others; `sql`, for one that answers `bd sql`.
    """

    started: float
    seconds: float
    checksum: int
    memories: bool
    exclusive: bool
    sql: bool
    comments_missing: bool


@dataclass
class Recent:
    """What changed after the export that began at `export`."""

    export: float
    cursor: float
    tickets: dict[str, Json] = field(default_factory=dict)
    comments: dict[str, list[Json]] = field(default_factory=dict)

    @property
    def stamp(self) -> str:
        return f"{self.export}:{key_of(json.dumps([self.tickets, self.comments], sort_keys=True))}"


class Mirror:
    def __init__(self, beads: Path, cache: Path, *, embedded: bool) -> None:
        self._beads = beads
        self._embedded = embedded
        self._export_file = cache / "live-export.txt"
        self._recent_file = cache / "live-recent.json"
        self._attempt_file = cache / "live-attempt.json"
        self._unsaved: tuple[Header, bytes] | None = None  # for a full disk

    def header(self) -> Header | None:
        if self._unsaved:
            return self._unsaved[0]
        try:
            with self._export_file.open("rb") as file:
                return Header(**json.loads(file.readline(1000)))
        except (OSError, ValueError, TypeError):
            return None

    def export_due(self) -> bool:
        """Exports take at most a tenth of the time, and a failed one is not retried at once."""
        header = self.header()
        attempt = float(read_state(self._attempt_file).get("time", 0))
        if header is None:
            return time.time() - attempt > EXPORT_INTERVAL
        wait = max(EXPORT_INTERVAL, EXPORT_PAUSE * header.seconds)
        return not header.exclusive and time.time() - max(header.started, attempt) > wait

    def export_in_background(self, seconds: float, *, memories: bool) -> None:
        write_state(self._attempt_file, {"time": time.time()})
        if not self._exclusive():
            self.export(seconds, memories=memories)

    def export(self, seconds: float, *, memories: bool) -> Header:
        started = time.time()
        exclusive = self._exclusive()
        output = self._run_export(seconds, memories)
        try:
            comments, sql = _by_ticket(bd.rows(bd.run(self._beads, ["sql", "--json", _COMMENTS], seconds))), True
        except bd.BdError:
            comments, sql = {}, False
        lines, missing, has_tickets = [], False, False
        for line in output.splitlines():
            record = _object(line)
            if record.get("_type") == "memory" and not memories:
                continue
            has_tickets |= "id" in record
            if record:
                record = _with_comments(record, comments)
                missing |= bool(record.get("comment_count") and not record.get("comments"))
            lines.append(_key(record.get("id")) + b"\t" + (_dump(record) if record else line))
        if not has_tickets:
            self._check_empty(output, seconds)
        body = b"\n".join(lines)
        header = Header(started, time.time() - started, zlib.crc32(body), memories, exclusive, sql, missing)
        self._unsaved = header, body
        with contextlib.suppress(OSError):
            with replacing(self._export_file) as file:
                file.writelines([json.dumps(asdict(header)).encode(), b"\n", body])
            self._unsaved = None
        return header

    def recent(self, header: Header) -> Recent:
        with contextlib.suppress(TypeError):
            recent = Recent(**read_state(self._recent_file))
            if recent.export == header.started:
                return recent
        return Recent(header.started, header.started)

    def catch_up(self, header: Header) -> tuple[Recent, list[str]]:
        """Ask for the tickets and comments since the cursor. A comment leaves its ticket's `updated_at` alone."""
        recent = self.recent(header)
        before, now = recent.stamp, time.time()
        since = iso(int(min(recent.cursor, now) - _OVERLAP))
        commands = [["list", "--all", "-n", "0", "--updated-after", since, "--json"]]
        if header.sql:
            commands.append(["sql", "--json", f"{_COMMENTS} where created_at >= '{since[:-1].replace('T', ' ')}'"])
        groups = [[command] for command in commands] if self._embedded else [commands]  # embedded: one at a time
        seconds = CATCH_UP_SECONDS / len(groups)
        listed, *commented = (out for group in groups for out in bd.run_together(self._beads, group, seconds))
        recent.tickets |= {str(row.get("id")): row for row in bd.rows(listed)}
        warnings = []
        try:
            for id, comments in _by_ticket([row for output in commented for row in bd.rows(output)]).items():
                recent.comments[id] = _union(recent.comments.get(id, []), comments)
            recent.cursor = now
        except bd.BdError as error:
            warnings.append(f"{error}; the newest comments may be missing")
        if recent.stamp != before:
            with contextlib.suppress(OSError):
                write_state(self._recent_file, asdict(recent))
        return recent, warnings

    def lines(self, recent: Recent) -> list[bytes]:
        """The export with `recent` laid over it."""
        header, body = self._unsaved or self._read()
        if header.started != recent.export:  # a newer export has just arrived
            recent = self.recent(header)
        changed = {_key(id): id for id in recent.tickets.keys() | recent.comments.keys()}
        lines, old = [], {}
        for entry in body.split(b"\n"):
            key, _, line = entry.partition(b"\t")
            if key in changed:
                old[changed[key]] = _object(line)
            else:
                lines.append(line)
        for id in sorted(old.keys() | recent.tickets.keys()):
            exported = old.get(id, {})
            record = recent.tickets.get(id, exported) | {"comments": exported.get("comments")}
            lines.append(_dump(_with_comments(record, recent.comments)))
        return lines

    def _read(self) -> tuple[Header, bytes]:
        with contextlib.suppress(OSError, ValueError, TypeError), self._export_file.open("rb") as file:
            header, body = Header(**json.loads(file.readline(1000))), file.read()
            if zlib.crc32(body) == header.checksum:
                return header, body
        raise DamagedMirrorError("the cached export is damaged")

    def _check_empty(self, output: bytes, seconds: float) -> None:
        """An export without tickets replaces the copy only when the tracker really has none."""
        if any(line.strip() and not _object(line) for line in output.splitlines()):
            raise bd.BdError("the output of bd export is not JSON lines")
        if bd.rows(bd.run(self._beads, ["list", "--all", "-n", "1", "--json"], seconds)):
            raise bd.BdError("bd export gave no tickets, though bd list shows some")

    def _exclusive(self) -> bool:
        return self._embedded and bd.locks_out_others(self._beads)

    def _run_export(self, seconds: float, memories: bool) -> bytes:
        if memories:
            try:
                return bd.run(self._beads, ["export", "--include-memories"], seconds)
            except bd.BdError as error:
                if "unknown flag" not in str(error):  # before 1.0.4 memories come without asking
                    raise
        return bd.run(self._beads, ["export"], seconds)


def _object(line: bytes) -> Json:
    """Empty for a bad line, which is kept as it is so that the reader reports it."""
    with contextlib.suppress(BadRecordError):
        if isinstance(value := load_json(line), dict):
            return value
    return {}


def _key(id: object) -> bytes:
    return json.dumps(str(id)).encode()


def _dump(record: Json) -> bytes:
    return json.dumps(record, separators=(",", ":")).encode()


def _by_ticket(rows: list[Json]) -> dict[str, list[Json]]:
    comments: dict[str, list[Json]] = {}
    for row in rows:
        comments.setdefault(str(row.get("issue_id")), []).append(row)
    return comments


def _union(old: list[Json], new: list[Json]) -> list[Json]:
    return list({(str(c.get("created_at"))[:19], str(c.get("text"))): c for c in (*old, *new)}.values())


def _with_comments(record: Json, comments: dict[str, list[Json]]) -> Json:
    new = comments.get(str(record.get("id")))
    return record | {"comments": _union(record.get("comments") or [], new)} if new else record
