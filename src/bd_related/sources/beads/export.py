"""Taking a full copy of a live tracker."""

import contextlib
import time
import zlib

from bd_related.sources.beads import questions
from bd_related.sources.beads.client import Bd, BdError, rows
from bd_related.sources.beads.mirror import DamagedMirrorError, Header, Mirror, entry_of, object_in, with_comments
from bd_related.sources.beads.questions import Census, Comments, comment_count
from bd_related.sources.beads.version import Version
from bd_related.sources.jsonl import Json, unwrap


def take_export(bd: Bd, version: Version, mirror: Mirror, *, stamp: str, memories: bool, exclusive: bool) -> Header:
    """`stamp` is that of Dolt's files, from before bd was started."""
    started = time.time()
    sql_census = _sql_census(bd, started) if version.takes_sql else None  # first, so that later changes differ from it
    lines = bd.run("export", *["--include-memories"] * memories).splitlines()  # before 1.0.4 they come unasked
    records = [object_in(line) for line in lines]
    if not any("id" in record for record in records):
        _check_empty(bd, lines)
    census = questions.marks_of(records) if sql_census is None else sql_census
    statuses = _statuses(bd, version, questions.custom_statuses(records))
    comments = _missing_comments(bd, mirror, records, sql=sql_census is not None)
    records = [questions.closed_if_done(with_comments(record, comments), statuses) for record in records]
    kept = (pair for pair in zip(records, lines, strict=True) if memories or pair[0].get("_type") != "memory")
    body = b"\n".join(entry_of(*pair) for pair in kept)
    header = Header(
        started=started,
        seconds=time.time() - started,
        checksum=zlib.crc32(body),
        dolt_stamp=stamp,
        memories=memories,
        exclusive=exclusive,
        sql=sql_census is not None,
        comments_missing=any(map(_lacks_comments, records)),
        refused=sorted(bd.refused),
        statuses=statuses,
        census=census,
        comment_counts={str(r.get("id")): len(r["comments"]) for r in records if isinstance(r.get("comments"), list)},
    )
    mirror.save(header, body)
    return header


def _sql_census(bd: Bd, now: float) -> Census | None:
    with contextlib.suppress(BdError):
        return questions.marks_in(rows(bd.run(*questions.sql_census(now))))
    return None


def _statuses(bd: Bd, version: Version, in_use: set[str]) -> dict[str, bool]:
    """For each custom status, whether its category is `done`."""
    statuses = dict.fromkeys(in_use, False)
    if in_use and not version.may_import:
        with contextlib.suppress(BdError, KeyError, TypeError):  # older versions have no categories
            custom = unwrap(object_in(bd.run(*questions.STATUSES)))["custom_statuses"]
            statuses |= {str(status["name"]): status["category"] == "done" for status in custom}
    return statuses


def _lacks_comments(record: Json) -> bool:
    return bool(comment_count(record)) and not record.get("comments")


def _missing_comments(bd: Bd, mirror: Mirror, records: list[Json], *, sql: bool) -> Comments:
    """bd 0.57 to 1.0.0 exports only their count. Without `bd sql`, each ticket that has new ones takes a call."""
    wanted = {str(record.get("id")): comment_count(record) for record in records if _lacks_comments(record)}
    if not wanted:
        return {}
    if sql:
        with contextlib.suppress(BdError):
            return questions.comments_in(rows(bd.run(*questions.ALL_COMMENTS)))
    comments = {id: held for id, held in _comments_held(mirror).items() if len(held) == wanted.get(id)}
    with contextlib.suppress(BdError):  # the next export goes on from here
        for id in sorted(wanted.keys() - comments.keys()):
            comments[id] = rows(bd.run(*questions.comments_of(id)))
    return comments


def _comments_held(mirror: Mirror) -> Comments:
    with contextlib.suppress(DamagedMirrorError):
        if header := mirror.header():
            records = map(object_in, mirror.lines(mirror.recent(header)))
            return {str(record.get("id")): record["comments"] for record in records if record.get("comments")}
    return {}


def _check_empty(bd: Bd, lines: list[bytes]) -> None:
    """An export without tickets replaces the copy only when the tracker really has none."""
    if any(line.strip() and not object_in(line) for line in lines):
        raise BdError("the output of bd export is not JSON lines")
    if questions.marks_of(rows(bd.run(*questions.ANY_TICKET))):
        raise BdError("bd export gave no tickets, though bd list shows some")
