"""The signs that a sentence will still matter later, or that it belongs to its moment."""

import math
import re

from bd_related.text import cues
from bd_related.text.judgement import Role, is_rule, judge
from bd_related.text.tokens import is_unspaced

# A sentence with one of these calls itself a decision, a caveat or an open point.
_SETTLED = cues.Cues(
    """decided, decision, chose, chosen, opted, agreed, agreement, settled, went with, going with, picked, we rejected,
    was rejected, ruled out, rather than, in favour of, in favor of, prefer, prefers, by design, on purpose,
    deliberately, intentionally, convention, policy, from now on, from here on, going forward, deferred, postponed,
    switched to, switched from, caveat, beware, gotcha, limitation, known issue, silently, not implemented,
    out of scope, left open, open question, still open, undecided, entschieden, beschlossen, vereinbart, bewusst,
    ab jetzt, decidido, decidimos, elegimos, a propósito, a partir de ahora, décidé, choisi, retenu, désormais, решили,
    договорились, выбрали""",
    "决定 约定 一律 以后 採用 方針 今後",
)
_IMPERATIVES = ("use", "avoid", "keep")
_WE = cues.Cues("we, weve, our, wir, unser, nosotros, nous, мы", "我们")
_SPEAKER = cues.Cues("i, im, ive, my, me, ich, mein, yo, je, я")
_WORDS = {
    "limits": cues.Cues(
        "only, no, not, never, nobody, cant, cannot, isnt, arent, wont, doesnt, nur, nicht, kein, solo, nunca", "只 不"
    ),
    "is_general": cues.Cues(
        "every, any, anything, all, each, always, whenever, jede, jeder, alle, cada, todos, siempre", "所有 每"
    ),
    "lasts": cues.Cues("stay, stays, staying, remain, remains, keep, keeps, belong, belongs, bleibt, bleiben, sigue"),
    "guesses": cues.Cues(
        """might, could, would, maybe, perhaps, probably, possibly, likely, guess, suspect, think, seems, looks,
        appears, vielleicht, vermutlich, könnte, quizá, podría, возможно""",
        "可能 也许 かも",
    ),
    "of_the_moment": cues.Cues(
        "now, currently, yet, just, still, again, already, today, moment, then, jetzt, noch, gerade, ahora, сейчас",
        "现在 刚才",
    ),
    "of_a_run": cues.Cues(
        """test, tests, error, errors, fail, fails, failed, failure, failures, run, ran, diff, line, log, output, fix,
        bug, pass, passes, passed, warnings, fehler""",
        "测试 报错 テスト",
    ),
    "of_the_past": cues.Cues(
        """was, were, had, did, didnt, wasnt, werent, took, got, ran, saw, came, found, made, war, hatte, wurde, era,
        fue, estaba, был, была, было""",
        "了 ました",
    ),
}
_POINTING_BACK = ("it", "its", "that", "thats", "this", "they", "those", "these", "both", "so", "or", "and", "but")
# The speaker tells of its own steps, or of a state that has just come about.
_REPORT = re.compile(
    r"\W*(?:I(?:['’](?:ve|m|ll))?\b|(?!(?:named|shared|signed|fixed-)\b)[a-z]+(?<!e)ed (?!\w+ (?:is|are)\b)"
    r"|ich |he |我(?!们)|已)"
    r"|.*\b(?:pass(?:es|ed|ing)?|works?|working|green|fixed|gone|again|successfully)\b(?: \w+){0,3}\W*$",
    re.IGNORECASE,
)
_ADDRESS = re.compile(
    r".*[?？]\W*$|\W*(?:let me|want me|shall i|would you|sorry|apolog|thanks|next\b|tested\b)", re.IGNORECASE
)
# In words. A fact needs room for its circumstances, but what calls itself a decision can be short.
_SHORTEST, _CUED_SENTENCE, _FULL_SENTENCE, _LONG_SENTENCE = 3, 14, 18, 24


def signs_of(statement: str, role: Role) -> dict[str, float]:
    """`role` may come from a heading such as "Decisions:" above it."""
    words = cues.plain_words(statement)
    own_role, first = judge(statement), next(iter(words), "")
    commands = is_rule(statement) or first in _IMPERATIVES
    we_decide = _WE.found_in(words) and own_role == Role.DECISION and not _WORDS["guesses"].found_in(words)
    settles = we_decide or _SETTLED.found_in(words)
    is_announced = role > Role.PLAIN and own_role == Role.PLAIN
    length = sum(len(word) // 2 if is_unspaced(word) else 1 for word in words)
    says_so = settles or commands or (is_announced and length >= _SHORTEST)
    length = max(length, _FULL_SENTENCE if says_so else _CUED_SENTENCE if own_role > Role.PLAIN else 1)
    signs = {
        "length": math.log(min(length, _LONG_SENTENCE) / _FULL_SENTENCE),
        "settles": settles,
        "of_the_speaker": not settles and _SPEAKER.found_in(words),
        "reports": not settles and bool(_REPORT.match(statement)),
        "addresses": bool(_ADDRESS.match(statement)),
        "points_back": first in _POINTING_BACK,
        "explains_code": statement.startswith("`") and not says_so,
        **{name: found.found_in(words) for name, found in _WORDS.items()},
        "bias": 1,
    }
    return {name: float(value) for name, value in signs.items()}
