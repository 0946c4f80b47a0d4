"""Finding the Markdown files that the settings name."""

import glob
import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from bd_related import limits
from bd_related.errors import first_line
from bd_related.files import megabytes
from bd_related.sources.trust import is_inside

_SUFFIXES = (".md", ".markdown", ".mdx")  # settings come with a clone, so a glob must not reach just any file


def find_markdown(root: Path, globs: Sequence[str], boundary: Path | None = None) -> tuple[list[Path], list[str]]:
    """Each real file once, and a warning for one that cannot be read and for a glob that matches none."""
    by_real_path: dict[str, Path] = {}
    warnings = []
    for pattern in globs:
        found = {
            path: os.path.realpath(path)
            for path in _matches(root, os.path.expanduser(pattern), boundary)
            if is_inside(path, boundary)
        }
        found = {
            path: real for path, real in found.items() if real.lower().endswith(_SUFFIXES) and not os.path.isdir(real)
        }
        if not found:
            warnings.append(f"related.toml: {pattern} matches no Markdown file")
        for path in sorted(found, key=lambda path: (str(path) != found[path], path)):  # a file before a link to it
            by_real_path.setdefault(found[path], path)
    faults = {path: _fault_of(path) for path in sorted(by_real_path.values())}
    warnings += (f"{path} was skipped: {fault}" for path, fault in faults.items() if fault)
    return [path for path, fault in faults.items() if not fault], warnings


def _matches(root: Path, pattern: str, boundary: Path | None) -> Iterator[Path]:
    """As `glob`, whose own `**` would go round and round where folder links loop."""
    parts = pattern.split("/")
    if "**" not in parts:
        yield from (root / name for name in glob.glob(pattern, root_dir=root))
        return
    above, below = "/".join([*parts[: parts.index("**")], ""]), "/".join(parts[parts.index("**") + 1 :])
    seen: set[str] = set()
    for top in _matches(root, above, boundary) if above else [root]:
        for folder, names, _ in os.walk(top, followlinks=True):
            is_new = os.path.realpath(folder) not in seen and is_inside(folder, boundary)
            seen.add(os.path.realpath(folder))
            names[:] = [name for name in names if is_new and not name.startswith(".")]
            names.sort(key=lambda name: (os.path.islink(f"{folder}/{name}"), name))
            if is_new:
                yield from _matches(Path(folder), below or "*", boundary)


def _fault_of(path: Path) -> str:
    try:
        size = path.stat().st_size
        if not path.is_file():
            return "it is no regular file"
        path.open("rb").close()
    except OSError as error:
        return first_line(error)
    too_large = f"it is larger than the limit of {megabytes(limits.SMALL_FILE_BYTES)}"
    return too_large if size > limits.SMALL_FILE_BYTES else ""
