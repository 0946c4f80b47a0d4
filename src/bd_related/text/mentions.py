"""Ticket IDs inside text. A mention is an edge, not a word, whether or not that ticket exists."""

import re
from collections.abc import Iterable, Iterator

from bd_related.document import DUPLICATES, SUPERSEDES, Document

REPLACES = "replaces"
COVERED = "covered-by"
# What a close reason says around an ID, which stands as "\0". Only its opening speaks of the ticket itself.
_OPENING = r"(?!.{0,30}\b(?:not|no|isn.t)\W+(?:an? )?(?:dup|super))\W*(?:\w+\W+){0,4}?"
_WORDINGS = {
    DUPLICATES: rf"{_OPENING}dup(?:e|licate)?(?: of|\W+covered by)?\W+(?:(?:ticket|issue|bead|epic) )?\0"
    r"|.{0,12}与 ?\0 ?重复",
    SUPERSEDES: rf"(?:{_OPENING}super[sc]eded|\W*(?:replaced|obsoleted)) by\W+(?:\w+\W+){{0,4}}?\0"
    r"|.{0,12}由 ?\0 ?(?:接替|取代)",
    # A bare pointer, and so nothing but brackets or a full stop may follow it.
    COVERED: r"\W*(?:\w+\W+){0,2}?(?:(?:covered|see|(?:handled|addressed|fixed|done|implemented|resolved|tracked|moved"
    r"|refiled|folded|merged|rolled|absorbed|subsumed)(?= (?:by|in|into|to|as|under|via)\b|:))"
    r"(?: (?:by|in|into|to|as part of|as|under|via))?\W+)\0(?:\W*$| \()|\W*\0\W*$",
    REPLACES: r"(?s:.*[.;\n])?\W*(?:this )?(?:super[sc]edes|revert(?:s|ed)|reverse[sd]|overturn(?:s|ed))\W+\0",
}
_LONGEST_WORDLESS_HASH = 5
_MOST_PREFIXES = 50


def whole_id_pattern(ids: Iterable[str]) -> str:
    """Any of these, but not as a part of a longer ID or of a child's."""
    return rf"(?<![\w-])(?:{'|'.join(map(re.escape, ids))})(?![\w-]|\.\d)"


def prefixes_of(documents: Iterable[Document]) -> set[str]:
    return {prefix for document in documents if (prefix := prefix_of(document))}


def prefix_of(document: Document) -> str:
    return document.id.rpartition("-")[0] if document.is_ticket else ""


class Mentions:
    """Finds IDs by their shape: one of the tracker's prefixes, a hash, and any child numbers."""

    def __init__(self, prefixes: Iterable[str]) -> None:
        # Where IDs are slugs or UUIDs, every ticket brings a prefix of its own; the real ones are the short ones.
        self.prefixes = sorted(prefixes, key=lambda prefix: (len(prefix), prefix))[:_MOST_PREFIXES][::-1]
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

    def replacements(self, close_reason: str) -> Iterator[tuple[str, str]]:
        """The link type and ID for "Duplicate of X", "Superseded by X", "Covered by X" and "Supersedes X"."""
        for found in self._shape.finditer(close_reason, 0, 1000):
            text = f"{close_reason[: found.start()]}\0{close_reason[found.end() : found.end() + 4]}"
            if type := next(
                (type for type, wording in _WORDINGS.items() if re.match(wording, text, re.IGNORECASE)), None
            ):
                yield type, self._id(found)

    def _id(self, found: re.Match[str]) -> str:
        """In the tracker's own case."""
        if found[1] in self.prefixes:
            return found[0]
        return f"{self._spelling[found[1].lower()]}-{found[2].lower()}{found[3]}"
