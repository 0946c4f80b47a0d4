"""Which tickets in progress are about one thing, so that their agents may get in each other's way."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations

from bd_related.document import Document
from bd_related.index.arrays import distinct
from bd_related.index.view import View
from bd_related.judge.matter import Gist, same_matter
from bd_related.judge.weights import EVEN
from bd_related.team.duplicates import task_gist
from bd_related.team.paths import is_shared_by_all, with_words_of
from bd_related.text.numbers import numbers_in
from bd_related.text.passages import Field
from bd_related.text.spans import merged
from bd_related.text.tokens import term_spans

_MOST_SHARING = 3  # tickets in progress; what more of them have comes from their template
_BUSY = 6  # tickets whose commits have touched a file
_ONE_TEMPLATE = 0.5  # the share of their words that two tickets from one template have in common
# A bare word with ".js" is as often a library as a file.
_FILE = re.compile(
    r"(?<![\w./-])(?![A-Za-z\d]+\.js\b)(?:[\w.-]+/)*[\w-]{2,}\.(?!md\b|com\b|org\b)[a-z]{2,5}\b(?![/(])", re.ASCII
)
_TEXT_CHARS = 4000


@dataclass(frozen=True)
class _Subject:
    """What one ticket is about."""

    row: int
    ticket: Document
    title: Gist
    files: set[str]
    numbers: set[str]


def collisions_among(view: View, rows: list[int]) -> Iterator[tuple[int, int, str]]:
    """Each pair once, with what it shares."""
    numbers = view.snapshot.numbers
    settled = numbers[view.closed[view.snapshot.statement_rows[numbers["statement"]]]]
    cited = {written.decode() for written in settled["written"].tolist()}  # a number in use is nobody's plan
    subjects = [_subject(view, row) for row in rows]
    sharing = Counter(thing for subject in subjects for thing in (*subject.files, *subject.numbers))
    families = {row: view.family(row) for row in rows}
    sketches = view.snapshot.documents["task_sketch"]
    for one, other in combinations(subjects, 2):
        if families[one.row][other.row] or have_one_assignee(one.ticket, other.ticket):
            continue
        is_one_template = (sketches[one.row] == sketches[other.row]).mean() >= _ONE_TEMPLATE
        files = [file for file in one.files & other.files if sharing[file] <= _MOST_SHARING - is_one_template]
        shared = {
            "number": sorted(n for n in (one.numbers & other.numbers) - cited if sharing[n] <= _MOST_SHARING),
            "file": sorted(file for file in files if not _is_busy(view, file)),
            "word": _words_of_one_matter(one, other, is_one_template=is_one_template),
        }
        reasons = [f"the {kind}{'s' * (len(some) > 1)} {', '.join(some[:4])}" for kind, some in shared.items() if some]
        if reasons:
            yield one.row, other.row, f"both have {' and '.join(reasons)}"


def have_one_assignee(one: Document, other: Document) -> bool:
    return bool(one.assignee) and one.assignee == other.assignee


def _words_of_one_matter(one: _Subject, other: _Subject, *, is_one_template: bool) -> list[str]:
    """What two titles share, if they are about one matter. Two forms that were filled in differently are not."""
    terms = one.title.found_in(other.title)
    are_two_forms = (
        is_one_template and terms and one.title.rarest_beside(other.title) * other.title.rarest_beside(one.title)
    )
    if not terms or are_two_forms or same_matter(one.title, other.title) < EVEN:
        return []
    spans = merged([(start, end) for start, end, term in term_spans(one.ticket.title) if term in terms])
    return list(dict.fromkeys(one.ticket.title[start:end].lower() for start, end in spans))


def _is_busy(view: View, file: str) -> bool:
    """Two tickets meet in a manifest or a central module by chance."""
    snapshot = view.snapshot
    in_commits = (view.visible & (view.field == Field.FILES))[snapshot.statement_passages]
    touching = distinct(snapshot.statement_rows[with_words_of(view, file, in_commits)])
    return is_shared_by_all(file) or len(touching) > _BUSY


def _subject(view: View, row: int) -> _Subject:
    ticket = view.document(row)
    text = view.snapshot.mentions.take(f"{ticket.title}\n{ticket.description[:_TEXT_CHARS]}")[0]
    committed = (file for commit in ticket.commits for file in commit.files if not file.endswith(".md"))
    numbers = {number.written for number in numbers_in(text) if number.padded}
    return _Subject(row, ticket, task_gist(view, ticket), {*_FILE.findall(text), *committed}, numbers)
