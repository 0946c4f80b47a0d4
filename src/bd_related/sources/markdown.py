"""Finding the Markdown files that the settings name."""

import glob
import os
from collections.abc import Sequence
from pathlib import Path

_SUFFIXES = (".md", ".markdown", ".mdx")  # settings come with a clone, so a glob must not reach just any file


def find_markdown(root: Path, globs: Sequence[str]) -> tuple[list[Path], list[str]]:
    """The files, and a warning for each glob that matches none."""
    files: set[Path] = set()
    warnings = []
    for pattern in globs:
        names = glob.glob(os.path.expanduser(pattern), root_dir=root, recursive=True)
        paths = (root / name for name in names)
        found = {path for path in paths if path.resolve().suffix.lower() in _SUFFIXES and path.is_file()}
        if not found:
            warnings.append(f"related.toml: {pattern} matches no Markdown file")
        files |= found
    return sorted(files), warnings
