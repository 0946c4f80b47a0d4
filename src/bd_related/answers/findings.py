"""The hook's text. What it found is worded as facts: a harness may take orders for an attack."""

import shlex
from collections.abc import Sequence
from dataclasses import replace

from bd_related.answers.claims import Brief, answers_within
from bd_related.answers.quotes import Quotable, Quoted, quotes_within
from bd_related.answers.render import BUDGET, DATA_NOTE, pointer, render_also, render_entries
from bd_related.answers.results import Draft
from bd_related.answers.types import Answer, Numbers, Result
from bd_related.text.harmless import quotable, single_line

PREFACE = f"Found by bd-related. {DATA_NOTE}"
_ASK_FOR_SEARCHES = (
    "Decisions on other subjects can bind this work too. Before you plan, look up 2 to 4 things that the ticket "
    "touches in passing, in the words an earlier ticket would use:"
)
_TOLD_CHARS = 60  # a statement that was cut short counts as told
_NOTE_CHARS = 260
_ASIDE_TITLE = 50
ASIDE_CHARS = 600  # for an edit or a new ticket, which happen often
_LEAST_QUOTE = 170  # with less room, a second document is left out


def findings(briefs: list[Brief], stale: str = "", request: str = "") -> tuple[str, list[Answer]]:
    """The findings of all claims in one budget, each ticket once, and then the `request`. Also the answers in it."""

    def render(answers: list[Answer]) -> str:
        parts = []
        for answer in answers:
            if found := "\n".join(filter(None, (render_entries(answer.ranked), render_also(answer)))):
                parts.append(f"Related to {single_line(answer.query['id'], 60)}:\n{found}{_reservation(answer)}")
        preface = f"{PREFACE} Note: {single_line(stale, _NOTE_CHARS)}." if stale else PREFACE
        return "\n\n".join(filter(None, (preface * bool(parts), *parts, pointer(answers), request)))

    answers = answers_within(_each_ticket_once(briefs), BUDGET, render)
    return render(answers), answers


def request_for_searches(commands: Sequence[str]) -> str:
    """Each of `commands` asks for one claimed ticket."""
    return "\n  ".join([_ASK_FOR_SEARCHES, *commands]) if commands else ""


def is_in(statement: Quotable, text: str) -> bool:
    return quotable(statement.text)[:_TOLD_CHARS] in text


def aside(entries: Sequence[tuple[str, Draft[Result]]], stale: str = "") -> str:
    """Of some documents, each under its opening line, as many as fit in a few lines."""

    def render(count: int, quoted: Sequence[Quoted | None]) -> str:
        lines = [PREFACE + " The tracker's copy may be stale." * bool(stale)]
        for (opening, draft), quotes in zip(entries[:count], quoted, strict=False):
            result = draft.finished(quotes)
            lines += [opening] * (opening not in lines)
            lines.append(render_entries([result], _ASIDE_TITLE))
        return "\n".join(lines)

    count = min(len(entries), 2)
    while (room := ASIDE_CHARS - len(render(count, [None] * count))) < _LEAST_QUOTE * count and count > 1:
        count -= 1
    text = render(count, quotes_within([draft.offer for _, draft in entries[:count]], room)) if entries else ""
    return text if len(text) <= ASIDE_CHARS else text[: ASIDE_CHARS - 2] + '…"'


def _named(numbers: Numbers) -> str:
    """The offered number as "migration 0004", or as "ADR-4" where it has the name in it."""
    name = numbers.name or ""
    return numbers.next if numbers.next.lower().startswith(name.lower()) else f"{name} {numbers.next}"


def _reservation(answer: Answer) -> str:
    """A hold is known only on this machine, and we write nothing to the tracker."""
    held = [_named(numbers) for numbers in answer.every_series if numbers.held]
    words = [single_line(answer.query["id"], 60), single_line(f"Reserves {' and '.join(held)}")]
    return f"\nFor agents on other machines: bd comments add {shlex.join(words)}" if held else ""


def _each_ticket_once(briefs: list[Brief]) -> list[Brief]:
    seen: set[tuple[str | None, str]] = {(None, brief.query["id"]) for brief in briefs}
    kept = []
    for brief in briefs:
        results = [draft for draft in brief.results if draft.result.identity not in seen]
        also = [draft for draft in brief.also if draft.result.identity not in seen]
        seen |= {draft.result.identity for draft in results} | {draft.result.identity for draft in also}
        kept.append(replace(brief, results=results, also=also))
    return kept
