"""Which tickets in progress are about one thing, so that their agents may get in each other's way."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations

from bd_related.index.arrays import distinct
from bd_related.index.view import View
from bd_related.team.paths import with_words_of
from bd_related.text.everyday import everydayness
from bd_related.text.numbers import numbers_in
from bd_related.text.passages import Field
from bd_related.text.spans import merged
from bd_related.text.tokens import count_terms, is_unspaced, term_spans

_MOST_SHARING = 3  # tickets in progress; what more of them have comes from their template
_BUSY = 6  # tickets whose commits have touched a file
_EVERYDAY = 0.3
_FEWEST_WORDS = 2
_UNSPACED_WORD = 3  # characters that count as a word in a script without spaces
_ONE_TEMPLATE = 0.5  # the share of their words that two tickets from one template have in common
_FILE = re.compile(r"(?<![\w./-])(?:[\w.-]+/)*[\w-]{2,}\.(?!md\b|com\b|org\b)[a-z]{2,5}\b(?![/(])", re.ASCII)
_TEXT_CHARS = 4000


@dataclass(frozen=True)
class _Subject:
    """`heading` has all terms of the title; `title` and `words` have only the telling ones."""

    row: int
    text: str
    heading: set[bytes]
    title: set[bytes]
    words: set[bytes]
    files: set[str]
    numbers: set[str]


def collisions_among(view: View, rows: list[int]) -> Iterator[tuple[int, int, str]]:
    """Each pair once, with what it shares."""
    numbers = view.snapshot.numbers
    settled = numbers[view.closed[view.snapshot.statement_rows[numbers["statement"]]]]
    cited = {written.decode() for written in settled["written"].tolist()}  # a number in use is nobody's plan
    subjects = [_subject(view, row) for row in rows]
    sharing = Counter[object](thing for s in subjects for thing in (*s.words, *s.files, *s.numbers))
    families = {row: view.family(row) for row in rows}
    sketches = view.snapshot.documents["task_sketch"]
    for one, other in combinations(subjects, 2):
        if families[one.row][other.row]:
            continue
        is_one_template = (sketches[one.row] == sketches[other.row]).mean() >= _ONE_TEMPLATE
        differ_in_title = one.heading - other.heading and other.heading - one.heading
        is_one_form = is_one_template and differ_in_title
        in_a_title = (one.title | other.title) & one.words & other.words
        words = _phrases(one.text, {term for term in in_a_title if sharing[term] <= _MOST_SHARING})
        in_both_titles = any(sharing[term] <= _MOST_SHARING for term in one.title & other.title)
        files = sorted(file for file in one.files & other.files if sharing[file] <= _MOST_SHARING - is_one_template)
        shared = {
            "number": sorted(
                number for number in (one.numbers & other.numbers) - cited if sharing[number] <= _MOST_SHARING
            ),
            "file": [file for file in files if not _is_busy(view, file)],
            "word": words if in_both_titles and _count(words) >= _FEWEST_WORDS and not is_one_form else [],
        }
        reasons = [f"the {kind}{'s' * (len(some) > 1)} {', '.join(some[:4])}" for kind, some in shared.items() if some]
        if reasons:
            yield one.row, other.row, f"both have {' and '.join(reasons)}"


def _is_busy(view: View, file: str) -> bool:
    """Two tickets meet in a lock file or a central module by chance."""
    snapshot = view.snapshot
    in_commits = (view.visible & (view.field == Field.FILES))[snapshot.statement_passages]
    return len(distinct(snapshot.statement_rows[with_words_of(view, file, in_commits)])) > _BUSY


def _count(phrases: list[str]) -> int:
    spaced = " ".join(phrase for phrase in phrases if not is_unspaced(phrase))
    return len(count_terms(spaced)) + sum(len(phrase) // _UNSPACED_WORD for phrase in phrases if is_unspaced(phrase))


def _phrases(text: str, terms: set[bytes]) -> list[str]:
    """As they are written, without those that are part of another."""
    found = {
        text[start:end].lower() for start, end in merged([(a, b) for a, b, term in term_spans(text) if term in terms])
    }
    return sorted(
        phrase for phrase in found if len(phrase) > 2 and not any(phrase in other for other in found - {phrase})
    )


def _subject(view: View, row: int) -> _Subject:
    ticket = view.document(row)
    title, text = (view.snapshot.mentions.take(t)[0] for t in (ticket.title, ticket.description[:_TEXT_CHARS]))
    committed = (file for commit in ticket.commits for file in commit.files if not file.endswith(".md"))
    files = {*_FILE.findall(f"{title} {text}"), *committed}
    numbers = {number.written for number in numbers_in(f"{title}\n{text}") if number.padded}
    return _Subject(
        row, f"{title}\n{text}", set(count_terms(title)), _telling(title), _telling(f"{title}\n{text}"), files, numbers
    )


def _telling(text: str) -> set[bytes]:
    terms = sorted(count_terms(text))
    return {
        term
        for term, common in zip(terms, everydayness(terms), strict=True)
        if common < _EVERYDAY and not term.isdigit()
    }
