"""What the user's model made of statements: their roles, and conflicts. It holds IDs and keys, and no text."""

from collections.abc import Collection, Iterable, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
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
    """A statement of the document `later` contradicts one of `earlier`. Each is known by the key of its text.

    Unless it is `judged` by the user's model, the two only seem to be opposed. A person may have `settled` it.
    """

    later: str
    later_key: int
    earlier: str
    earlier_key: int
    judged: bool
    settled: bool = False


@dataclass(frozen=True, eq=False)
class Readings:
    """`roles` are by a statement's place: the key of its whole field plus its start. PLAIN stands for not binding.

    The statements in the `weighty` places are those that the model would have a person read.
    """

    roles: Mapping[int, int]
    conflicts: tuple[Conflict, ...]
    weighty: frozenset[int] = frozenset()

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
        conflicts = tuple(Conflict(*conflict) for conflict in stored["conflicts"])
        return Readings(roles, conflicts, frozenset(stored["weighty"]))
    except (KeyError, ValueError, TypeError, AttributeError):
        return NO_READINGS


def add_readings(
    cache: Path, roles: Mapping[int, int], conflicts: Iterable[Conflict], weighty: Iterable[int] = ()
) -> None:
    """Two documents have one conflict at most. The model's takes the place of a local guess."""
    with _locked(cache):
        old = load_readings(cache)
        by_pair = {(conflict.later, conflict.earlier): conflict for conflict in old.conflicts}
        for new in conflicts:
            known = by_pair.get((new.later, new.earlier))
            if known is None or (known.later_key != new.later_key and not known.settled) or new.judged > known.judged:
                by_pair[new.later, new.earlier] = new._replace(settled=known is not None and known.settled)
        _save(cache, Readings({**old.roles, **roles}, tuple(by_pair.values()), old.weighty.union(weighty)))


def settle(cache: Path, ids: Collection[str], *, settled: bool) -> None:
    """The conflicts in which these documents are the later ones."""
    if any(conflict.later in ids for conflict in load_readings(cache).conflicts):
        with _locked(cache):
            old = load_readings(cache)
            conflicts = [each._replace(settled=settled) if each.later in ids else each for each in old.conflicts]
            _save(cache, replace(old, conflicts=tuple(conflicts)))


def _save(cache: Path, readings: Readings) -> None:
    state = {"roles": readings.roles, "conflicts": readings.conflicts, "weighty": sorted(readings.weighty)}
    write_state(cache / READINGS_FILE, state)


def _locked(cache: Path) -> AbstractContextManager[None]:
    (cache / _LOCK_FILE).touch()
    return in_turn(cache / _LOCK_FILE)
