"""The words by which writers mark what a statement does.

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


OPEN = Cues(
    """still open, stays open, remains open, remain open, left open, open question, open questions, open point,
    open points, not yet, todo, tbd, follow up, follow ups, followup, followups, deferred, postponed,
    out of scope, left for, left to, future work, next step, next steps, remaining work, remains to, still needs,
    still need, still missing, still to, not implemented, not done, not covered, not addressed, not handled,
    not tested, untested, unresolved, undecided, unclear, decision needed, decision required, needs a decision,
    to be decided, to decide, awaiting, backlog, needs separate, needs a separate, for later, revisit,
    separate ticket, separate issue, tracked separately, known issues, noch offen, bleibt offen, noch nicht,
    offene frage, später, zurückgestellt, verschoben, pendiente, pendientes, aún no, todavía no, queda por,
    más adelante, pas encore, reste à, plus tard, пока не, ещё не, еще не, осталось, остаётся, отложено, позже""",
    "尚未 暂未 待定 待办 后续 遗留 暂缓 仍需 还需 未完成 未实现 未対応 未実装 今後 別途 保留中 残課題 スコープ外",
)
# With one of these, a clause that has a word of the list above tells of something that is open no longer.
DONE = Cues(
    """added, removed, updated, changed, fixed, resolved, implemented, completed, delivered, confirmed, filed, nothing,
    none, no open, no remaining, behoben, entfernt, erledigt, resuelto, eliminado""",
    "已",
)
CAVEAT = Cues(
    """caveat, caveats, warning, beware, careful, caution, gotcha, pitfall, watch out, heads up, be aware,
    note that, keep in mind, bear in mind, important, limitation, limitations, risk, risks, risky, trade off,
    tradeoff, downside, however, unless, otherwise, or else, silently, only works, works only, only if, only when,
    does not work, doesnt work, not supported, unsupported, not safe, unsafe to, will break, would break,
    breaks if, breaks when, will fail, would fail, cannot, cant, workaround, achtung, vorsicht, hinweis,
    einschränkung, allerdings, sonst, cuidado, ojo, advertencia, limitación, sin embargo, attention, sinon,
    внимание, осторожно, важно, ограничение, однако, иначе""",
    "注意 警告 风险 否则 不支持 局限 ただし 制限 制約 リスク 非対応",
)
REVERSAL = Cues(
    """reverses, reversed, reversing, reverted, reverts, reverting, overturns, overturned, withdrawn, withdraws,
    no longer, any more, anymore, from now on, supersedes, replaces, replaced, replacing, instead of,
    switched from, switched to, moved from, switched back, moved away, moved off, went back, back to, rolled back,
    abandoned, dropped, retired, contrary to, changed our mind, after all, nicht mehr, ab jetzt, statt, anstatt,
    ersetzt, rückgängig, ya no, en lugar de, en vez de, revertido, reemplaza, au lieu de, désormais, remplace,
    больше не, вместо, отменено, заменяет""",
    "不再 改为 改用 取代 撤销 回退 废弃 代わりに 廃止 撤回 に変更",
)
DECISION = Cues(
    """decided, decision, decisions, chose, chosen, opted, agreed, settled on, went with, going with, we use,
    we keep, kept, stays, rejected, ruled out, wontfix, wont fix, wont do, not a bug, not needed, no need,
    unnecessary, by design, on purpose, deliberately, intentionally, intentional, because, therefore, so that,
    root cause, caused by, instead, rather than, in favour of, in favor of, prefer, must, mustnt, never, always,
    do not, dont, may not, should not, shouldnt, has to, have to, required to, not allowed, forbidden, forbids,
    banned, rule, convention, policy, canonical, source of truth, reserved, reserves, took, conclusion, turns out,
    turned out, entschieden, entscheidung, beschlossen, verworfen, bewusst, weil, deshalb, ursache, muss, müssen,
    darf, nie, immer, decidido, decisión, decidimos, elegido, descartado, porque, causa, debe, deben, nunca,
    siempre, décidé, décision, choisi, rejeté, parce que, doit, jamais, toujours, решено, решили, решение,
    выбрали, отклонено, потому что, причина, должен, должны, нельзя, никогда, всегда""",
    "决定 采用 选择了 因为 原因 根因 必须 禁止 不得 不能 一律 约定 结论 決定 方針 採用 理由 ため 必ず 必須 結論",
)
# What binds later work, beyond the change at hand.
RULE = Cues(
    """must, mustnt, do not, may not, should not, shouldnt, has to, have to, needs to stay, not allowed, banned,
    source of truth, in sync, invariant, on purpose, deliberately, intentionally, by design, relies on, rely on,
    muss, müssen, darf, bewusst, debe, deben, doit, должен, должны, нельзя""",
    "必须 禁止 不得 不能 一律 约定 必ず 必須",
)
COMMANDS = frozenset(("never", "always", "dont", "nie", "immer", "nunca", "siempre", "jamais", "toujours"))
NEGATION = Cues("not, no, never, dont, cant, cannot, isnt, arent, wont, without, nicht, kein, nie, sin, nunca", "不 没")
# Beside the words of a decision, these give a reason more quietly.
EXPLANATION = Cues(
    "so, since, requires, to avoid, to prevent, to keep, damit, da, ya que, así que, donc, поэтому, чтобы", "所以 以免"
)
EXCEPTION = Cues(
    "except, an exception to, as an exception, only exception, exempt, unless, außer, excepto, sauf, кроме", "例外 除外"
)
# What a closing note can be made of and still tell nothing.
BOOKKEEPING = frozenset(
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
UNSPACED_BOOKKEEPING = "完成|关闭|修复|实现|解决|合并|通过|完了|実装|対応|修正|マージ|済み|완료|[已で了]"
# A statement made of these and of bookkeeping reports on the process, and not on the product.
PROCESS = frozenset(
    """
    above absorbed action activity after again agent an approval approved assertions assigned before below bot both
    builds changed clean cleanly code comment comments confirmed coverage covered days described description do
    documented e elsewhere end errors everything existing expected failed failures feedback filed files findings
    folded follow for from full further gate gates good handled here inactivity including integration items lint
    linter local locally looks manual manually marked more moved needed new nits no notes nothing off opened our
    part phase pipeline plan planned production qa quality ready reason rebased refiled regression regressions
    release released requested review reviewed reviewer reviewers reviews rolled round run runs scope score signed
    skipped smoke specified squash staging stale started status subsumed suite suites summary thanks total typecheck
    unblocks unit updated user verdict verification warnings wave we without zero bestanden geprüft grün alle
    aprobado revisado pasan todos pruebas verificado тесты завершён завершено пройдены проверено все los las die
    sind прошли ревью пройдено
    """.split()  # noqa: SIM905
)
UNSPACED_PROCESS = "测试|验证|审查|审核|验收|确认|用户|全部|提交|テスト|レビュー|確認|成功|全て"

# Numbers of a series.
NEEDS = Cues(
    """need, needs, require, requires, new, next, another, one more, own, add, create, write, allocate, assign,
    reserve, pick, bump, free, unused, neue, neuen, neues, nächste, braucht, benötigt, nuevo, nueva, siguiente,
    necesita, nouvelle, nouveau, prochain, новая, новый, новую, нужна, нужен, следующий""",
    "需要 新增 新建 下一个 必要 追加 新しい",
)
ANY_ONE = Cues("a, an, eine, einen, un, una, une")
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
NEXT = Cues("next, nächste, siguiente, prochain, следующий", "下一个 次の")
BETWEEN_NAME_AND_NUMBER = frozenset("is was are as now up ended went to on be will number ist es".split())  # noqa: SIM905
# What a text numbers as it goes along, or a forge numbers by itself. Nobody has to look for a free one.
NUMBERED_BY_POSITION = """
    line step phase stage wave round iteration attempt part item point option case scenario example section chapter
    page figure table row column level tier priority day week pr mr pull request issue run commit task bug finding
    zeile schritt paso fase шаг этап фаза
    """.split()  # noqa: SIM905
