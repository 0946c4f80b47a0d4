"""Scoring the numbers that are offered, at every real claim as of its time.

python -m training.offers FOLDER > batch.md    the scores, after the offers that `offers.tsv` lacks, for a grader
"""

import sys
import zlib
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from bd_related.answers.holders import numbers_of
from bd_related.answers.types import Numbers
from bd_related.document import Document
from bd_related.index.view import View
from bd_related.retrieval.claim import claim_of, claim_time
from bd_related.retrieval.inquiry import Inquiry
from bd_related.team.series.finding import series_of
from bd_related.tracker import open_tracker
from training.trackers import table

BRIEF = """A coding agent claims a ticket, and is offered the next free number of a series. Grade each offer:
1 if the ticket's work would plausibly make a new member of that very series (a numbered file, record, rule or code),
0 if it makes none, only cites or changes one that exists, or the numbers are no series that anyone takes from."""
_TICKET_CHARS = 2500


def claims_of(root: Path) -> Iterator[tuple[Document, list[Numbers]]]:
    """Each ticket that was worked on, with what it would have been offered."""
    now = open_tracker(root, vectors=False).view()[0]
    for row in np.flatnonzero(now.tickets).tolist():
        ticket = now.document(row)
        if not (ticket.started or ticket.closed):
            continue
        view = View(now.snapshot, claim_time(ticket)[0])
        if view.exists[row]:
            inquiry = Inquiry(view, claim_of(view, row, vectors=False))
            yield ticket, [numbers_of(inquiry, series) for series in series_of(inquiry)]


def half_of(id: str) -> str:
    return "held-back" if zlib.crc32(id.encode()) % 2 else "tuning"


def for_a_grader(ticket: Document, offer: Numbers) -> str:
    holders = [f"- {each.number}: {each.file or (each.quote and each.quote.text)}" for each in offer.holders]
    lines = f"### {ticket.id} {offer.next}", ticket.title, ticket.description[:_TICKET_CHARS]
    return "\n".join([*lines, f"\nOffered {offer.next}, for the words: {offer.clause}\nOf the series:", *holders, ""])


def print_scores(folder: Path) -> None:
    grades = {(row["ticket"], row["offered"]): row["needed"] for row in table("offers.tsv")}
    counts = {"tuning": Counter[str](), "held-back": Counter[str]()}
    print(BRIEF, end="\n\n")
    for root in sorted((folder / "plain").iterdir()):
        for ticket, offers in claims_of(root):
            found = [grades.get((ticket.id, offer.next), "") for offer in offers]
            counts[half_of(ticket.id)].update(["claims", *found])
            for offer in (offer for offer, grade in zip(offers, found, strict=True) if not grade):
                print(for_a_grader(ticket, offer))
    for half, count in counts.items():
        print(f"{half}, {count['claims']} claims: {count['1']} needed, {count['0']} not, {count['']} not graded")


if __name__ == "__main__":
    print_scores(Path(sys.argv[1]))
