"""Close reasons that say nothing: "Done", "Merged in PR #12, tests pass"."""

import re

_BOOKKEEPING = """
    a acceptance accepted addressed all already and applied are as at auto batch bead beads been branch build by
    changes check checks child children ci close closed closing commit commits committed complete completed criteria
    delivered deployed done dup dupe duplicate epic finished fix fixed fixes fully green has have implementation
    implemented in into is issue issues it landed lgtm main master merge merged met mr n now of ok okay on origin pass
    passed passes passing per pr prs pull pushed request resolved see session shipped step steps sub subtasks
    successfully superseded task tasks test tested testing tests the this ticket to tracked update validated verified
    via was wave were wip with work working works yes
    abgeschlossen behoben erledigt fertig geschlossen implementiert umgesetzt
    cerrado completado hecho implementado listo resuelto terminado corrigé fait terminé concluído feito
    выполнено готово закрыто исправлено реализовано сделано
"""
_WORDS = frozenset(_BOOKKEEPING.split())
_UNSPACED = re.compile(
    "完成|关闭|修复|实现|解决|合并|验收|通过|确认|用户|人类|完了|実装|対応|修正|マージ|済み|완료|[已で了]"
)
_REFERENCE = re.compile(
    r"https?://\S+"
    r"|(?<![a-z0-9])(?=[a-f]*\d)[a-f0-9]{7,40}(?![a-z0-9])"  # a commit
    r"|(?<=\b(?:of|by|in) )[\w-]+-[a-z0-9]{1,8}(?:\.\d+)*\W*$"  # the ticket that a duplicate points to
)
_WORD = re.compile(r"[^\W\d_]+")


def is_stock(reason: str) -> bool:
    """True when nothing is left once links, numbers and bookkeeping words are taken out."""
    if len(reason) > 400:
        return not reason.strip()
    return _WORDS.issuperset(_WORD.findall(_UNSPACED.sub(" ", _REFERENCE.sub(" ", reason.lower()))))
