"""Find the earlier Beads tickets that matter for the next decision.

The public surface is `open`, the object it returns, and the two errors. Every submodule is internal.
"""

from __future__ import annotations

from bd_related.errors import BdRelatedError, UnknownTicketError

TYPE_CHECKING = False  # importing `typing` would slow down every hook call
if TYPE_CHECKING:
    from os import PathLike

    from bd_related.tracker import Tracker

__all__ = ["BdRelatedError", "UnknownTicketError", "open"]
__version__ = "0.3.0"


def open(path: str | PathLike[str] = ".", *, vectors: bool = True, model: str | None = None) -> Tracker:
    """Open the workspace found from a folder, or an export file. The object follows later changes."""
    from pathlib import Path

    from bd_related.resident.control import OwnProcess
    from bd_related.tracker import open_tracker

    place = Path(path)
    return open_tracker(place, None if place.is_dir() else place, vectors=vectors, model=model, host=OwnProcess())
