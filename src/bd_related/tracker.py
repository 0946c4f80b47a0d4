"""The one object: it opens a source, follows it, and answers. Every way in goes through it.

A claim imports only what it needs, so the other methods import their own parts.
"""

from __future__ import annotations

import contextlib
import os
from collections.abc import Sequence
from dataclasses import replace
from numbers import Integral
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from bd_related import limits
from bd_related.answers.claims import Brief, answer_of, brief_of, picked_brief, unasked_brief
from bd_related.answers.render import BUDGET
from bd_related.answers.types import Answer, Asks
from bd_related.embed.models import choose_model, remember_model
from bd_related.errors import BdRelatedError, UnknownTicketError
from bd_related.index.resolve import resolve
from bd_related.index.vectors import vectors_path
from bd_related.index.view import View
from bd_related.retrieval.candidates import search_candidates
from bd_related.retrieval.claim import claim_of, claim_time
from bd_related.retrieval.inquiry import Inquiry
from bd_related.retrieval.pool import led_by, picked_for_claim, picked_for_search
from bd_related.retrieval.ranker import rank
from bd_related.sources.source import Source
from bd_related.sources.state import Look
from bd_related.sync.host import Host
from bd_related.sync.upkeep import Upkeep
from bd_related.team.flight import Flight
from bd_related.team.series.finding import series_asked, series_of
from bd_related.team.series.holds import in_flight
from bd_related.team.unasked import unasked_of
from bd_related.times import When, parse_typed, to_seconds

if TYPE_CHECKING:
    from bd_related.answers.decisions import Decisions, Listing
    from bd_related.answers.detail import Detail
    from bd_related.answers.shown import Shown
    from bd_related.answers.why_not import WhyNot
    from bd_related.retrieval.filters import Names


def open_tracker(
    directory: Path,
    export: Path | None = None,
    *,
    vectors: bool = True,
    model: str | None = None,
    remember: bool = True,
    downloads: bool = True,
    beads_dir: str = "",
    host: Host | None = None,
) -> Tracker:
    """The file `export`, or else the workspace of `directory`. With `remember`, `model` becomes its model.

    Without `downloads`, a model is used only where it has been before.
    """
    host = host or Host()
    source = host.source(directory, export, beads_dir)
    start = host.caller.folder / (directory if directory != export else directory.parent)
    if not vectors:
        return Tracker(source, None, host, start)
    name = choose_model(model, source.cache, host.caller)
    if not downloads and not vectors_path(source.cache, name).exists():
        return Tracker(source, None, host, start)
    if model:
        from bd_related.embed.loading import check_model

        check_model(name)
        if remember:
            remember_model(name, source.cache)
    return Tracker(source, name, host, start)


