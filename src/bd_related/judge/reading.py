"""Asking the user's model to read what tickets say: which statements bind, and which earlier ones they contradict."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from bd_related.judge.prompts import AS_DATA, STATEMENT_CHARS, Judge, list_under
from bd_related.judge.roles import Role
from bd_related.text.harmless import single_line

_BRIEF = """Below are numbered statements from a project's tickets. Say what each is to someone who starts other work
months later. A "decision" is a choice, rule or convention to respect. A "caveat" is a pitfall, a limit or a root
cause. "open" is what was left undone. Most statements are none of these: they tell what was done, a step of the task,
the bug, tests or commits.
Under some tickets stand earlier statements of other tickets, numbered E1, E2 and so on. List a pair under "conflicts"
only if the two cannot both hold, so that whoever follows the earlier one would now be misled. Extending, finishing or
repeating earlier work is no conflict, and neither is fixing a bug in it. Mostly there is none.
Reply with JSON and nothing else, such as {"decision": [2, 9], "caveat": [], "open": [4], "conflicts": [[9, "E3"]]}"""
_OF_CLOSED = """\
These tickets are closed. Only about one statement in ten is a decision, a caveat or open: how a thing was built is
none, unless it was chosen over another way or must stay so.
One person has a quarter of an hour for hundreds of tickets. So list a conflict only
where the earlier statement was a deliberate choice or rule and the later one goes against it; never where work just
moved on, as by an upgrade, a rewrite, a planned next step, or doing what had been put off.
Add the key "person", with at most one statement of a ticket, for what that person would be sorry to have missed: a
rule or a refusal, with its reason, that binds much later work; a risk that was accepted; something of substance that
was left undone or unverified. The statement must show that by itself. About one ticket in twenty has one."""
_ROLES = {"decision": Role.DECISION, "caveat": Role.CAVEAT, "open": Role.OPEN}


class Paper(NamedTuple):
    """One ticket as it is read. Each of the `earlier` statements comes with the heading of its ticket."""

    heading: str
    statements: Sequence[str]
    earlier: Sequence[tuple[str, str]] = ()


class Reading(NamedTuple):
    """Of one paper, by places in it: the binding statements, each pair of a statement and an earlier one, and the
    **weighty** statements, which a person should read.
    """

    roles: dict[int, Role]
    conflicts: list[tuple[int, int]]
    weighty: list[int]


def readings_of(judge: Judge, papers: Sequence[Paper], *, closed: bool = False) -> list[Reading] | None:
    blocks, number, earlier_number = ["\n".join([_BRIEF, *[_OF_CLOSED] * closed, AS_DATA])], 0, 0
    for heading, statements, earlier in papers:
        lines = [f"Ticket {single_line(heading)}"]
        lines += (f" {n}. {single_line(text, STATEMENT_CHARS)}" for n, text in enumerate(statements, number + 1))
        for n, (of, text) in enumerate(earlier, earlier_number + 1):
            lines.append(f" E{n}. {single_line(of)}: {single_line(text, STATEMENT_CHARS)}")
        blocks.append("\n".join(lines))
        number, earlier_number = number + len(statements), earlier_number + len(earlier)
    return judge.answer("\n\n".join(blocks) + "\n", partial(_readings_in, papers))


def _readings_in(papers: Sequence[Paper], reply: object) -> list[Reading]:
    """A number that was not offered, or a pair from two papers, counts for nothing."""
    readings = [Reading({}, [], []) for _ in papers]
    own = [(paper, place) for paper, each in enumerate(papers) for place in range(len(each.statements))]
    earlier = [(paper, place) for paper, each in enumerate(papers) for place in range(len(each.earlier))]
    places = {str(n): place for n, place in enumerate(own, 1)}
    earlier_places = {f"E{n}": place for n, place in enumerate(earlier, 1)}
    for name, role in _ROLES.items():
        for paper, place in filter(None, (places.get(str(label)) for label in list_under(name, reply))):
            readings[paper].roles[place] = role
    weighty = list_under("person", reply) if isinstance(reply, dict) and "person" in reply else []
    for paper, place in filter(None, (places.get(str(label)) for label in weighty)):
        readings[paper].weighty.append(place)
    for pair in list_under("conflicts", reply) if earlier else ():
        if isinstance(pair, list) and len(pair) == 2:
            later, before = places.get(str(pair[0])), earlier_places.get(str(pair[1]).upper())
            if later and before and later[0] == before[0]:
                readings[later[0]].conflicts.append((later[1], before[1]))
    return readings
