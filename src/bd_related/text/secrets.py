"""Masking passwords, keys and tokens. docs/agents.md says what is not caught."""

import re
from functools import cache, lru_cache

from bd_related.text.spans import Span, merged

MASK = "[masked]"
_CONTEXT = 4000  # characters around a quote in which a secret that reaches into it can begin, as a private key does
_SECRET_NAME = (
    r"(?:pass(?:w(?:or)?d|wort|phrase|(?==))|_pass|pwd|secret|token|credentials?|(?:api|access|private|secret|account|signing|master"
    r"|encryption|license|auth)[-_ ]?key|(?-i:[A-Z]_KEY)|contraseña|пароль|密码|密钥|パスワード)"
)
_VALUE = r"""[^\s"'`,;&<>(){}\[\]\\]"""
# Each has the secret in its last group. They are compiled only when a text has one of the words beside them.
_RULES = {
    ("://",): r"://[^\s/:@]{0,200}:(?![$<{*])([^\s/]{1,200})@",
    ("private key",): r"(?s)-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----(.*?)(?:-----END|\Z)",
    (
        "bearer ",
        "basic ",
    ): r"(?i)\b(?:bearer|authorization\W{1,4}basic) ((?=[^\s]*[\d=])[\w.~+/=-]{12,}|[\w.~+/=-]{24,})",
    ("-u ", "--user "): r"\s(?:-u|--user) ['\"]?[\w.@-]+:(?![$<{/\d]+\s)([^\s'\"$<]{3,})",
    ("mysql", "mariadb"): r"\b(?:mysql|mariadb)[^\n|;]{0,200}? -p['\"]?([^\s'\"$<]{3,})",
    ("hooks.slack", "/webhooks/"): r"(?:hooks\.slack\.com/\w+|/api/webhooks)/([\w/-]{20,})",
    # Tokens whose issuers give them a prefix, and JSON web tokens.
    (
        "_",
        "-",
        "akia",
        "asia",
        "aiza",
        "eyj",
        "sg.",
    ): r"(?<![\w-])((?:sk-|[sr]k_(?:live|test)_|whsec_|gh[pousr]_|github_pat_"
    r"|glpat-|xox[abeprs]-|xapp-|npm_|hf_|pypi-|dop_v1_|shp(?:at|ss)_|GOCSPX-)(?=[\w-]{0,200}[\dA-Z])[\w-]{16,}"
    r"|A[KS]IA[A-Z0-9]{16}\b|AIza[\w-]{30,}|SG\.[\w-]{16,}\.[\w-]{16,}|eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*)",
}
_NAME_HINTS = ("pass", "pwd", "secret", "token", "credential", "key", "contrase", "парол", "密", "パス")
_NAMED = (
    rf"""(?i){_SECRET_NAME}(?![a-z])["'`*]{{0,2}}"""
    r"(?P<joint>\s{0,3}(?:=>|:=|[:=：]|是)\s{0,3}| (?:is |was |to |ist )?(?:now )?)"
    rf"""(?:"(?P<double>[^"\n]{{4,200}})"|'(?P<single>[^'\n]{{4,200}})'"""
    r"|(?<= )`(?P<ticked>[^`\s]{1,50}(?: [^`\s]{1,50}){1,9})`"
    rf"|`?(?P<bare>{_VALUE}{{4,400}}+)(?![(\[]))"
)
_STAND_IN = re.compile(
    r"[$<{%*/~]|\.\.\.|…|\d{1,6}$|(?:true|false|null|none|undefined)$|(?-i:[A-Z]+(?:_[A-Z]+)+$)", re.IGNORECASE
)
_SHORTEST_IN_PROSE = 7


def masked(text: str, span: Span | None = None) -> str:
    """The text, or that span of it, with every secret replaced."""
    start, end = span or (0, len(text))
    # In whole blocks, so that the statements of one field share one search.
    offset = max(start // _CONTEXT - 1, 0) * _CONTEXT
    pieces = []
    for secret_start, secret_end in _secrets(text[offset : (end // _CONTEXT + 2) * _CONTEXT]):
        if secret_start + offset < end and secret_end + offset > start:
            pieces += [text[start : secret_start + offset], MASK]
            start = secret_end + offset
    return "".join([*pieces, text[start:end]])


@lru_cache(maxsize=256)
def _secrets(text: str) -> list[Span]:
    lower = text.lower()
    rules = (rule for hints, rule in _RULES.items() if any(hint in lower for hint in hints))
    spans = [found.span(1) for rule in rules for found in _compiled(rule).finditer(text)]
    if any(hint in lower for hint in _NAME_HINTS):
        spans += filter(None, map(_named_secret, _compiled(_NAMED).finditer(text)))
    return merged(spans)


def _named_secret(found: re.Match[str]) -> Span | None:
    """After `password=` any value is one. In prose ("token expiry is") only what looks like no word."""
    group = next(name for name in ("double", "single", "ticked", "bare") if found[name])
    value = found[group].rstrip(".:") if group == "bare" else found[group]
    if group == "ticked" and not (found["joint"].strip() and found[0].lower().startswith("pass")):
        return None  # words in backticks are mostly a command
    has_digit = any(map(str.isdigit, value))
    is_word = re.fullmatch(r"[^\W\d]+(?:[./]\w+)*", value) is not None and not has_digit
    if found["joint"] == "=":
        is_secret = not re.fullmatch(r"\w+(?:\.[^\W\d]+)+", value)  # `token=self.token` is code
    elif found["joint"].strip() in ("", "is", "was", "to", "ist", "is now"):
        is_secret = len(value) >= _SHORTEST_IN_PROSE and has_digit and any(map(str.isalpha, value)) and "/" not in value
        is_secret = is_secret and not re.fullmatch(
            r"\w{1,10}-\w{1,6}(?:\.\d+)*|\d+[a-z]{1,7}", value
        )  # an ID, "30minutes"
        is_secret = is_secret or (group != "bare" and "pass" in found[0].lower())
    else:
        is_secret = group != "bare" or not is_word
    return (found.start(group), found.start(group) + len(value)) if is_secret and not _STAND_IN.match(value) else None


@cache
def _compiled(rule: str) -> re.Pattern[str]:
    return re.compile(rule)
