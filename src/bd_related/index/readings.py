"""What the user's model made of statements: their roles, and conflicts. It holds IDs and keys, and no text."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np

from bd_related.cache import key_of
from bd_related.files import read_state, write_state
from bd_related.index.arrays import Flags, Keys, Table, find
from bd_related.judge.roles import Role, Said
from bd_related.locks import in_turn

READINGS_FILE = "readings.json"
_LOCK_FILE = "readings.lock"
_SURELY, _HARDLY = 90, 3  # the chance of being binding, in percent, where the model has said yes or no


class Conflict(NamedTuple):
    """A statement of the document `later` contradicts one of `earlier`. Each is known by the key of its text."""

    later: str
    later_key: int
    earlier: str
    earlier_key: int


@dataclass(frozen=True, eq=False)
class Readings:
    """`roles` are by a statement's place: the key of its whole field plus its start. PLAIN stands for not binding."""

    roles: Mapping[int, int]
    conflicts: tuple[Conflict, ...]

    def covers(self, places: Keys) -> Flags:
        return find(self._sorted[0], places) >= 0

    def role_of(self, field: str, said: Said) -> Role:
        """Of one statement of a field's text."""
        read = self.roles.get(key_of(field.strip()) + said.start, said.role)
        return Role(read if read > Role.PLAIN else min(said.role, Role.PLAIN))

    def applied_to(self, statements: Table, places: Keys) -> Table:
        """The statements with the model's roles. Chatter that it did not name stays chatter."""
        found = find(self._sorted[0], places)
        read, changed = np.flatnonzero(found >= 0), statements.copy()
        roles = self._sorted[1][found[read]]
        changed["role"][read] = np.where(roles > Role.PLAIN, roles, np.minimum(statements["role"][read], Role.PLAIN))
        changed["binding"][read] = np.where(roles > Role.PLAIN, _SURELY, _HARDLY)
        return changed

    @cached_property
    def _sorted(self) -> tuple[Keys, Table]:
        places = sorted(self.roles)
        return np.array(places, np.uint64), np.array([self.roles[place] for place in places], np.uint8)


NO_READINGS = Readings({}, ())


def load_readings(cache: Path) -> Readings:
    stored = read_state(cache / READINGS_FILE)
    try:
        roles = {int(place): Role(role) for place, role in stored["roles"].items()}
        return Readings(roles, tuple(Conflict(*conflict) for conflict in stored["conflicts"]))
    except (KeyError, ValueError, TypeError, AttributeError):
        return NO_READINGS


def add_readings(cache: Path, roles: Mapping[int, int], conflicts: Iterable[Conflict]) -> None:
    (cache / _LOCK_FILE).touch()
    with in_turn(cache / _LOCK_FILE):
        old = load_readings(cache)
        kept = list(dict.fromkeys([*old.conflicts, *conflicts]))
        write_state(cache / READINGS_FILE, {"roles": {**old.roles, **roles}, "conflicts": kept})
