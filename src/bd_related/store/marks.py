"""Which decisions a person has marked as seen. They are kept in the archive's folder, also with archiving off."""

import json
from collections.abc import Callable, Mapping
from pathlib import Path

from bd_related.files import replacing
from bd_related.store.archive import Archive
from bd_related.store.faults import DamagedArchiveError, NewerArchiveError

EarlierIds = Callable[[Mapping[str, str]], Mapping[str, str]]  # from the stored marks, each renamed ticket's old ID
MARKS_FILE = "review.json"
_FORMAT = 1


def read_marks(home: Path) -> dict[str, str]:
    """By ID, the fingerprint of the decision that was seen."""
    path = Archive(home).folder / MARKS_FILE
    try:
        stored = json.loads(path.read_bytes())
        if stored["format"] > _FORMAT:
            raise NewerArchiveError(f"{path} was written by a newer bd-related and is left alone; upgrade to read it")
        return dict(stored["seen"])
    except FileNotFoundError:
        return {}
    except (ValueError, KeyError, TypeError) as error:
        raise DamagedArchiveError(f"{path} is damaged; the next mark sets it aside") from error


def change_marks(home: Path, changes: Mapping[str, str | None], earlier_ids: EarlierIds) -> None:
    """None takes a mark away. A ticket's mark under an earlier ID goes too."""
    from filelock import FileLock

    archive = Archive(home)
    archive.prepare()
    with FileLock(archive.folder / "review.lock"):
        try:
            old = read_marks(home)
        except DamagedArchiveError:
            archive.set_aside(archive.folder / MARKS_FILE)
            old = {}
        replaced = {earlier: None for id, earlier in earlier_ids(old).items() if id in changes}
        seen = {id: fingerprint for id, fingerprint in sorted({**old, **replaced, **changes}.items()) if fingerprint}
        with replacing(archive.folder / MARKS_FILE, durable=True) as file:
            file.write(json.dumps({"format": _FORMAT, "seen": seen}, indent=1).encode())
