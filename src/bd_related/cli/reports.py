"""Reports other than answers, as text."""

from collections.abc import Iterator

from bd_related.answers.decisions import Decision, Decisions
from bd_related.answers.render import fate_lines, heading, other_side, quotations
from bd_related.answers.review import Entry, Review
from bd_related.answers.shown import Shown
from bd_related.answers.why_not import Standing, WhyNot
from bd_related.text.harmless import harmless, quotable, single_line

_MOST_SIGNALS = 6


def render_decisions(found: Decisions) -> str:
    since = found.since.replace("T00:00:00Z", "")
    if not found.groups:
        hint = f" The tracker was last active on {found.latest[:10]}." if found.latest else ""
        return (
            f"There are only {found.total:,} decisions since {since}."
            if found.total
            else f"No decisions since {since}.{hint}"
        )
    listed = found.offset + sum(len(group.decisions) for group in found.groups)
    order = "grouped by epic" if found.order == "epic" else "newest first"
    blocks = [f"Decisions since {since}, {order}: {found.offset + 1:,} to {listed:,} of {found.total:,}"]
    for group in found.groups:
        if found.order == "epic":
            blocks.append(single_line(f"== {group.epic.id}  {group.epic.title}", 120) if group.epic else "== No epic")
        blocks += ("\n  ".join(_decision_lines(decision)) for decision in group.decisions)
    is_cut = any(q.more_before or q.more_after for g in found.groups for d in g.decisions for q in d.quotes)
    notes = [f"The older ones: --offset {listed}."] * found.truncated + ["Whole texts: --full."] * is_cut
    return "\n\n".join(filter(None, [*blocks, " ".join(notes)]))


def render_review(found: Review, *, routine: bool, seen: bool) -> str:
    """What is routine is folded into one line, unless it is asked for or nothing else waits."""
    hidden = f" The period hides {found.hidden:,} more that wait." * bool(found.hidden)
    if not found.entries:
        return f"Nothing {'is marked as seen' if seen else f'waits for review; {found.seen:,} marked as seen'}.{hidden}"
    entries = [entry for entry in found.entries if entry.risks or routine or seen or not found.risky]
    counts = f"{found.seen:,} seen" if seen else f"{found.total:,} not yet seen, {found.risky:,} of them with a risk"
    blocks = [f"{counts}.{hidden} The first {len(entries):,}:", *("\n  ".join(entry_lines(e)) for e in entries)]
    if seen:
        return "\n\n".join([*blocks, "To take a mark away: bd-related review --undo ID..."])
    steps = ["To mark some as seen: bd-related review --done ID..."]
    if rest := found.total - found.risky:
        steps.append(
            f"{rest:,} are routine; --routine lists them. To mark them all: bd-related review --done --routine"
        )
    return "\n\n".join([*blocks, "\n".join(steps)])


def entry_lines(entry: Entry) -> Iterator[str]:
    yield from _decision_lines(entry)
    if entry.reverses:
        yield from other_side("earlier:", entry.reverses)
    if risks := [*["changed since it was seen"] * entry.changed, *entry.risks]:
        yield single_line(f"risk: {' · '.join(risks)}")


def _decision_lines(decision: Decision) -> Iterator[str]:
    successor = f" · superseded by {single_line(decision.superseded_by, 60)}" if decision.superseded_by else ""
    day = (decision.decided_at or "")[:10]
    is_own_day = decision.is_ticket and day and day != (decision.closed_at or "")[:10]
    yield heading(decision) + f" · decided {day}" * bool(is_own_day) + successor
    yield from quotations(decision.quotes)
    yield from fate_lines(decision)
    if others := decision.shared_with:
        yield single_line(f"the same reason closed {len(others):,} more: {', '.join(others)}", 200)


def render_shown(shown: Shown) -> str:
    """The ticket's text is indented, so that none of it can pass for a heading of ours."""
    successor = f" · superseded by {single_line(shown.superseded_by, 60)}" if shown.superseded_by else ""
    labels = f"\nlabels: {single_line(', '.join(shown.labels))}" if shown.labels else ""
    blocks = ["\n".join([heading(shown.ticket, 500) + successor + labels, *fate_lines(shown)])]
    for section in shown.sections:
        erased = "since reopened" if section.field == "former_close_reason" else "before compaction"
        about = [section.field.replace("_", " "), section.author, (section.date or "")[:10], erased * section.erased]
        lines = [f"{single_line(', '.join(filter(None, about)))}:", *harmless(section.text).strip().splitlines()]
        blocks.append("\n  ".join(lines))
    return "\n\n".join(blocks)


def render_why_not(found: WhyNot) -> str:
    def place(standing: Standing) -> str:
        rank = f"rank {standing.rank:,}, {standing.confidence}" if standing.rank else "not ranked"
        return f"{heading(standing)}\n  {rank}, score {standing.score:.3f}"

    other, last = found.other, found.last
    blocks = [single_line(f"For {found.query['id']} · {found.query['title']}", 120), place(other)]
    blocks += [f"Held back by a rule: {single_line(found.rule)}."] if found.rule else []
    blocks += [f'The answer shows it under "Also", for "{quotable(found.also)}".'] if found.also else []
    if last and found.lacks:
        rows = (
            f"  {name.replace('_', ' '):18}{other.signals[name]:7.3f}{last.signals[name]:8.3f}" for name in found.lacks
        )
        header = f"What it lacks most, as parts of the score:\n  {'':18}{'it':>7}{'result':>8}"
        blocks += [f"The last result:\n{place(last)}", "\n".join([header, *list(rows)[:_MOST_SIGNALS]])]
    elif not found.rule and other.rank and last and last.rank and other.rank <= last.rank:
        blocks.append("It is among the results." + " The hook leaves out weak ones." * (other.confidence == "weak"))
    return "\n\n".join(blocks)
