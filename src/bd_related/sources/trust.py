"""The projects in which the user has run `setup`. In any other, a guest reads nothing outside the repository."""

import os
from pathlib import Path

from bd_related.cache import folder_name


def choice_file(kind: str, root: Path) -> Path:
    """Where the user's choice for one project is kept: out of the reach of any repository."""
    import platformdirs

    return platformdirs.user_data_path("bd-related") / kind / folder_name(str(root.resolve()))


def is_trusted(root: Path) -> bool:
    return choice_file("trusted", root).exists()


def trust(root: Path) -> None:
    file = choice_file("trusted", root)
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(os.fsencode(root.resolve()))


def is_inside(path: Path | str, boundary: Path | None) -> bool:
    """After following every link. Without a boundary, anything is."""
    return boundary is None or Path(os.path.realpath(path)).is_relative_to(boundary)
