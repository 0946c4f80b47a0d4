"""Which sentences at the end of a turn are worth keeping: by their wording, or as the user's model picks."""

import re
from dataclasses import dataclass

import numpy as np

from bd_related.judge.noting import KINDS, notes_among
from bd_related.judge.prompts import Judge
from bd_related.judge.roles import COMMANDS, Role, chances_of, is_rule
from bd_related.memory.reading import Sentence, sentences_of
from bd_related.sources.notes import Note
from bd_related.text.cues import Cues, plain_words
from bd_related.text.harmless import single_line

DECISIONS, RULES, CAVEATS, OPEN_POINTS = SECTIONS = ("Decisions", "Rules", "Caveats", "Open points")
MOST_OF_A_TURN = 6
WORTH_A_NOTE = 0.45  # the lowest chance at which well over three notes in four were right, in five folds
_LASTING = 0.6  # the chance from which a plain fact goes into the long memory
_DECIDES = re.compile(
    r"(?:(?:we|i|weve|ive) (?:have )?)?"
    r"(?:decided|chose|agreed|settled on|went with|going with|sticking with|opted|switched) \w"
    r"|(?:decision|rule|convention|kept|from now on|do not) \w"
    r"|(?:niemals|sempre|никогда|всегда|(?:il )?ne \w+ jamais) \w"
)
_DECIDED = Cues(
    """decision, decisions, decided, rules, conventions, agreed, caveats, gotchas, pitfalls, entscheidungen, regeln,
    decisiones, décisions, decisões, решения""",
    "决定 决策 约定 決定 方針 결정",
)
_UNDECIDED = Cues(
    "open, needed, need, pending, proposed, to make, to be, for you, your, not, offene, pendientes", "待 未"
)
_PASSING = Cues(
    """for now, for the moment, at the moment, right now, temporarily, temporary, currently, today, tonight, tomorrow,
    this week, this weeks, next week, this sprint, this session, this branch, this pr, not yet, vorerst, vorläufig,
    por ahora, de momento, pour linstant, por enquanto, per ora, пока, временно""",
    "暂时 目前 とりあえず 当面 一時的",
)


@dataclass(frozen=True)
class Kept:
    """What is `lasting` goes into the long memory too."""

    note: Note
    lasting: bool


def selected(text: str) -> list[Kept]:
    """Verbatim, and in their order."""
    sentences = list(sentences_of(text))
    alone = chances_of([sentence.own for sentence in sentences], ["turn"] * len(sentences))
    chances = np.maximum(alone.lasts, _LASTING * np.array(list(map(_is_declared, sentences))))
    best: list[int] = sorted(np.argsort(-chances, kind="stable")[:MOST_OF_A_TURN].tolist())
    worth = (place for place in best if chances[place] >= WORTH_A_NOTE)
    return _each_once([_kept(sentences[place].text, Role(alone.roles[place]), chances[place]) for place in worth])


def selected_by_judge(text: str, judge: Judge) -> list[Kept] | None:
    """None when the model gave no usable reply."""
    sentences = [single_line(sentence.text) for sentence in sentences_of(text)]
    picks = notes_among(judge, text, sentences) if sentences else {}
    if picks is None:
        return None
    found = []
    for place, (kind, lasts) in sorted(picks.items())[:MOST_OF_A_TURN]:
        section = SECTIONS[KINDS.index(kind)]
        found.append(Kept(Note(section, sentences[place]), lasts and section != OPEN_POINTS))
    return _each_once(found)


def _is_declared(sentence: Sentence) -> bool:
    """By its opening, its heading or its list's first line. A terse decision has too few words for the weights."""
    words, heading = plain_words(sentence.own), plain_words(sentence.heading)
    is_under_decisions = _DECIDED.found_in(heading) and not _UNDECIDED.found_in(heading)
    lead = sentence.text.removesuffix(sentence.own)
    if lead.endswith(": ") and is_rule(lead.removesuffix(": ") + " "):
        return True
    return is_under_decisions or " ".join(words[:1]) in COMMANDS or _DECIDES.match(" ".join(words)) is not None


def _kept(sentence: str, role: Role, chance: float) -> Kept:
    """An open point is soon closed, and a plain fact has to be a clear case."""
    text = single_line(sentence)
    will_pass = role == Role.OPEN or _PASSING.found_in(plain_words(text))
    is_clear = role > Role.PLAIN or is_rule(text) or chance >= _LASTING
    return Kept(Note(_section(text, role), text), bool(is_clear and not will_pass))


def _each_once(found: list[Kept]) -> list[Kept]:
    """A sentence that another note opens with is not kept by itself too."""
    texts = [kept.note.text for kept in found]
    return [k for k in found if not any(text != k.note.text and text.startswith(k.note.text) for text in texts)]


def _section(statement: str, role: Role) -> str:
    if role == Role.OPEN:
        return OPEN_POINTS
    return RULES if is_rule(statement) else CAVEATS if role == Role.CAVEAT else DECISIONS
