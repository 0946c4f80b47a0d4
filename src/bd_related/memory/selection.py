"""Which statements at the end of a turn are worth keeping, without the user's command."""

from dataclasses import dataclass

import numpy as np

from bd_related.judge.roles import COMMANDS, Role, chances_of, is_rule
from bd_related.judge.weights import EVEN
from bd_related.memory.reading import standalone_statements
from bd_related.sources.notes import Note
from bd_related.text.cues import plain_words
from bd_related.text.harmless import single_line

DECISIONS, RULES, CAVEATS, OPEN_POINTS = SECTIONS = ("Decisions", "Rules", "Caveats", "Open points")
MOST_OF_A_TURN = 6
_POINTING_BACK = ("it", "its", "that", "thats", "this", "they", "those", "these")  # which seldom makes sense alone
_LASTING = 0.65  # the chance from which a plain fact goes into the long memory


@dataclass(frozen=True)
class Kept:
    """What is `lasting` goes into the long memory too."""

    note: Note
    lasting: bool


def selected(text: str) -> list[Kept]:
    """Verbatim but for masked secrets, and in their order. A command is kept, and what a heading calls binding."""
    statements = list(standalone_statements(text))
    alone = chances_of([statement for statement, _ in statements], ["turn"] * len(statements))
    is_announced = np.array([role for _, role in statements]) > np.maximum(alone.roles, Role.PLAIN)
    openings = [" ".join(plain_words(statement)[:1]) for statement, _ in statements]
    is_command = np.array([opening in COMMANDS for opening in openings], bool)
    chances = np.maximum(alone.lasts / (1 + np.isin(openings, _POINTING_BACK) / 2), EVEN * (is_announced | is_command))
    best = np.argsort(-chances, kind="stable")[:MOST_OF_A_TURN]
    places: list[int] = sorted(best.tolist())
    return [_kept(*statements[place], chances[place]) for place in places if chances[place] >= EVEN]


def _kept(statement: str, role: Role, chance: float) -> Kept:
    """An open point is soon closed, and a plain fact has to be a clear case."""
    lasting = role != Role.OPEN and (role > Role.PLAIN or is_rule(statement) or chance >= _LASTING)
    return Kept(Note(_section(statement, role), single_line(statement)), bool(lasting))


def _section(statement: str, role: Role) -> str:
    if role == Role.OPEN:
        return OPEN_POINTS
    return RULES if is_rule(statement) else CAVEATS if role == Role.CAVEAT else DECISIONS
