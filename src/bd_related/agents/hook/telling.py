"""Looking up what an agent's call has touched, and telling it only what it has not been told."""

import contextlib
import os
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TextIO

from bd_related.agents.hook.deadline import USUAL_TIMEOUT, DeadlineError, wait_for_judge
from bd_related.agents.hook.events import Events, Place
from bd_related.agents.hook.logbook import Course
from bd_related.agents.hook.lookups import (
    for_claim,
    for_decision,
    for_edit,
    for_first_edit,
    for_new_ticket,
    pins_for_edit,
)
from bd_related.agents.hook.options import Options
from bd_related.agents.hook.payload import Payload
from bd_related.agents.hook.session import Session, patient_thing
from bd_related.agents.install.command import ask_command
from bd_related.answers.claims import Brief
from bd_related.answers.findings import PREFACE, aside, findings, is_in, request_for_searches
from bd_related.answers.quotes import Quotable
from bd_related.answers.results import AnyResult, Draft
from bd_related.answers.types import Result
from bd_related.borrowed.judge import Borrowed
from bd_related.errors import BdRelatedError, NoWorkspaceError, UnknownTicketError
from bd_related.sources.workspace import find_workspace
from bd_related.sync.host import Host
from bd_related.text.harmless import single_line
from bd_related.tracker import Tracker, open_tracker

_MOST = 8  # claims, new tickets or files of one call
_MOST_REQUESTS = 4  # claims of one call for which searches are asked
_MOST_MEETINGS = 2  # of one call, each of up to 700 characters
_MOST_CHECKS = 3  # edits of one file at which the user's model may turn down a note


class _LeftToAnotherError(BaseException):
    """The hook is installed twice, and the other has the time for the user's model."""


@dataclass(frozen=True)
class _Claim:
    """`command` asks for searches; it is empty where those are not wanted."""

    brief: Brief
    command: str


