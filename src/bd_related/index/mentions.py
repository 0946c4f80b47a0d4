"""Ticket IDs inside text. A mention is an edge, not a word, whether or not that ticket exists."""

import re
from collections.abc import Iterable

from bd_related.store.ticket import DUPLICATES, RECORDED, SUPERSEDES, Ticket

_REPLACED = re.compile(
    r"\W*(?:clos(?:ed|ing)\W+(?:as\W+)?(?:an?\W+)?)?"
    r"(?:(?P<copy>dup(?:e|licate)?(?:\W+of)?)|(?:super[sc]eded|replaced|obsoleted)\W+by)\W+(?:\w+\W+)??$",
    re.IGNORECASE,
)
_LONGEST_WORDLESS_HASH = 5


def prefixes_of(tickets: Iterable[Ticket]) -> set[str]:
    return {prefix for ticket in tickets if (prefix := prefix_of(ticket))}


def prefix_of(ticket: Ticket) -> str:
    return "" if ticket.status == RECORDED else ticket.id.rpartition("-")[0]


class Mentions:
    """Finds IDs by their shape: one of the tracker's prefixes, a hash, and any child numbers."""

    def __init__(self, prefixes: Iterable[str]) -> None:
        self.prefixes = sorted(prefixes, key=lambda prefix: (-len(prefix), prefix))
        self._spelling = {prefix.lower(): prefix for prefix in self.prefixes}
        either = "|".join(map(re.escape, self.prefixes)) or "(?!)"
        endings = "|".join(f"(?<={re.escape(prefix)}-)" for prefix in self.prefixes) or "(?!)"
        self._any_prefix = re.compile(f"-(?:{endings})", re.IGNORECASE | re.ASCII)
        self._shape = re.compile(
            rf"(?:(?<![A-Z0-9_])|(?<=\\n))({either})-([A-Z0-9][A-Z0-9_]{{0,15}})((?:\.\d+)*)(?![A-Z0-9])",
            re.IGNORECASE | re.ASCII,
        )

    def take(self, text: str) -> tuple[str, list[str]]:
        """The text without its IDs, and the IDs."""
        ids: list[str] = []
        if not self._any_prefix.search(text):  # several times as fast as looking for the whole shape
            return text, ids

        def lift(found: re.Match[str]) -> str:
            ids.append(self._id(found))
            # In a tracker called shop, `shop-frontend` is more likely a name than a hash: keep its words too.
            return found[0] if found[2].isalpha() and len(found[2]) > _LONGEST_WORDLESS_HASH else " "

        return self._shape.sub(lift, text), list(dict.fromkeys(ids))

    def replacement(self, close_reason: str) -> tuple[str, str] | None:
        """The link type and ID in a reason that opens with "Duplicate of X" or "Superseded by X"."""
        found = self._shape.search(close_reason, 0, 120)
        if found and (wording := _REPLACED.match(close_reason, 0, found.start())):
            return DUPLICATES if wording["copy"] else SUPERSEDES, self._id(found)
        return None

    def _id(self, found: re.Match[str]) -> str:
        prefix = found[1] if found[1] in self.prefixes else self._spelling[found[1].lower()]
        return f"{prefix}-{found[2]}{found[3]}"
