"""What is asked, as frozen data: a claim or a search, with all that several signals need of it."""

from dataclasses import dataclass
from typing import NamedTuple

from bd_related.document import Document
from bd_related.index.arrays import Flags, Floats
from bd_related.index.graph import Graph
from bd_related.retrieval.matches import Matches


@dataclass(frozen=True)
class Query:
    """`allowed` flags the rows that may be results; `linked`, those among them that `bd show` would reveal."""

    text: str
    terms: list[bytes]
    term_weights: Floats
    matches: Matches
    graph: Graph
    allowed: Flags
    linked: Flags


class Clause(NamedTuple):
    """A statement of the claimed ticket that asks by itself. `terms` are places in the claim's terms."""

    statement: int
    text: str
    terms: list[int]


@dataclass(frozen=True)
class Claim(Query):
    """The ticket in `row` as a query. Each array has a value for every row."""

    row: int
    ticket: Document
    clauses: list[Clause]  # the title is the first
    ties: Graph  # the graph without the hierarchy
    tied: Flags  # linked, or naming this ticket
    in_reach: Flags  # of an ask: also the other trackers that have nothing on the claim itself
    akin: Flags  # the rows of the own tracker, and of the others that do have something
    siblings: Flags
    tf_idf: Floats
    similarity: Floats  # `tf_idf` from 0 to 1 for the best match
    doubt: Floats  # 1 where the words say nothing; links and timing count most there
    cosines: Floats | None  # None without vectors
    moment: float  # when the work began


@dataclass(frozen=True)
class Search(Query):
    """Free text as a query. The IDs in it count as terms, numbered on from the last of `terms`."""

    ids: list[str]
    names: dict[str, int]  # the IDs, and words shaped like one, that some ticket has or names; with their terms
    stand_ins: list[bytes]  # the terms that count as one of `terms`: other forms, longer words
    corrections: dict[str, str]  # as typed, and as it stands in `text`
    warnings: list[str]
    with_the_name: Flags | None  # where the search is one exact name: only these are results
    asked_for: Flags  # named by ID, and so first whatever their score
    bm25: Floats  # from 0 to 1 for the best match
    passage_words: Floats  # BM25 within each passage, where words that stand together count
    cosines: Floats  # of each passage with the text; 0 where it is not known
    closeness: Floats | None  # of each passage in meaning; None without vectors
    embedded: Flags  # the passages whose closeness is known
