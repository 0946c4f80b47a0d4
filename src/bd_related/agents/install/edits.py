"""Changing a file that belongs to the user, so that it can be seen and undone."""

import contextlib
import difflib
import errno
import os
from collections.abc import Callable
from pathlib import Path

from bd_related.cache import folder_name, shared_cache
from bd_related.errors import BdRelatedError, first_line
from bd_related.files import decode, encode_like, is_crlf, read_state, replacing, write_state
from bd_related.text.harmless import harmless

Change = Callable[[str], str]


def edit(path: Path, add: Change, take_out: Change, *, remove: bool) -> str:
    """Apply `add` or `take_out` to the text, keeping its encoding and line ends, and return the difference.

    The original is kept in the cache. While nobody else has changed the file, removal brings back its very bytes.
    """
    target = Path(os.path.realpath(path))  # AGENTS.md is often a link
    undo = shared_cache() / "setup" / f"{folder_name(str(target))}.json"
    try:
        before = target.read_bytes() if os.path.lexists(target) else None
        text = _decode(before)
        changed = (take_out if remove else add)(text)
        if changed == text:
            return f"{path}: nothing to {'remove' if remove else 'change'}"
        after = encode_like(changed, before or b"", "surrogateescape") if changed else None
        kept = read_state(undo)
        untouched = before is not None and kept.get("after") == before.hex()
        if remove and untouched:
            after = None if kept["before"] is None else bytes.fromhex(kept["before"])
        _write(target, b"" if after is None and path.is_symlink() else after)
    except (OSError, UnicodeError) as error:
        raise BdRelatedError(f"cannot change {path}: {first_line(error)}") from error
    with contextlib.suppress(OSError):
        undo.unlink(missing_ok=True)
        if after is not None and not remove and (untouched or take_out(text) == text):
            undo.parent.mkdir(mode=0o700, parents=True, exist_ok=True)  # settings can hold secrets
            original = kept["before"] if untouched else None if before is None else before.hex()
            write_state(undo, {"before": original, "after": after.hex()})
    lines = difflib.unified_diff(text.splitlines(), _decode(after).splitlines(), str(path), str(path), lineterm="", n=2)
    return harmless("\n".join(lines), keep_tags=True)


def _decode(data: bytes | None) -> str:
    text = decode(data or b"", "surrogateescape")
    return text.replace("\r\n", "\n") if is_crlf(text) else text


def _write(path: Path, data: bytes | None) -> None:
    if data is None:
        path.unlink()
        if path.parent.name.startswith("."):
            with contextlib.suppress(OSError):
                path.parent.rmdir()
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.exists() and not os.access(path, os.W_OK):
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES))
    with replacing(path, durable=True) as file:
        if path.exists():
            old, new = path.stat(), os.stat(file.name)
            if (old.st_uid, old.st_gid) != (new.st_uid, new.st_gid):
                os.chown(file.name, old.st_uid, old.st_gid)  # or the change is refused
            os.chmod(file.name, old.st_mode)
        file.write(data)
