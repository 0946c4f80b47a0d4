"""Which bd is installed, and what that version can safely be asked. Of an unknown one, the worst is assumed."""

import contextlib
import re
from dataclasses import dataclass
from pathlib import Path

from bd_related.files import read_state, read_text, version_of, write_state
from bd_related.sources.beads.client import Bd, BdError, BdTimeoutError, program_for
from bd_related.sources.workspace import Workspace

_FILE = "live-version.json"
_FIRST_EMBEDDED = (0, 63, 0)


@dataclass(frozen=True)
class Version:
    """`number` is empty when bd did not give one."""

    number: tuple[int, ...]
    embedded: bool

    @property
    def fails_others(self) -> bool:
        """While it reads, a second bd fails at once."""
        return self.embedded and self.number <= (1, 0, 0)

    @property
    def locks_out_others(self) -> bool:
        """It holds one lock from its start to its end."""
        return self.embedded and self.number <= (1, 0, 3)

    @property
    def takes_sql(self) -> bool:
        """Later versions count `bd sql` as a write, and an embedded database refuses it."""
        return not self.embedded and () < self.number < _FIRST_EMBEDDED

    @property
    def may_import(self) -> bool:
        """Before a command that is not on its own list of reads, it loads issues.jsonl over the live database."""
        return not self.embedded and self.number in ((), (1, 0, 4))


def checked_version(bd: Bd, workspace: Workspace, cache: Path) -> Version:
    """Raises when bd is newer than the one that last ran here: its first call, even a read, migrates the database."""
    used_file = workspace.beads / ".local_version"
    last_used = read_text(used_file).strip() if used_file.is_file() else ""
    program = program_for(workspace)
    identity = [str(program), version_of(program), last_used]
    known = read_state(cache / _FILE)
    if known.get("identity") != identity:
        known = {"identity": identity, "said": _said(bd)}
        with contextlib.suppress(OSError):
            write_state(cache / _FILE, known)
    number = _number_in(str(known.get("said")))
    if () < _number_in(last_used) < number:
        raise BdError(
            f"bd {'.'.join(map(str, number))} is newer than the {last_used[:20]} that last ran here, and would migrate "
            "the database; run `bd list` yourself to allow that"
        )
    return Version(number, bd.embedded)


def _said(bd: Bd) -> str:
    try:
        return bd.run("version").decode(errors="replace")[:200]
    except BdTimeoutError:
        raise
    except BdError:
        return ""


def _number_in(text: str) -> tuple[int, ...]:
    found = re.search(r"(\d+)\.(\d+)\.(\d+)", text)
    return tuple(map(int, found.groups())) if found else ()
