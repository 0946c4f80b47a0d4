"""Where a source's cache lives. All of it can be deleted at any time."""

import hashlib
import os
import re
from pathlib import Path

_INSIDE = "related"


def digest(data: bytes) -> int:
    """A stable 64-bit key."""
    return int.from_bytes(hashlib.blake2b(data, digest_size=8).digest(), "little")


def key_of(text: str) -> int:
    return digest(text.encode(errors="replace"))


def folder_name(identity: str) -> str:
    """Readable, and different for every identity."""
    words = re.findall(r"[A-Za-z0-9]+", identity.removesuffix(".beads").removesuffix(".jsonl"))
    return f"{'-'.join(words[-2:])[-40:] or 'cache'}-{key_of(identity):016x}"


def user_cache() -> Path:
    import platformdirs

    return platformdirs.user_cache_path("bd-related")


def shared_cache() -> Path:
    """The folder for what belongs to no one workspace."""
    named = os.environ.get("BD_RELATED_CACHE")
    return Path(named).expanduser().absolute() if named else user_cache()


def cache_folder(identity: str, beads: Path | None) -> Path:
    """The first place that can be written. With none, the first choice, which may still be readable."""
    inside = beads and not os.environ.get("BD_RELATED_CACHE")
    first = beads / _INSIDE if beads and inside else shared_cache() / folder_name(identity)
    if prepare(first):
        return first
    fallback = user_cache() / folder_name(identity)
    return fallback if prepare(fallback) else first


def other_caches(identity: str, beads: Path | None, own: Path) -> list[Path]:
    """Those that an earlier call left, under other settings or while a folder could not be written."""
    places = [folder / folder_name(identity) for folder in (shared_cache(), user_cache())]
    places += [beads / _INSIDE] if beads else []
    return [place for place in dict.fromkeys(places) if place != own and place.is_dir()]


def prepare(folder: Path) -> bool:
    try:
        folder.mkdir(parents=folder.name != _INSIDE, exist_ok=True)  # a deleted workspace stays deleted
        ignore = folder / ".gitignore"
        if not ignore.exists() or not ignore.stat().st_size:
            ignore.write_text("*\n")
    except OSError:
        return False
    return os.access(folder, os.W_OK)
