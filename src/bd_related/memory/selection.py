"""Which statements at the end of a turn are worth keeping, with no model.

Most of such a text reports what was just done. What is worth keeping is timeless: it says how things are, or must be.
The weights were set on benchmarks/turns/tuning.jsonl.
"""

import re
from dataclasses import dataclass

from bd_related.sources.notes import Note
from bd_related.text import cues
from bd_related.text.harmless import single_line
from bd_related.text.judgement import Role, is_rule, judge
from bd_related.text.secrets import masked
from bd_related.text.statements import statements_of
from bd_related.text.tokens import is_unspaced

DECISIONS, RULES, CAVEATS, OPEN_POINTS = SECTIONS = ("Decisions", "Rules", "Caveats", "Open points")
MOST_OF_A_TURN = 6
_KEPT, _LASTING = 2.0, 2.5
_CUED, _EACH_SIGN, _LONG, _SHORT, _REPORTS, _ADDRESSES = 1.5, 1.0, 1.0, -1.0, -2.0, -3.0
_SHORT_WORDS, _LONG_WORDS = 7, 14
_SIGNS = [
    cues.Cues(
        "because, since, so that, so, which, given that, as long as, until, weil, damit, da, porque, ya que",
        "因为 所以 ため",
    ),
    cues.Cues(
        "only, no, not, never, nobody, cant, cannot, isnt, arent, wont, doesnt, nur, nicht, kein, solo, nunca", "只 不"
    ),
    cues.Cues("every, any, anything, all, each, always, whenever, jede, jeder, alle, cada, todos, siempre", "所有 每"),
    cues.Cues(
        "stay, stays, staying, remain, remains, keep, keeps, belong, belongs, prefer, prefers, bleibt, bleiben, sigue"
    ),
    cues.Cues("we, our, wir, unser, nosotros", "我们"),
    cues.Cues("if, when, unless, even, while, but, wenn, obwohl, aunque, cuando", "虽然 如果"),
]
# The speaker tells of its own steps, or of a state that has just come about.
_REPORT = re.compile(
    r"\W*(?:I(?:['’](?:ve|m|ll))?\b(?! (?:won['’]t|will (?:not|always|never)|chose|decided|went with|picked|rejected))"
    r"|(?!(?:decided|rejected|named|shared|signed|fixed-)\b)[a-z]+(?<!e)ed (?!\w+ (?:is|are)\b)|ich |he |我(?!们)|已)"
    r"|.*\b(?:pass(?:es|ed|ing)?|works?|working|green|fixed|gone|again|successfully)\b(?: \w+){0,3}\W*$",
    re.IGNORECASE,
)
_ADDRESS = re.compile(
    r".*[?？]\W*$|\W*(?:let me|want me|shall i|would you|sorry|apolog|thanks|next\b|tested\b)", re.IGNORECASE
)


@dataclass(frozen=True)
class Kept:
    """What is `lasting` goes into the long memory too."""

    note: Note
    lasting: bool


def selected(text: str) -> list[Kept]:
    """Verbatim but for masked secrets, and in their order."""
    statements = [(masked(text, (start, end)), role) for start, end, role in statements_of(text) if role >= Role.PLAIN]
    merits = [_merit(statement, role) for statement, role in statements]
    best = sorted(sorted(range(len(merits)), key=lambda place: -merits[place])[:MOST_OF_A_TURN])
    notes = ((Note(_section(*statements[place]), single_line(statements[place][0])), merits[place]) for place in best)
    return [Kept(note, merit >= _LASTING and note.section != OPEN_POINTS) for note, merit in notes if merit >= _KEPT]


def _merit(statement: str, role: Role) -> float:
    words = cues.plain_words(statement)
    length = sum(len(word) // 2 if is_unspaced(word) else 1 for word in words)
    return (
        _CUED * (role > Role.PLAIN or is_rule(statement))
        + _EACH_SIGN
        * (role > Role.PLAIN and judge(statement) == Role.PLAIN)  # it stands under "Decisions:" or the like
        + _EACH_SIGN * min(sum(sign.found_in(words) for sign in _SIGNS), 2)
        + _LONG * (length >= _LONG_WORDS)
        + _SHORT * (length < _SHORT_WORDS and role == Role.PLAIN)
        + _REPORTS * bool(_REPORT.match(statement))
        + _ADDRESSES * bool(_ADDRESS.match(statement))
    )


def _section(statement: str, role: Role) -> str:
    if role == Role.OPEN:
        return OPEN_POINTS
    return RULES if is_rule(statement) else CAVEATS if role == Role.CAVEAT else DECISIONS
