"""A watcher that also looks after its index and its archive, and knows the user's model."""

from __future__ import annotations

import contextlib
import shlex
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from bd_related.errors import BdRelatedError, UnknownTicketError
from bd_related.index.resolve import resolve
from bd_related.sync.others import approved_sources
from bd_related.sync.watcher import Watcher
from bd_related.times import parse_typed

if TYPE_CHECKING:
    from bd_related.answers.log import Log
    from bd_related.borrowed.judge import Borrowed
    from bd_related.index.build import Progress
    from bd_related.index.view import View
    from bd_related.sync.status import Indexed, Status


class Upkeep(Watcher):
    """No claim needs most of this, so each method imports its own parts."""

    def has_judge(self) -> bool:
        """Whether this person has turned it on here."""
        from bd_related.borrowed.judge import is_on

        return is_on(self.source)

    def judge(self, most_seconds: Callable[[], float] = lambda: float("inf")) -> Borrowed:
        """The user's model, for one answer. `most_seconds` is asked before each call that is really made."""
        from bd_related.borrowed.judge import Borrowed

        def before_call() -> float:
            self._host.before_waiting()
            return most_seconds()

        return Borrowed(self.source, self._host.caller, before_call=before_call)

    def forget(self, ids: Sequence[str]) -> tuple[list[str], list[str]]:
        """Returns the IDs, and warnings. A part of an ID is not enough for what cannot be undone."""
        from bd_related.sync.forgetting import forget

        return forget(self.source, self.view()[0], ids)

    def news(self) -> list[str]:
        """What is said only once, and so only where a person may read it."""
        from bd_related.store.archive import Archive

        def is_archived(id: str) -> bool:
            snapshot = self._follower.follow(self.state)
            return (row := snapshot.row_of(id)) >= 0 and bool(snapshot.documents["archived"][row])

        return Archive(self.state.home).take_news(is_archived) if self.state.home else []

    def status(self) -> Status:
        from bd_related.sync.judging import judge_status
        from bd_related.sync.status import status_of

        with self._lock:
            view = self.view()[0]
            status = status_of(view, self.state, self.source.cache, self.model, self._history())
        judge, warnings = judge_status(view, self.source, self._host.caller)
        trackers = [part.folder for part in self.other_parts(self.glances(), warnings)]
        return replace(status, judge=judge, trackers=trackers, warnings=status.warnings + warnings)

    def resolved(self, view: View, id: str) -> int:
        """Its row. For a ticket of another tracker the error says so, since the nearest IDs here would mislead."""
        try:
            return resolve(view, id)
        except UnknownTicketError:
            for part in self.other_parts(self.glances(), []):
                if part.snapshot.row_of(id) >= 0:
                    raise UnknownTicketError(f"{id} is in another tracker; add -C {shlex.quote(part.folder)}") from None
            raise

    def log(self, since: str, n: int, id: str | None = None) -> Log:
        """With an `id`, only the calls of that ticket's agents."""
        from bd_related.answers.log import calls_for, log_of
        from bd_related.store.hook_log import calls_of

        view, warnings = self.view()
        calls = calls_of(self.source.path)
        calls = calls if id is None else calls_for(view.snapshot.id(self.resolved(view, id)), calls)
        return log_of(view, self.source.root or self.source.cache, calls, parse_typed(since, None), n, warnings)

    def index(
        self, *, rebuild: bool = False, progress: Progress | None = None, judge: Callable[[int], None] | None = None
    ) -> Indexed:
        """Bring the snapshot, the vectors, the DuckDB tables and the judge's readings up to date, and wait for it.

        With `judge`, the older tickets are read too, after it has been told how many they are.
        """
        from bd_related.index.tables import write_tables
        from bd_related.review.reading import unread_rows
        from bd_related.sync.judging import newly_closed, read_all
        from bd_related.sync.status import Indexed
        from bd_related.sync.writer import write_now

        if judge:
            self.judge().command.program()
        embedded = write_now(self.source, self.model, rebuild=rebuild, progress=progress, then=write_tables)[0]
        for other in approved_sources(self.source):
            with contextlib.suppress(BdRelatedError):  # the status below says what is wrong with it
                write_now(other, None, progress=progress)
        view = self.view()[0]
        rows = unread_rows(view, 0) if judge else newly_closed(view, self.source)
        if judge:
            judge(len(rows))
        unread = read_all(view, rows, self.source, self._host.caller, progress)
        status = self.status()
        return Indexed(**vars(replace(status, warnings=[*self.news(), *unread, *status.warnings])), embedded=embedded)
