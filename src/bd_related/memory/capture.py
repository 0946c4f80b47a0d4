"""From the end of a turn to the memory. A turn waits in a queue until it has been written, so a kill loses nothing."""

import contextlib
import os
import sys
import time
from dataclasses import replace
from datetime import date
from pathlib import Path
from typing import Any

from bd_related.borrowed.judge import Borrowed, Work, is_on
from bd_related.cache import folder_name
from bd_related.caller import Caller
from bd_related.errors import BdRelatedError
from bd_related.files import read_state, read_text, write_state
from bd_related.locks import in_turn, is_held
from bd_related.memory.command import SETTINGS_FILE, selected_by_command
from bd_related.memory.folder import Memory, memory_root
from bd_related.memory.keeping import keep, keys_of
from bd_related.memory.reading import without_hidden
from bd_related.memory.selection import Kept, selected, selected_by_judge
from bd_related.sources.git import GitError, output_of
from bd_related.sources.settings import load_settings
from bd_related.sources.source import Source, open_source
from bd_related.text.harmless import single_line
from bd_related.text.secrets import masked

_TURN_CHARS = 20_000  # the end of a longer message, which is where it sums up
_MOST_REMEMBERED = 10_000  # keys of notes, by which a deleted one is known again


class Capture:
    """One person's choice for one project, with its queue and counts, in their configuration folder.

    The hook is told that folder on its command line, since a project can set variables.
    """

    def __init__(self, config: Path, root: Path) -> None:
        self.config, self.root = config, root.resolve()
        self.folder = config / "projects" / folder_name(str(self.root))
        self._counts_file, self._written_file = self.folder / "counts.json", self.folder / "written.json"

    @property
    def _memory(self) -> Memory:
        return Memory(memory_root(self.root))

    def choice(self, harness: str) -> Path:
        return self.folder / f"{harness}.on"

    def harnesses(self) -> list[str]:
        return sorted(path.stem for path in self.folder.glob("*.on"))

    def orphans(self) -> list[str]:
        """The harnesses that were chosen for a project whose folder is gone."""
        choices = self.folder.parent.glob("*/*.on")
        return [choice.stem for choice in choices if not os.path.isdir(choice.read_bytes())]

    def counts(self) -> dict[str, Any]:
        return read_state(self._counts_file)

    def waiting(self) -> list[Path]:
        return sorted(self.folder.glob("turn-*.json"))

    def take(self, text: str, ticket: str) -> None:
        """Whatever might take a moment is left to a process of its own."""
        turn = {
            "text": masked(without_hidden(text)[-2 * _TURN_CHARS :])[-_TURN_CHARS:],
            "ticket": ticket,
            "day": date.today().isoformat(),
        }
        write_state(self.folder / f"turn-{time.time_ns():020}-{os.getpid()}.json", turn)
        has_model = (self.config / SETTINGS_FILE).exists() or self._judged_source() is not None
        if has_model or is_held(self.folder) or is_held(self._memory.folder):
            import subprocess

            quiet = subprocess.DEVNULL
            command = [sys.executable, "-P", "-m", __name__, str(self.config), str(self.root)]
            subprocess.Popen(command, cwd=self.config, stdin=quiet, stdout=quiet, stderr=quiet, start_new_session=True)
        else:
            self.write_waiting()

    def write_waiting(self) -> None:
        with in_turn(self.folder):
            while waiting := self.waiting():
                turn = read_state(waiting[0])
                self._write(str(turn.get("text", "")), str(turn.get("ticket", "")), str(turn.get("day", date.today())))
                waiting[0].unlink(missing_ok=True)

    def _write(self, text: str, ticket: str, day: str) -> None:
        found, failure = self._selected(text)
        memory, ticket = self._memory, "".join(single_line(ticket, 60).replace("]", "").split())
        with memory.locked():
            if found:
                written = read_state(self._written_file).get("keys", [])
                dated = [replace(kept, note=replace(kept.note, day=day, ticket=ticket)) for kept in found]
                keep(memory, dated, day, set(written), branch := _branch_of(memory.root))
                keys = dict.fromkeys([*written, *keys_of(found, branch)])
                write_state(self._written_file, {"keys": list(keys)[-_MOST_REMEMBERED:]})
            most_lines = load_settings(memory.root / ".beads").memory_lines
            if found and read_text(memory.long).count("\n") > most_lines:
                from bd_related.memory.consolidation import consolidate

                consolidate(memory, most_lines, day)
        counts, added = (
            read_state(self._counts_file),
            {"turns": 1, "kept": int(bool(found)), "failed": int(bool(failure))},
        )
        with contextlib.suppress(OSError):
            sums = {name: counts.get(name, 0) + number for name, number in added.items()}
            write_state(self._counts_file, sums | {"failure": failure})

    def _selected(self, text: str) -> tuple[list[Kept], str]:
        """And why the user's command or the judge did not do it, if that failed."""
        try:
            if (self.config / SETTINGS_FILE).exists():
                return selected_by_command(text, self.config, self.root), ""
            if source := self._judged_source():
                judge = Borrowed(source, Caller(self.root), Work.BACKGROUND)
                picked = selected_by_judge(text, judge)
                return selected(text) if picked is None else picked, judge.failure
        except BdRelatedError as error:
            return selected(text), str(error)
        return selected(text), ""

    def _judged_source(self) -> Source | None:
        """The project's tracker, if this person has turned the judge on for it."""
        with contextlib.suppress(BdRelatedError):
            if is_on(source := open_source(self.root, None, Caller())):
                return source
        return None


def _branch_of(root: Path) -> str:
    with contextlib.suppress(GitError):
        return output_of(root, "branch", "--show-current").strip()
    return ""


if __name__ == "__main__":
    Capture(*map(Path, sys.argv[1:])).write_waiting()
