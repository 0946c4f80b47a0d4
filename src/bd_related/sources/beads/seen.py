"""What the hook saw an agent write. It spares a call of bd, and stands in for one that does not answer in time."""

import contextlib
import json
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from bd_related.sources.jsonl import Json
from bd_related.times import iso

SEEN_FILE = "live-seen.jsonl"


@dataclass(frozen=True)
class Written:
    """New `fields` of a ticket, by their names in an export, or a `comment` on it."""

    id: str
    fields: dict[str, str] = field(default_factory=dict)
    comment: str = ""
    time: float = field(default_factory=time.time, compare=False)

    @property
    def comment_record(self) -> Json:
        return {"text": self.comment, "created_at": iso(int(self.time))}


def note_seen(cache: Path, writes: Sequence[Written]) -> None:
    with contextlib.suppress(OSError), (cache / SEEN_FILE).open("ab") as file:
        file.write("".join(f"{json.dumps(vars(written))}\n" for written in writes).encode())


def seen_since(cache: Path, since: float) -> list[Written]:
    """The oldest first. A hook that is installed twice notes a write twice; it counts once."""
    found: list[Written] = []
    with contextlib.suppress(OSError, ValueError, TypeError), (cache / SEEN_FILE).open("rb") as file:
        for written in (Written(**json.loads(line)) for line in file):
            if written.time > since and written not in found[-1:]:
                found.append(written)
    return found


def keep_seen_since(cache: Path, since: float) -> None:
    later = seen_since(cache, since)
    (cache / SEEN_FILE).unlink(missing_ok=True)
    if later:
        note_seen(cache, later)
