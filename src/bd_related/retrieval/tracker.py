"""The one object behind the CLI, the hooks, the MCP server and the HTTP service."""

from collections.abc import Sequence
from numbers import Integral

import numpy as np

from bd_related.errors import BdRelatedError
from bd_related.index.arrays import Mask
from bd_related.index.segment import label_term
from bd_related.retrieval.answer import Answer
from bd_related.retrieval.claim import Claim
from bd_related.retrieval.ranker import rank
from bd_related.retrieval.resolve import resolve
from bd_related.retrieval.results import results_of
from bd_related.retrieval.search import Search
from bd_related.retrieval.session import Session
from bd_related.retrieval.view import View
from bd_related.store.records import normal_status
from bd_related.store.times import When, to_seconds

Names = str | Sequence[str] | None


class Tracker:
    """Every call sees the tracker as it is then. Only `related` and `search` are public."""

    def __init__(self, session: Session) -> None:
        self._session = session

    def related(
        self, id: str, n: int = 3, *, as_of: When = None, unlinked: bool = False, explain: bool = False
    ) -> Answer:
        """The tickets that matter for `id`, which may be partial as in bd."""
        _check_count(n)
        view, warnings = self._session.view(as_of)
        claim = Claim(view, resolve(view, id), unlinked=unlinked)
        results = results_of(claim, rank(claim, n), explain=explain)
        return Answer(query={"id": claim.ticket.id, "title": claim.ticket.title}, results=results, warnings=warnings)

    def search(
        self,
        text: str,
        n: int = 10,
        *,
        as_of: When = None,
        status: Names = (),
        label: Names = (),
        type: Names = (),
        since: When = None,
        explain: bool = False,
    ) -> Answer:
        """Past decisions about `text`. A result has any of the statuses and types, and all of the labels."""
        _check_count(n)
        view, warnings = self._session.view(as_of)
        search = Search(view, text, self._session.embedder(view, warnings))
        if not search.terms and not search.ids and search.closeness is None:
            warnings.append("the search has only words too common to look for; add a more telling one")
        wanted = {"status": _names(status), "label": _names(label), "type": _names(type)}
        only = _filter(view, wanted, to_seconds(since, view.as_of), warnings)
        results = results_of(search, rank(search, n, only=only), explain=explain)
        hidden = int((search.allowed & search.matched & ~only).sum())
        query = {"text": text.encode(errors="replace").decode()}
        return Answer(query=query, results=results, hidden=hidden, warnings=warnings)


def _check_count(n: int) -> None:
    if not isinstance(n, Integral) or n < 1:
        raise BdRelatedError(f"the number of results must be 1 or more, not {n!r}")


def _names(names: Names) -> list[str]:
    return [
        name.strip()
        for item in ([names] if isinstance(names, str) else names or ())
        for name in item.split(",")
        if name.strip()
    ]


def _filter(view: View, wanted: dict[str, list[str]], since: float | None, warnings: list[str]) -> Mask:
    def having(kind: str, name: str) -> Mask:
        if kind == "status":
            return view.exists if name == "all" else view.has_status(normal_status(name))
        if kind == "type":
            return view.has_type(name.lower())
        rows = view.snapshot.passage_ticket[view.snapshot.postings([label_term(name)]).passage]
        return view.exists & (np.bincount(rows, minlength=view.size) > 0)

    kept = view.exists.copy()
    for kind, names in wanted.items():
        masks = [having(kind, name) for name in names]
        warnings += (
            f"no ticket has the {kind} {name!r}" for name, mask in zip(names, masks, strict=True) if not mask.any()
        )
        if masks:
            kept &= np.all(masks, axis=0) if kind == "label" else np.any(masks, axis=0)
    if since is not None:
        kept &= (view.last_active >= since) | (view.per_ticket(view.snapshot.passages["visible"] >= since) > 0)
    return kept
