"""What the hook tells an agent after a claim or a close."""

from __future__ import annotations

import contextlib
import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from bd_related.agents.hook.deadline import DeadlineError
from bd_related.agents.hook.events import Events
from bd_related.errors import BdRelatedError, UnknownTicketError
from bd_related.text.harmless import single_line

if TYPE_CHECKING:
    from bd_related.answers.claims import Brief

_MOST_CLAIMS = 8


def compose(events: Events, harness_folder: str, *, vectors: bool) -> str:
    request = _request(events.closed_silently)
    places: dict[tuple[str, str], list[str]] = {}
    for id, (folder, beads_dir) in list(events.claimed.items())[:_MOST_CLAIMS]:
        # A path may hold a variable of the agent's shell, or the harness may report the folder after its `cd`.
        place = folder if os.path.isdir(folder) else harness_folder, beads_dir if os.path.isdir(beads_dir) else ""
        places.setdefault(place, []).append(id)
    briefs: list[Brief] = []
    stale = ""
    for (folder, beads_dir), ids in places.items():
        try:
            stale = _look_up(Path(folder), beads_dir, ids, briefs, vectors=vectors) or stale
        except (BdRelatedError, DeadlineError) as error:  # what is there by now is still worth saying
            print(f"bd-related hook: {error}", file=sys.stderr)
            if isinstance(error, DeadlineError):
                break
    if not briefs:
        return request
    from bd_related.answers.findings import findings

    return findings(briefs, stale, request)[0]


def _look_up(folder: Path, beads_dir: str, ids: list[str], briefs: list[Brief], *, vectors: bool) -> str:
    """Adds to `briefs`, which outlive a deadline. Returns a warning when they come from an old copy."""
    from bd_related.tracker import open_tracker

    tracker = open_tracker(folder, vectors=vectors, beads_dir=beads_dir)
    tracker.bd_interval = float("inf")  # one catch-up serves every claim
    try:
        for id in ids:
            with contextlib.suppress(UnknownTicketError):
                briefs.append(tracker.brief(id, strong_only=True))
    except DeadlineError:  # a first build that is too long for a hook is ready for the next claim
        tracker.start_writer()
        raise
    return tracker.state.stale


def _request(ids: list[str]) -> str:
    if not ids:
        return ""
    names = [single_line(id, 40) for id in ids[:3]]
    listed = ", ".join(names) + (f" and {len(ids) - 3} more" if len(ids) > 3 else "")
    return (
        f"The close reason of {listed} records no decision. The next agent will need what was decided and what stays "
        f'open, as a comment: bd comments add {names[0]} "Decided: ... Still open: ..."'
    )
