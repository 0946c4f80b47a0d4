"""Stock close reasons, such as "Done" or "Merged in PR #12". Like stop words, they are not worth indexing."""

import re

from bd_related.text.cues import plain_words

_BOOKKEEPING = frozenset(
    """
    a acceptance accepted addressed all already and applied are as at auto batch bead beads been branch build by
    changes check checks child children ci close closed closing commit commits committed complete completed criteria
    delivered deployed done dup dupe duplicate epic finished fix fixed fixes fully green has have implementation
    implemented in into is issue issues it landed lgtm main master merge merged met mr n now of ok okay on origin
    pass passed passes passing per pr prs pull pushed request resolved see session shipped step steps sub subtasks
    successfully superseded task tasks test tested testing tests the this ticket to tracked update validated
    verified via was were wip with work working works yes abgeschlossen behoben erledigt fertig geschlossen
    implementiert umgesetzt cerrado completado hecho implementado listo resuelto terminado corrigé fait terminé
    concluído feito выполнено готово закрыто исправлено реализовано сделано
    """.split()  # noqa: SIM905 - a list of words reads best as text
)
_UNSPACED_BOOKKEEPING = "完成|关闭|修复|实现|解决|合并|通过|完了|実装|対応|修正|マージ|済み|완료|[已で了]"
_REFERENCE = re.compile(
    r"https?://\S+"
    r"|(?<![a-z0-9])(?=[a-f]*\d)[a-f0-9]{7,40}(?![a-z0-9])"  # a commit
    r"|(?<=\b(?:of|by|in) )[\w-]+-[a-z0-9]{1,8}(?:\.\d+)*\W*$"  # the ticket that a duplicate points to
)
_LONGEST = 400  # characters


def is_stock(reason: str) -> bool:
    if not 0 < len(reason) <= _LONGEST:
        return not reason.strip()
    text = _REFERENCE.sub(" ", reason.lower())
    return _BOOKKEEPING.issuperset(plain_words(text if text.isascii() else re.sub(_UNSPACED_BOOKKEEPING, " ", text)))
