"""Answers as text for a terminal or an agent. Ticket text is quoted, kept to one line, and cannot control either."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from bd_related.text.harmless import single_line

if TYPE_CHECKING:
    from bd_related.answers.types import Answer, Excerpt, Result, Summary

BUDGET = 1990  # characters for a claim, so that it stays under 2,000 with a final newline
WIDTH = 330  # of a quote at its longest
_ICONS = {
    "open": "○",
    "in_progress": "◐",
    "blocked": "●",
    "closed": "✓",
    "deferred": "❄",
    "pinned": "📌",
    "recorded": "§",
}


def fit(write: Callable[[int], str], budget: int) -> str:
    """The text at the largest width of excerpt that stays in the budget, or else at the smallest."""
    for width in range(WIDTH, 80, -30):
        if len(text := write(width)) <= budget:
            break
    return text


def heading(ticket: Summary, width: int = WIDTH) -> str:
    state = ticket.status.replace("_", " ")
    if ticket.closed_at:
        state += f" {ticket.closed_at[:10]}"
    elif not ticket.is_ticket:
        state = f"{ticket.type} {(ticket.created_at or '')[:10]}"
    elif ticket.assignee and ticket.status != "closed":
        state += f", {single_line(ticket.assignee, 30)}"
    name = single_line(ticket.file or ticket.id, 60)
    title = single_line(ticket.title, max(width // 3, 50))
    return f"{_ICONS.get(ticket.status, '◇')} {name}  {title} · {single_line(state, 60)}"


def quotation(excerpt: Excerpt, width: int = WIDTH) -> str:
    text = single_line(
        excerpt.text.replace("\\", "\\\\").replace('"', '\\"') if '"' in excerpt.text else excerpt.text, width
    )
    text = text.rstrip("\\…") + "…" if text.endswith("…") else text + " …" * excerpt.more_after
    return f'{single_line(excerpt.field.replace("_", " "), 30)}: "{"… " * excerpt.more_before}{text}"'


def quote_results(results: Sequence[Result], width: int, *, explain: bool = False) -> str:
    blocks = []
    for result in results:
        lines = [heading(result, width) + (" · weak match" if result.confidence == "weak" else "")]
        if result.excerpt.field != "title":
            lines.append(quotation(result.excerpt, width))
        why = " · ".join(reason.replace("shares: ", "shares ", 1) for reason in result.why)
        lines.append(f"why: {single_line(why, max(width // 2, 90))}")
        if explain and result.signals:
            shares = ", ".join(f"{name.replace('_', ' ')} {share:.0%}" for name, share in result.signals.items())
            lines.append(f"score {result.score:.2f}: {shares}")
        blocks.append("\n  ".join(lines))
    return "\n\n".join(blocks)


def render_answer(answer: Answer) -> str:
    query, results = answer.query, answer.results
    if "id" in query:
        title = f"Related to {single_line(query['id'], 60)} · {single_line(query['title'], 100)}"
    else:
        title = f"Decisions about: {single_line(query['text'], 100)}"
    verdict = "" if results else "Nothing related was found."
    if results and all(result.confidence == "weak" for result in results):
        verdict = "Nothing is clearly related. The nearest are only weak matches:"
    hidden = (
        f"The filters hid {answer.hidden:,} {'match' if answer.hidden == 1 else 'matches'}." if answer.hidden else ""
    )

    def write(width: int, explain: bool = False) -> str:
        return "\n\n".join(filter(None, (title, verdict, quote_results(results, width, explain=explain), hidden)))

    if any(result.signals for result in results):
        return write(WIDTH, explain=True)
    return fit(write, BUDGET * max(len(results), 3) // 3)
