"""The end of a turn as statements that can each be understood alone."""

import re
from collections.abc import Iterator

from bd_related.judge.reversal import NEGATION
from bd_related.judge.roles import Role, Written, judged
from bd_related.text import cues
from bd_related.text.secrets import masked

_ITEM = re.compile(r"\s*(?:[-*+•]|\d{1,2}[.)])\s")
_ABOVE_A_RULE = re.compile(r"[^\n]*\n\s*\|[-:| ]+$", re.MULTILINE)  # as the header of a table is
_REFUSAL = cues.Cues(
    "avoid, rejected, ruled out, discarded, forbidden, banned, out of scope, verworfen, vermeiden, descartado, evitar",
    "禁止 避免 放弃",
)
_OFFER = cues.Cues(
    "option, options, alternatives, choices, could, either, optionen, opciones, варианты",
    "选项 選択肢",
)


def standalone_statements(text: str) -> Iterator[tuple[str, Role]]:
    """With secrets masked. An item of a list of things not to do gets the line that says so; a mere option goes."""
    text = masked(text)
    for start, end, number, _ in judged([Written(text, "turn")])[0]:
        if (role := Role(number)) < Role.PLAIN or _ABOVE_A_RULE.match(text, start):
            continue
        statement, lead = text[start:end], _lead_of(text[:start])
        words = cues.plain_words(lead)
        if NEGATION.found_in(words) or _REFUSAL.found_in(words):
            yield f"{lead}: {statement}", role
        elif not _OFFER.found_in(words) and not statement.rstrip("*").endswith((":", "：")):
            yield statement, role


def _lead_of(before: str) -> str:
    """Where `before` ends inside a list: the heading, or the sentence with a colon, that opens the list."""
    *earlier, own = before.split("\n")
    if not _ITEM.match(own):
        return ""
    lead = next((line for line in reversed(earlier) if line[:1].strip() and not _ITEM.match(line)), "")
    if not lead.startswith("#") and not lead.rstrip("* ").endswith((":", "：")):
        return ""
    return lead.rpartition(". ")[2].strip("#*:： ")
