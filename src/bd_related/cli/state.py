"""How the tool is doing, as text: the status and the hook's log."""

from collections.abc import Iterator
from itertools import groupby
from textwrap import indent

from bd_related.answers.log import Log, Logged
from bd_related.store.hook_log import KEPT_DAYS
from bd_related.sync.judging import JudgeStatus
from bd_related.sync.status import HookStatus, Indexed, Status
from bd_related.text.harmless import harmless, single_line
from bd_related.times import age

_AGENT_CHARS = 8  # of a session's ID, which tell a day's agents apart


def render_status(status: Status) -> str:
    old = age(status.age_seconds)
    sources = {
        "file": f"{status.source}, written {old} ago",
        "stream": status.source,
        "live": f"live bd in {status.source}; some changes may lag by {old}, since the last full export",
    }
    waiting = status.vectors_done < status.vectors_total
    progress = "; more are on their way" if status.writer_running else "; `bd-related index` adds the rest"
    reasons = status.usable_close_reasons
    archive = f"tickets that left the tracker: {status.archived:,}; tickets with erased text: {status.erased:,}"
    archive += ". Their text is kept until `bd-related forget ID`"
    memory = f"on, from {', '.join(status.memory)}" if status.memory else "off"
    rows: dict[str, str | list[str]] = {
        "Source": sources[status.kind],
        "Tickets": f"{status.tickets:,} ({status.closed:,} closed, {status.in_progress:,} in progress)",
        "Documents": f"{status.documents:,} Markdown sections and memories" if status.documents else "",
        "Commits": f"{status.commits:,} read" if status.commits else "",
        "Archive": archive if status.archived or status.erased else "",
        "Index": f"{status.passages:,} passages, {status.links:,} links and mentions, in {status.cache}",
        "Reasons": "" if reasons is None else f"{reasons:.0%} of closed tickets have a usable close reason",
        "Model": status.model or "none (--no-vectors)",
        "Vectors": f"{status.vectors_done:,} of {status.vectors_total:,}{progress * waiting}" if status.model else "",
        "Draws on": status.trackers,
        "Hooks": "" if status.hooks is None else _hook_lines(status.hooks),
        "Judge": _judge_line(status.judge) if status.judge else "off",
        "Memory": "" if status.memory is None else memory,
        "Resident": f"process {status.resident_pid}; `bd-related stop` ends it" if status.resident_pid else "none",
        "Errors": f"of background work go to {status.error_log}",
        "Embedded": f"{status.embedded:,} texts in this run" if isinstance(status, Indexed) and status.model else "",
    }
    lines = {name: [value] if isinstance(value, str) else value for name, value in rows.items() if value}
    table = "\n".join(f"{name:10} " + f"\n{'':11}".join(map(single_line, own)) for name, own in lines.items())
    return f"{table}\n\n{status.recommendation}" if status.recommendation else table


def _judge_line(judge: JudgeStatus) -> str:
    if judge.program is None:
        return "cannot be used; see the warning"
    unread = f"; {judge.unread:,} closed tickets are unread, which `bd-related index --judge` sends"
    return (
        f"{'on' if judge.on else 'only with --judge'}, through {judge.program}. Today: {judge.calls:,} of "
        f"{judge.daily_calls:,} calls, {judge.characters:,} characters, {judge.failures:,} failed"
    ) + unread * bool(judge.unread)


def _hook_lines(hooks: list[HookStatus]) -> list[str]:
    def line(hook: HookStatus) -> str:
        place = f"in {hook.file}" if hook.file else "not in the usual files, so a plugin's or since removed"
        ran = f"last ran {_minute(hook.last_run)} UTC" if hook.last_run else f"has not run in the last {KEPT_DAYS} days"
        return f"{hook.harness}, {place}; {'its command is gone; ' * (not hook.command_exists)}{ran}"

    return list(dict.fromkeys(map(line, hooks))) or ["none; `bd-related setup HARNESS` installs one"]


def render_log(log: Log, *, with_texts: bool) -> str:
    """Silent edits are by far the most, so one agent's in a row share a line."""
    if not log.calls:
        return f"The hook has not run since {log.since[:10]}; `bd-related status` says whether it is installed."
    counts = log.outcomes
    sums = [
        f"Since {log.since[:10]}: {log.calls:,} calls, with {log.claims:,} claims. {counts['told']:,} told something, "
        f"{counts['silent']:,} were silent, {counts['failed']:,} failed and {counts['timeout']:,} ran out of time.",
        f"They spent {log.characters:,} characters of agents' context.",
    ]
    if log.tickets_told:
        most = (f"{told.id} ({told.times:,}×{', named' * told.named_later})" for told in log.most_told)
        sums.append(f"Of {log.tickets_told:,} tickets told, a close reason or commit then named {log.named_later:,}.")
        sums.append(single_line(f"Told most often: {', '.join(most)}"))
    lines = [f"The latest {len(log.entries):,}, in UTC:"]
    for _, group in groupby(log.entries, lambda e: (e.agent, e.harness) if _is_silent_edit(e) else id(e)):
        lines += _entry_lines(*group, with_texts=with_texts)
    last = "" if with_texts else "The texts that one ticket's agent got: bd-related log ID"
    return "\n\n".join(filter(None, ["\n".join(sums), "\n".join(lines), last]))


def _is_silent_edit(entry: Logged) -> bool:
    return entry.outcome == "silent" and not entry.problem and all(e.startswith("edit ") for e in entry.events)


def _entry_lines(entry: Logged, *alike: Logged, with_texts: bool) -> Iterator[str]:
    agent = " ".join([entry.harness, *(part[:_AGENT_CHARS] for part in (entry.agent or "").split())])
    at_work = f" on {entry.ticket}" if entry.ticket and f"claim {entry.ticket}" not in entry.events else ""
    events = ", ".join(entry.events) + f" and {len(alike):,} more" * bool(alike)
    told = f"told {', '.join(entry.told) or 'no ticket'} in {entry.characters:,} characters"
    outcome = {"told": told, "timeout": "ran out of time"}.get(entry.outcome, entry.outcome)
    problem = f" ({entry.problem})" if entry.problem else ""
    yield f"{_minute(entry.at)}  " + single_line(f"{agent}{at_work} · {events}: {outcome}{problem}")
    if with_texts and entry.text:
        yield indent(harmless(entry.text), "    ")


def _minute(time: str) -> str:
    return time[:16].replace("T", " ")