class Teller:
    """`gather` leaves no mark in the session, since the resident process may still hand the call back."""

    def __init__(self, host: Host, session: Session, payload: Payload, errors: TextIO, options: Options) -> None:
        self._host, self._session, self._payload, self._errors, self._options = host, session, payload, errors, options
        self._trackers: dict[Place, Tracker] = {}
        self._claims: dict[str, _Claim] = {}
        self._asides: dict[str, list[tuple[str, Draft[Result]]]] = {}
        self._judges: dict[Path, Borrowed] = {}
        self._marks: list[str] = []
        self._meetings: list[str] = []
        self._stale = ""
        self.course = Course()

    def gather(self, events: Events) -> "Teller":
        try:
            for id, place in list(events.claimed.items())[:_MOST]:
                with self._asking():
                    self._claims[f"claim {id}"] = self._about_claim(self._tracker(*place), id)
            for id, place in list(events.created.items())[:_MOST]:
                with self._asking():
                    self._asides[f"create {id}"] = [
                        (_about_new(id, d.result), d) for d in for_new_ticket(self._tracker(*place), id)
                    ]
            for place, written in events.decided[:_MOST]:
                with self._asking():
                    tracker = self._tracker(*place)
                    self._meetings += for_decision(tracker, written, self._judge(tracker))
            for path in events.edited[:_MOST]:
                with self._asking():
                    self._asides[f"edit {path}"] = self._about_edit(self._tracker(os.path.dirname(path)), path)
        except DeadlineError as error:  # what is there by now is still worth saying
            self._note(error)
        except _LeftToAnotherError:
            self.course.remarks.append("left to the other hook, which has the time for the judge")
        warnings = [warning for judge in self._judges.values() for warning in judge.warnings]
        for warning in (*warnings, *(each for tracker in self._trackers.values() for each in tracker.unreached)):
            print(f"bd-related hook: {single_line(warning)}", file=self._errors)
            self.course.remarks.append(warning)
        return self

    def text(self, request: str) -> str:
        """Claims take the whole budget, so a ticket that is filed and claimed in one call gets no line of its own."""
        self._session.take_all(self._marks)
        if whole_id := self.course.whole_ids.get(self._session.claimed):
            self._session.note_claim(whole_id)
        claims = [claim for thing, claim in self._claims.items() if self._session.take(thing)]
        briefs = [self._untold(claim.brief) for claim in claims]
        asking = [claim for claim in claims if claim.command][:_MOST_REQUESTS]
        commands = [claim.command for claim in asking if self._session.take(f"ask {claim.brief.query['id']}")]
        meetings = [meeting for meeting in self._meetings[:_MOST_MEETINGS] if self._session.take(meeting)]
        request = "\n\n".join(filter(None, (*meetings, request, request_for_searches(commands))))
        asides = {thing: found for thing, found in self._asides.items() if self._session.take(thing)}
        entries = [entry for found in asides.values() for entry in found]
        entries = list({draft.result.id: (o, draft) for o, d in entries for draft in self._fresh([d])}.values())
        if briefs:
            text = findings(briefs, self._stale, request)[0]
        else:
            text = "\n\n".join(filter(None, (aside(entries, self._stale), request)))
        text = f"{PREFACE}\n{text}" if meetings and not text.startswith(PREFACE) else text
        for thing, found in asides.items():  # a file of which nothing was said gets its turn at its next edit
            if not any(opening in text for opening, _ in found):
                self._session.give_back(thing)
        offers = [*(offer for brief in briefs for offer in brief.offers), *(draft.offer for _, draft in entries)]
        told = (s for offer in offers for s in offer.statements if is_in(s, text))
        self._session.take_all([*map(_thing, told), *(_numbers_thing(brief) for brief in briefs if brief.numbers)])
        drafts = [*(draft for brief in briefs for draft in brief.results), *(draft for _, draft in entries)]
        bare = (draft.result for draft in drafts if draft.result.verdict and not draft.offer.statements)
        self._session.take_all(_ruled_thing(result) for result in bare if single_line(result.title, 20)[:-1] in text)
        return text

    def _about_claim(self, tracker: Tracker, id: str) -> _Claim:
        brief = for_claim(tracker, id, self._judge(tracker))
        self.course.whole_ids[id] = brief.query["id"]
        if not brief.is_worth_asking or not tracker.source.settings().ask_hook:
            return _Claim(brief, "")
        harness = self._options.harness
        words = [ask_command(harness, self._host.caller.setting("PATH")), shlex.quote(single_line(brief.query["id"]))]
        words += ['"WORDS" "WORDS"', *["--no-vectors"] * (not self._options.vectors)]
        if tracker.source.root and not self._is_at_hand(tracker):
            words += ["-C", shlex.quote(str(tracker.source.path.parent))]
        return _Claim(brief, " ".join(words))

    def _is_at_hand(self, tracker: Tracker) -> bool:
        """Whether the agent's next command finds this tracker by itself."""
        try:
            return find_workspace(Path(self._payload.shell_folder), self._host.caller).home == tracker.source.path
        except BdRelatedError:
            return False

    def _about_edit(self, tracker: Tracker, edited: str) -> list[tuple[str, Draft[Result]]]:
        path, drafts = tracker.path_of(edited), list[Draft[Result]]()
        if tracker.source.settings().edit_hook:
            if not self._session.has(f"first edit {edited}"):
                self._meetings += for_first_edit(tracker, path, self._session.claimed)
                self._marks.append(f"first edit {edited}")
            drafts = self._on_record(tracker, edited)
        pins = pins_for_edit(tracker, path)
        drafts = [*pins, *(draft for draft in drafts if all(draft.result.id != pin.result.id for pin in pins))]
        return [(f"On record for {single_line(path, 80)}:", draft) for draft in drafts]

    def _on_record(self, tracker: Tracker, edited: str) -> list[Draft[Result]]:
        checks = (f"check {count} of {edited}" for count in range(_MOST_CHECKS))
        judge, check = self._judge(tracker), next((thing for thing in checks if not self._session.has(thing)), None)
        if judge and check is None:
            return []
        drafts = for_edit(tracker, tracker.path_of(edited), self._payload.written, self._session.claimed, judge)
        if judge and check and judge.replies and not drafts:
            self._marks.append(check)
        return drafts

    def _judge(self, tracker: Tracker) -> Borrowed | None:
        """One for the whole call, and so one span of time."""
        if tracker.source.path not in self._judges and tracker.has_judge():
            with self._asking():
                self._judges[tracker.source.path] = tracker.judge(self._seconds_for_judge)
        return self._judges.get(tracker.source.path)

    def _seconds_for_judge(self) -> float:
        if self._options.timeout <= USUAL_TIMEOUT and self._session.has(patient_thing(self._payload)):
            raise _LeftToAnotherError
        return wait_for_judge(self._options.timeout)

    @contextlib.contextmanager
    def _asking(self) -> Iterator[None]:
        try:
            yield
        except UnknownTicketError as error:
            self.course.remarks.append(str(error))
        except NoWorkspaceError:
            pass
        except BdRelatedError as error:
            self._note(error)
        self._stale = next((tracker.stale for tracker in self._trackers.values() if tracker.stale), self._stale)

    def _note(self, failure: BaseException) -> None:
        print(f"bd-related hook: {failure}", file=self._errors)
        self.course.failure = failure

    def _tracker(self, folder: str, beads_dir: str = "") -> Tracker:
        # A path may hold a variable of the agent's shell, or the harness may report the folder after its `cd`.
        place = folder if os.path.isdir(folder) else self._payload.folder, beads_dir if os.path.isdir(beads_dir) else ""
        if place not in self._trackers:
            tracker = open_tracker(Path(place[0]), vectors=self._options.vectors, beads_dir=place[1], host=self._host)
            tracker.bd_interval = float("inf")  # one catch-up serves the whole call
            self._trackers[place] = tracker
            self.course.home = self.course.home or tracker.source.path
        return self._trackers[place]

    def _untold(self, brief: Brief) -> Brief:
        numbers = [] if brief.numbers and self._session.has(_numbers_thing(brief)) else brief.numbers
        return replace(brief, results=self._fresh(brief.results), also=self._fresh(brief.also), numbers=numbers)

    def _fresh(self, drafts: Sequence[Draft[AnyResult]]) -> list[Draft[AnyResult]]:
        """A document whose best statement was told has had its say."""
        fresh = []
        for draft in drafts:
            statements = [s for s in draft.offer.statements if not self._session.has(_thing(s))]
            if statements[:1] == list(draft.offer.statements[:1]) and not self._session.has(_ruled_thing(draft.result)):
                fresh.append(draft._replace(offer=replace(draft.offer, statements=statements)))
        return fresh


def _thing(statement: Quotable) -> str:
    return f"statement {statement.text}"


def _ruled_thing(result: Result) -> str:
    """A verdict on a document of which nothing is quoted."""
    return f"verdict {result.verdict}"


def _numbers_thing(brief: Brief) -> str:
    return (
        f"numbers {[(each.planned, each.next, [holder.number for holder in each.holders]) for each in brief.numbers]}"
    )


def _about_new(id: str, earlier: Result) -> str:
    settled = earlier.closed_at is not None or not earlier.is_ticket
    return f"{single_line(id, 60)} {'may already be decided by' if settled else 'may be a duplicate of'}:"
