"""The end of a turn as the sentences that could become notes, each with what it needs to be understood alone."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from bd_related.judge.reversal import NEGATION
from bd_related.text import cues
from bd_related.text.statements import Form, statements_of

_HIDDEN_TAG = re.compile(r"(?<!`)<(/?)(?:private|think|thinking)(?:\s[^<>]{0,200})?>", re.IGNORECASE)
_ITEM = re.compile(r"\s*(?:[-*+•]|\d{1,2}[.)])\s")
_REFUSAL = cues.Cues(
    "avoid, rejected, ruled out, discarded, forbidden, banned, out of scope, verworfen, vermeiden, descartado, evitar",
    "禁止 避免 放弃",
)
_OFFER = cues.Cues(
    "option, options, alternatives, choices, could, either, optionen, opciones, варианты",
    "选项 選択肢",
)
# What names an item of a list that stands elsewhere, or even in the user's own message.
_ONE_OF_SEVERAL = re.compile(
    r"\bthe (?:(?:first|second|third|last|other|same) (?:one|option|approach|variant|way)|former|latter|above)\b"
    r"|\b(?:option|approach|variant|variante|opción|вариант) \W?(?-i:[A-D1-4])\b"
    r"|\b(?:with|chose|picked) \W{0,2}(?-i:[A-D1-4])\W*$"
    r"|\b(?:as|see) (?:described |shown |listed )?(?:above|below)\b|方案 ?[A-D1-4一二三]|第[一二三]种",
    re.IGNORECASE,
)
_POINTS_BACK = re.compile(
    r"""\W*(?:(?:so|but|and|also|now|then|otherwise|however)\W+)?(?:
        (?:it|its|they|their|that|this|these|those|both|either|neither|such|same|each\ of|none\ of
        |das(?=\ (?-i:[a-z]+\ [a-z]))|dies|esto|eso|ça|cela|это|isso|questo|dit
        )\b(?!\ (?:repo|project|codebase|app|service))
      | 这|它|これ|それ|その|この
      | (?:\S+\ ){1,4}?(?:it|them)\b(?![-'’])
      | (?:\S+\ ){0,4}?(?:that|this|those|these)(?:\W*$|[,;:]|\ (?:for|in|to|as|because)\b)
      | .*\b(?:that|this)\ (?:way|approach)\b
    )""",
    re.IGNORECASE | re.VERBOSE,
)
_QUESTION = re.compile(r"[?？؟][\W_]*$")
_PARAGRAPH_ENDS = re.compile(r"\n\s*(?:\n|[-*+•#]|\d{1,2}[.)]\s)")


class Sentence(NamedTuple):
    """`own` is the statement, and `text` that with whatever has to stand in front of it."""

    own: str
    text: str
    heading: str


def without_hidden(text: str) -> str:
    """What is marked as private or as a thought. One that is never closed runs to the end, and the other way round."""
    shown, depth, done = "", 0, 0
    for tag in _HIDDEN_TAG.finditer(text):
        if depth == 0:
            shown = "" if tag[1] else shown + text[done : tag.start()] + "\n\n"
        depth, done = max(depth + (-1 if tag[1] else 1), 0), tag.end()
    return shown + text[done:] * (depth == 0)


def sentences_of(text: str) -> Iterator[Sentence]:
    """Never a question, a quotation, a row of a table, or an item of a list of options."""
    text, previous, previous_end = re.sub("(?<=[।؟]) ", "\n\n", text), "", 0  # the index ends no sentence there
    for start, end, form, heading in statements_of(text):
        own, line = text[start:end], text[text.rfind("\n", 0, start) + 1 : end].lstrip()
        before = "" if _PARAGRAPH_ENDS.search(text, previous_end, start + 1) else previous
        is_sentence = form == Form.PROSE and not line.startswith(("|", ">")) and not _QUESTION.search(own)
        whole = _made_whole(own, before, _lead_of(text[:start])) if is_sentence else ""
        if whole:
            yield Sentence(own, whole, heading)
        previous, previous_end = own if whole and not _POINTS_BACK.match(own) else "", end


def _made_whole(own: str, before: str, lead: str) -> str:
    """An item of a list of things not to do gets the line that says so. Empty where it cannot be made whole."""
    words = cues.plain_words(lead)
    if _ONE_OF_SEVERAL.search(own) or own.rstrip("*").endswith((":", "：")):
        return ""
    if _POINTS_BACK.match(own):
        own = before and f"{before}{' ' * (before[-1] not in '。！')}{own}"
    if own and (NEGATION.found_in(words) or _REFUSAL.found_in(words)):
        return f"{lead}: {own}"
    return "" if _OFFER.found_in(words) else own


def _lead_of(before: str) -> str:
    """Where `before` ends inside a list: the heading, or the sentence with a colon, that opens the list."""
    *earlier, own = before.split("\n")
    if not _ITEM.match(own):
        return ""
    lead = next((line for line in reversed(earlier) if line[:1].strip() and not _ITEM.match(line)), "")
    if not lead.startswith("#") and not lead.rstrip("* ").endswith((":", "：")):
        return ""
    return lead.rpartition(". ")[2].strip("#*:： ")
