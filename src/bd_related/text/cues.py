"""Lists of cue words, and those by which writers speak of numbers.

They cover English, and more thinly German, Spanish, French, Russian, Chinese and Japanese.
A list holds what any writer of the language might say, and nothing that is particular to a project or a tool.
"""

import re

_WORD = re.compile(r"[^\W\d_]+")
_ASCII_GAPS = {code: " " for code in range(128) if not chr(code).isalpha()}  # several times as fast


class Cues:
    """Words and phrases, separated by commas. One in a script without spaces is found anywhere in the text."""

    def __init__(self, spaced: str, unspaced: str = "") -> None:
        self._phrases: dict[str, list[str]] = {}  # by their first word, since most statements have none of those
        for phrase in spaced.split(","):
            self._phrases.setdefault(phrase.split()[0], []).append(f" {' '.join(phrase.split())} ")
        self._unspaced = unspaced.split()

    def found_in(self, words: list[str]) -> bool:
        """`words` are what `plain_words` gives."""
        text = f" {' '.join(words)} "
        for first in filter(self._phrases.__contains__, words):
            if any(map(text.__contains__, self._phrases[first])):
                return True
        return not text.isascii() and any(cue in text for cue in self._unspaced)


def plain_words(text: str) -> list[str]:
    """In lower case and without apostrophes, so that "don't" is "dont"."""
    text = text.lower().replace("'", "").replace("’", "")
    return text.translate(_ASCII_GAPS).split() if text.isascii() else _WORD.findall(text)


NEEDS = Cues(
    """need, needs, require, requires, new, next, another, one more, own, add, create, write, allocate, assign,
    reserve, pick, bump, free, unused, neue, neuen, neues, nächste, braucht, benötigt, nuevo, nueva, siguiente,
    necesita, nouvelle, nouveau, prochain, новая, новый, новую, нужна, нужен, следующий""",
    "需要 新增 新建 下一个 必要 追加 新しい",
)
ANY_ONE = Cues("a, an, one, eine, einen, un, una, une")
CITES = Cues(
    """see, per, according to, as in, described in, documented in, defined in, since, after, from, follows, following,
    violates, siehe, laut, gemäß, según, selon, согласно""",
    "按 根据 参见 参照",
)
TAKES = Cues(
    """took, takes, taken, used, uses, got, claimed, claims, reserved, reserves, assigned, allocated, holds, added,
    created""",
    "使用 占用 预留 予約",
)
PLANS = Cues(
    """will, ill, shall, going to, plan, plans, planned, propose, proposed, suggested, go in, goes in, go into,
    goes into, put, take, takes, taking, use, uses, using, reserves, reserving, becomes, record, document, geplant,
    kommt in, usará, prévu""",
    "新建 计划 使用 予定",
)
TOOK = Cues("took, takes, claimed, allocated, added, adds, created, creates", "占用 新增")  # for itself, and not cited
PAST = Cues("was, were, had, has, been, already, added, introduced, created, made, did, broke, came, left")
NEXT = Cues("next, nächste, siguiente, prochain, следующий", "下一个 次の")
BETWEEN_NAME_AND_NUMBER = frozenset("is was are as now up ended went to on be will number ist es".split())  # noqa: SIM905
# What a text numbers as it goes along, or a forge numbers by itself. Nobody has to look for a free one.
NUMBERED_BY_POSITION = """
    line step phase stage wave round iteration attempt part item point option case scenario example section chapter
    page figure table row column level tier priority day week pr mr pull request issue run commit task bug finding
    zeile schritt paso fase шаг этап фаза
    """.split()  # noqa: SIM905
