"""Asking the user's model which sentences at the end of a turn are worth a note. It answers in numbers alone."""

from collections.abc import Sequence
from functools import partial

from bd_related.judge.prompts import AS_DATA, Judge, list_under
from bd_related.text.harmless import single_line

_BRIEF = """Below is the last message of a coding agent's turn, and then its sentences, numbered. Pick those that a
later agent, who starts other work in this project weeks from now, must know. A "decision" is a choice that was really
made, however briefly it is told. A "rule" says how things must always be done. A "caveat" is a pitfall or a root cause
that will bite again. "open" is what was left undone on purpose. Leave out what was merely done or changed, progress,
test results, explanations of the code, proposals, plans that await approval, next steps, and a sentence that makes no
sense alone or only repeats another. Many messages have nothing to keep, and few more than three sentences.
Under "passing", list again those of your picks that will hold only for days or weeks.
Reply with JSON and nothing else, such as {"decision": [2], "rule": [], "caveat": [7], "open": [], "passing": [7]}"""
KINDS = ("decision", "rule", "caveat", "open")


def notes_among(judge: Judge, turn: str, sentences: Sequence[str]) -> dict[int, tuple[str, bool]] | None:
    """By the place of each picked sentence, its kind and whether it will last."""
    numbered = "\n".join(f" {number}. {single_line(text)}" for number, text in enumerate(sentences, 1))
    prompt = f"{_BRIEF}\n{AS_DATA}\n\nThe message:\n{turn}\n\nIts sentences:\n{numbered}\n"
    return judge.answer(prompt, partial(_notes_in, len(sentences)))


def _notes_in(count: int, reply: object) -> dict[int, tuple[str, bool]]:
    places = {str(place + 1): place for place in range(count)}
    passing = set(map(str, list_under("passing", reply)))
    picked = ((str(label), kind) for kind in KINDS for label in list_under(kind, reply))
    return {places[label]: (kind, label not in passing) for label, kind in picked if label in places}