class Tracker(Upkeep):
    """Every call sees the tracker as it is then, from any thread. Public: `related`, `ask`, `search`, `file`."""

    def __init__(self, source: Source, model: str | None, host: Host, directory: Path) -> None:
        super().__init__(source, model, host)
        self._directory = directory

    def related(
        self,
        id: str,
        n: int = 3,
        *,
        as_of: When = None,
        unlinked: bool = False,
        explain: bool = False,
        judge: bool = False,
    ) -> Answer:
        """The tickets that matter for `id`, which may be partial as in bd. With `judge`, the user's model picks."""
        _check_count(n)
        borrowed, flight = self.judge() if judge else None, self.flight()
        inquiry, warnings = self.inquire(id, as_of, unlinked=unlinked)
        picks = picked_for_claim(inquiry, borrowed) if borrowed else None
        series = in_flight(inquiry.view, inquiry.claim.row, series_of(inquiry), flight)
        if picks is None:
            brief = brief_of(inquiry, inquiry.ranking(n), series, explain=explain)
        else:
            brief = picked_brief(inquiry, picks, series, n)
        brief = self.with_pins(inquiry, brief)
        return answer_of(replace(brief, warnings=warnings + (borrowed.warnings if borrowed else [])))

    def ask(self, id: str, searches: str | Sequence[str], *, as_of: When = None) -> Asks:
        """What each search finds for the claimed ticket `id`, beyond what the hook says at its claim."""
        from bd_related.answers.asks import asks_answer
        from bd_related.answers.findings import findings
        from bd_related.retrieval.asking import checked_searches

        typed, flight = checked_searches(searches), self.flight()
        inquiry, warnings = self.inquire(id, as_of)
        # What the user's model picked at the claim is not known here, and it is better repeated than left out.
        told = (
            ""
            if self.has_judge()
            else findings([self.with_pins(inquiry, unasked_brief(inquiry, unasked_of(inquiry)))])[0]
        )
        asks = list(map(inquiry.ask, typed))
        series = in_flight(inquiry.view, inquiry.claim.row, series_asked(inquiry, asks), flight)
        answer = asks_answer(inquiry, asks, told, series)
        return replace(answer, warnings=[*warnings, *answer.warnings])

    def why_not(self, id: str, other: str, n: int = 3, *, as_of: When = None, unlinked: bool = False) -> WhyNot:
        from bd_related.answers.why_not import why_not

        inquiry, warnings = self.inquire(id, as_of, unlinked=unlinked)
        ranking = inquiry.ranking(inquiry.view.size)
        brief = replace(brief_of(inquiry, ranking[:n], series_of(inquiry)), warnings=warnings)
        return why_not(inquiry, ranking, brief, resolve(View(inquiry.view.snapshot), other))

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
        judge: bool = False,
    ) -> Answer:
        """Past decisions about `text`. A result has any of the statuses and types, and all of the labels."""
        from bd_related.answers.searches import search_results
        from bd_related.retrieval.filters import passing, split_names
        from bd_related.retrieval.search import search_of

        _check_count(n)
        borrowed = self.judge() if judge else None
        glances, (view, warnings) = self.glances(), self.view(as_of, asked=text)
        is_for_commits = "commit" in map(str.lower, split_names(type))
        view = self._commits(view, warnings) if is_for_commits else self.joint_view(view, glances, warnings)
        search = search_of(view, text, self.embedder(view, warnings))
        if not search.terms and not search.ids and search.closeness is None:
            warnings.append("the search has only words too common to look for; add a more telling one")
        only, unknown_names = passing(view, status, label, type, to_seconds(since, view.as_of))
        candidates = search_candidates(view, search)
        ranking = rank(view, candidates, n, only=only)
        picks = picked_for_search(view, search, candidates, only, borrowed) if borrowed else None
        ranking = ranking if picks is None else led_by(picks, ranking)[:n]
        results = search_results(view, search, candidates, ranking, picks or (), explain=explain)
        return Answer(
            query={"text": text.encode(errors="replace").decode()},
            results=[],
            hidden=int((search.allowed & candidates.matched & ~only).sum()),
            corrections=search.corrections,
            judged=picks is not None,
            warnings=warnings + search.warnings + unknown_names + (borrowed.warnings if borrowed else []),
        ).with_results(results)

    def file(
        self, path: str | PathLike[str] | Sequence[str | PathLike[str]], n: int = 5, *, as_of: When = None
    ) -> Answer:
        """The decisions that still hold for these files or folders, whose paths start where the tracker was opened."""
        from bd_related.answers.files import file_draft
        from bd_related.team.files import on_files

        _check_count(n)
        typed = [path] if isinstance(path, str | PathLike) else path
        if not 0 < len(typed) <= limits.PATHS:
            raise BdRelatedError(f"give 1 to {limits.PATHS} paths, or their folder")
        view, warnings = self.view(as_of)
        paths = list(dict.fromkeys(map(self.path_of, typed)))
        if self.state.stamp.commits and not self._history():
            warnings.append("no commits have been read yet, so only tickets that name the path are found")
        drafts = [file_draft(*found) for found in on_files(view, self.history_view(view), paths, n)]
        missing = [path for path in typed if not os.path.lexists(self._directory / path)] if not drafts else []
        warnings += [
            f"there is no {os.fspath(path)} here; give a path from this folder, without a pattern" for path in missing
        ]
        return answer_of(Brief({"path": " ".join(paths)}, drafts, [], [], warnings), BUDGET * max(n, 5) // 5)

    def with_pins(self, inquiry: Inquiry, brief: Brief) -> Brief:
        if not inquiry.view.snapshot.verdicts.lines or self.source.is_a_strangers:
            return brief
        from bd_related.answers.pins import with_pins
        from bd_related.team.pins import pinned_for_claim

        return with_pins(brief, pinned_for_claim(inquiry.view, self.history_view(inquiry.view), inquiry.claim))

    def flight(self) -> Flight:
        return Flight(self.source.cache, self._directory if self.source.root else self.source.cache)

    def path_of(self, typed: str | PathLike[str]) -> str:
        from bd_related.sources.paths import path_in_project

        return path_in_project(os.fspath(typed), self._directory, self.source.root)

    def decisions(
        self, since: str, listing: Listing, *, as_of: When = None, epic: str = "", label: Names = ()
    ) -> Decisions:
        from bd_related.answers.decisions import decisions_since
        from bd_related.retrieval.filters import below, passing

        view, warnings = self.view(as_of)
        among, unknown_names = passing(view, (), label, (), None)
        among = among & below(view, resolve(view, epic)) if epic else among
        return decisions_since(view, parse_typed(since, view.as_of), among, listing, warnings + unknown_names)

    def show(self, id: str) -> Shown:
        from bd_related.answers.shown import shown_of

        return shown_of(*self._find_anywhere(id))

    def detail(self, id: str, tracker: str = "") -> Detail:
        """`tracker` is the folder of the other tracker that it is from."""
        from bd_related.answers.detail import detail_of

        return detail_of(*(self._find_elsewhere(id, tracker) if tracker else self._find(id)[1:]))

    def _commits(self, view: View, warnings: list[str]) -> View:
        """The history in place of the tickets. A commit's hash is no ID for `bd show`, so the two are never mixed."""
        if history := self.history_view(view):
            return history
        warnings.append("no commits have been read; `bd-related index` reads them, unless `commits = false` is set")
        return view

    def inquire(
        self, id: str, as_of: When = None, *, unlinked: bool = False, alone: bool = False
    ) -> tuple[Inquiry, list[str]]:
        """`alone` leaves the other trackers out."""
        glances = [] if alone else self.glances()
        owner, view, row, warnings = self._find(id, as_of)
        if not alone:
            view = owner.joint_view(view, glances if owner is self else owner.glances(), warnings, row)
        return Inquiry(view, claim_of(view, row, unlinked=unlinked)), warnings

    def _find(self, id: str, as_of: When = None) -> tuple[Tracker, View, int, list[str]]:
        """An ID that is not here may be routed to another tracker, or be newer than the last look at a live bd."""
        if as_of == "claim":
            owner, view, row, warnings = self._find(id)
            moment, note = claim_time(view.document(row))
            return owner, View(view.snapshot, moment), row, [*warnings, *filter(None, [note])]
        view, warnings = self.view(as_of, asked=id)
        try:
            return self, view, resolve(view, id), warnings
        except UnknownTicketError:
            other = self.source.routed(id)
            if other is None and (not self.source.live or self.state.unreachable):
                return self, view, self.resolved(view, id), warnings
        if other is None:
            self._poll(Look.CLOSELY)
        owner = self._beside(other) if other else self
        view, warnings = owner.view(as_of, asked=id)
        self.stale = owner.stale
        return owner, view, owner.resolved(view, id), warnings

    def _find_anywhere(self, id: str) -> tuple[View, int, list[str]]:
        try:
            return self._find(id)[1:]
        except UnknownTicketError:
            with contextlib.suppress(UnknownTicketError):
                return self._find_elsewhere(id)
            raise

    def _find_elsewhere(self, id: str, folder: str = "") -> tuple[View, int, list[str]]:
        """By its whole ID: in the tracker in `folder`, or else in the first named one that has it."""
        warnings: list[str] = []
        for part in self.other_parts(self.glances(), warnings):
            if folder in ("", part.folder) and (row := part.snapshot.row_of(id)) >= 0:
                return View(part.snapshot), row, [f"{id} is from the tracker in {part.folder}"] * (not folder)
        if folder and (other := self.source.routed(id)):
            return self._beside(other)._find(id)[1:]
        raise UnknownTicketError("; ".join([f"no ticket {id[:60]!r} in another tracker", *warnings]))

    def _beside(self, other: Source) -> Tracker:
        return Tracker(
            other, self.model and choose_model(None, other.cache, self._host.caller), self._host, self._directory
        )


def _check_count(n: int) -> None:
    if not isinstance(n, Integral) or n < 1:
        raise BdRelatedError(f"the number of results must be 1 or more, not {n!r}")
