"""Which statements at the end of a turn are worth keeping, with no model.

Most of such a text tells what just happened. What is worth keeping is timeless and stands by itself: it says how things
are, or must be. The weights are logarithms of odds, which `benchmarks/turns.py --fit` gives for the tuning turns.
"""

from dataclasses import dataclass

from bd_related.memory.reading import standalone_statements
from bd_related.memory.signs import signs_of
from bd_related.sources.notes import Note
from bd_related.text.harmless import single_line
from bd_related.text.judgement import Role, is_rule

DECISIONS, RULES, CAVEATS, OPEN_POINTS = SECTIONS = ("Decisions", "Rules", "Caveats", "Open points")
MOST_OF_A_TURN = 6
_KEPT, _LASTING = 0.0, 0.5  # from even odds on, a statement is kept
_WEIGHTS = {
    "length": 5.2,
    "settles": 1.7,
    "of_the_speaker": -1.8,
    "reports": -1.3,
    "addresses": -1.8,
    "points_back": -1.3,
    "explains_code": -1.5,
    "limits": 0.9,
    "is_general": 1.1,
    "lasts": 1.8,
    "guesses": -1.7,
    "of_the_moment": -1.2,
    "of_a_run": -0.9,
    "of_the_past": -0.9,
    "bias": 0.1,
}


@dataclass(frozen=True)
class Kept:
    """What is `lasting` goes into the long memory too."""

    note: Note
    lasting: bool


def selected(text: str) -> list[Kept]:
    """Verbatim but for masked secrets, and in their order."""
    statements = list(standalone_statements(text))
    merits = [_merit(statement, role) for statement, role in statements]
    best = sorted(range(len(merits)), key=lambda place: -merits[place])[:MOST_OF_A_TURN]
    return [_kept(*statements[place], merits[place]) for place in sorted(best) if merits[place] >= _KEPT]


def _merit(statement: str, role: Role) -> float:
    return sum(_WEIGHTS[name] * value for name, value in signs_of(statement, role).items())


def _kept(statement: str, role: Role, merit: float) -> Kept:
    """An open point is soon closed, and a plain fact has to be a clear case."""
    lasting = role != Role.OPEN and (role > Role.PLAIN or is_rule(statement) or merit >= _LASTING)
    return Kept(Note(_section(statement, role), single_line(statement)), lasting)


def _section(statement: str, role: Role) -> str:
    if role == Role.OPEN:
        return OPEN_POINTS
    return RULES if is_rule(statement) else CAVEATS if role == Role.CAVEAT else DECISIONS
