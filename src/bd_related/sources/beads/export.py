"""Taking a full copy of a live tracker."""

import contextlib
import time
import zlib

from bd_related.sources.beads import questions
from bd_related.sources.beads.client import Bd, BdError, rows
from bd_related.sources.beads.mirror import DamagedMirrorError, Header, Mirror, entry_of, object_in, with_comments
from bd_related.sources.beads.questions import Census, Comments, comment_count
from bd_related.sources.jsonl import Json


def take_export(bd: Bd, mirror: Mirror, *, memories: bool) -> Header:
    started = time.time()
    exclusive = bd.locks_out_others()
    census, sql = _census(bd, started)  # first, so that whatever changes during the export differs from it
    lines = bd.run("export", *["--include-memories"] * memories).splitlines()  # before 1.0.4 they come unasked
    records = [object_in(line) for line in lines]
    if not any("id" in record for record in records):
        _check_empty(bd, lines)
    comments = _missing_comments(bd, mirror, records)
    records = [with_comments(record, comments) for record in records]
    kept = (pair for pair in zip(records, lines, strict=True) if memories or pair[0].get("_type") != "memory")
    body = b"\n".join(entry_of(*pair) for pair in kept)
    header = Header(
        started=started,
        seconds=time.time() - started,
        checksum=zlib.crc32(body),
        memories=memories,
        exclusive=exclusive,
        sql=sql,
        comments_missing=any(map(_lacks_comments, records)),
        refused=sorted(bd.refused),
        census=census,
        comment_counts={str(r.get("id")): len(r["comments"]) for r in records if isinstance(r.get("comments"), list)},
    )
    mirror.save(header, body)
    return header


def _census(bd: Bd, now: float) -> tuple[Census, bool]:
    """And whether `bd sql` gave it, which an embedded database refuses."""
    for sql in (True, False):
        with contextlib.suppress(BdError):
            return questions.marks_in(rows(bd.run(*questions.census(now, sql=sql))), sql=sql), sql
    return {}, False


def _lacks_comments(record: Json) -> bool:
    return bool(comment_count(record)) and not record.get("comments")


def _missing_comments(bd: Bd, mirror: Mirror, records: list[Json]) -> Comments:
    """bd 0.57 to 1.0.0 exports only their count. Without `bd sql`, each ticket that has new ones takes a call."""
    wanted = {str(record.get("id")): comment_count(record) for record in records if _lacks_comments(record)}
    with contextlib.suppress(BdError):
        return questions.comments_in(rows(bd.run(*questions.ALL_COMMENTS))) if wanted else {}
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
    if rows(bd.run(*questions.ANY_TICKET)):
        raise BdError("bd export gave no tickets, though bd list shows some")
