"""An index of the few tickets likeliest to matter, for a query that comes while the whole one is first built."""

import contextlib
import re
from dataclasses import replace

import numpy as np

from bd_related.index.changes import built_anew
from bd_related.index.snapshot import Snapshot
from bd_related.sources.jsonl import BadRecordError, parse_record
from bd_related.sources.lines import Lines
from bd_related.sources.state import SourceState
from bd_related.sources.verdicts import VERDICTS_FILE, read_verdicts
from bd_related.text.tokens import words_of

_TICKETS = 120  # about half a second's work
_MOST_WORDS = 16
_MOST_NAMED = 10  # tickets whose ID has what was typed in it


def first_look(state: SourceState, export: Lines, asked: str) -> Snapshot:
    """`asked` is an ID or a search. Lines are chosen by the rare words in them, without being parsed."""
    typed = re.escape(asked.strip().encode(errors="replace"))
    is_named = re.compile(rb'"id": ?"[^"]*' + typed, re.IGNORECASE).search
    named = [place for place, line in enumerate(export.lines) if is_named(line)]
    named = sorted(named, key=lambda place: not re.search(rb'["-]%s"' % typed, export.lines[place]))[:_MOST_NAMED]
    subject = _subject(export.lines[named[0]]) if named else asked
    words = list(dict.fromkeys(word.lower().encode(errors="replace") for word in words_of(subject)))[:_MOST_WORDS]
    hits = np.array([[word in line for word in words] for line in map(bytes.lower, export.lines)], bool)
    scores = hits @ np.log((len(hits) + 1) / (hits.sum(axis=0) + 1))
    chosen = {*named, *np.argsort(scores, kind="stable")[-_TICKETS:].tolist()}
    some = replace(export, lines=[line if place in chosen else b"" for place, line in enumerate(export.lines)])
    snapshot = built_anew(None, replace(state, read_export=lambda: some, home=None), list, None)
    warning = "the first index is still being built, so only the likeliest tickets were read; ask again in a moment"
    verdicts = read_verdicts(state.home / VERDICTS_FILE) if state.home else snapshot.verdicts
    return replace(snapshot, warnings=(warning, *snapshot.warnings), verdicts=verdicts)


def _subject(line: bytes) -> str:
    """A ticket's ID, its links and the start of its text."""
    with contextlib.suppress(BadRecordError):
        if (record := parse_record(line)) and (ticket := record.document):
            return " ".join(
                [ticket.id, ticket.title, *(link.target for link in ticket.links), ticket.description[:200]]
            )
    return ""
