"""Secrets that are known by the name before them, in code, settings or prose.

How much a value has to look like a secret depends on how surely its name and the joint between the two announce one.
"""

import re
from collections.abc import Iterator

from bd_related.text.spans import Span

_PASSWORD = (
    r"pass(?:w(?:or)?d|wort|phrase|code)|_pass(?![a-z])|pass(?==)|storepass|pwd|kennwort|mot de passe|contraseña|senha"
    r"|wachtwoord|hasło|heslo|lösenord|salasana|şifre|парол[ья]|密[码碼]|口令|パスワード|비밀번호|암호"
)
_KEY = (
    r"secret|token|токен|密钥|令牌|トークン|토큰"
    r"|(?:api|access|private|account|signing|master|encryption|license|auth)[-_ ]?(?:key|schlüssel|ключ|キー|키)"
)
# Run on lower-cased text, which is several times as fast as ignoring case. The last two are often no secret at all.
_NAME = re.compile(rf"(?P<password>{_PASSWORD})|(?P<key>{_KEY})|credentials?|_key")
_SUFFIX = re.compile(r"(?:\d+|[_-][A-Za-z0-9]+|(?<=[a-z])[A-Z][a-z]+){0,4}+(?![A-Za-z])")
# `password_file` and `SECRET_NAME` say something about a secret, and do not hold it.
_DESCRIBES = re.compile(
    r"(?i)(?:file|path|dir|ur[li]|name|id|ref|arn|env|var|type|kind|mode|policy|algorithm|hasher|field|label|header"
    r"|length|count|ttl|enabled|required|reset|provider|manager|store|source|stdin|prompt)$"
)

_CLOSING = r"""(?:\\?["'`]|\*{1,2}|\]){0,3}"""  # of quotation marks, bold type or a subscript around the name
_TYPE = r"(?::[\w.&<>\[\]|? ]{1,30}?| string)"
_VERB = r"(?:is|was|to|ist|lautet|es|est|é|это|—)(?: now| still| set to)?"
_VALUE = (
    r"""(?:\\?"(?P<double>[^"\n]{4,200}?)\\?"|'(?P<single>[^'\n]{4,200})'|`(?P<ticked>[^`\n]{4,200})`"""
    r"""|(?P<bare>(?:(?!\\[n"]|[;,&]\w+=|</)[^\s"'`\u3000-\ud7af\uff00-\uffef]){4,400}+))"""
)
# From the surest joint to the least sure.
_JOINTS = {
    "assigned": rf"""{_CLOSING}(?:=|>(?=[^<\n]{{4,400}}</)|["'] value=)""",
    "spaced": rf"{_CLOSING}{_TYPE}?[ \t]*(?:=>|:=|=(?!=))[ \t]*",
    "labelled": rf"{_CLOSING}[ \t]*[:：|]\*{{0,2}}[ \t]*",
    "spoken": rf"{_CLOSING}(?: {_VERB})? +|[\u3040-\ud7af]{{1,8}}[:：]? *",
    "distant": rf"{_CLOSING}(?: [\w()'’.-]{{1,20}}){{1,5}}?(?: {_VERB}| ?[:=]\*{{0,2}}) +",
}
_FORMS = {joint: re.compile(f"(?:{pattern}){_VALUE}") for joint, pattern in _JOINTS.items()}

_STAND_IN = re.compile(
    r"[<{\[(%*~]|\$[{(]|\$\w+$|\$env:|\.\.\.|…|-|\.?/[a-z0-9./_-]*$|\w+://|\d{1,5}$|[A-Z]+(?:_[A-Z]+)+$"
    r"|(?i:true|false|null|none|undefined|string)$"
)
_CODE = re.compile(r"[A-Za-z_][\w.:]*(?:[(\[]|<[A-Z])|[A-Za-z_]\w*(?:\.[A-Za-z_]+)+$")
# Digits that are part of a term: an encoding or algorithm, an amount with its unit, a version, a ticket's ID, a place.
_TERM = re.compile(
    r"(?i)\b(?:base|sha|md|utf|aes|[hre]s|argon|pbkdf|oauth|x|ed|uuid|u?int|[uif]|ipv|v|s)-?\d+(?:id|url)?\b"
    r"|^\d+[-a-z]{1,9}$|^[a-z]\w{0,9}-[a-z0-9]{1,6}(?:\.\d+)*$|^[a-z0-9_./-]*\.[a-z]{1,5}(?::[\d-]+)?$"
)
_SHORTEST, _LONG_ENOUGH = 6, 20  # characters of a value in prose; of one that needs no digit


def named_secrets(text: str) -> Iterator[Span]:
    lower = text.lower()
    if len(lower) != len(text):  # as for the Turkish İ
        lower = "".join(character.lower()[0] for character in text)
    for name in _NAME.finditer(lower):
        suffix = _SUFFIX.match(text, name.end())
        if suffix is None or _DESCRIBES.search(suffix[0]):
            continue
        kind = None if suffix[0] and lower.startswith("token", name.start()) else name.lastgroup  # as token_budget
        is_option = re.search(r"(?<![\w-])--?(?:\w+-)*$", text[max(name.start() - 20, 0) : name.start()]) is not None
        for joint, form in _FORMS.items():
            if (found := form.match(text, suffix.end())) and (group := found.lastgroup):
                value = found[group].rstrip(".,;:)]}*") if group == "bare" else found[group]
                if _is_secret(value, kind, "option" if is_option and joint == "spoken" else joint, group):
                    yield found.start(group), found.start(group) + len(value)
                    break


def _is_secret(value: str, kind: str | None, joint: str, quoting: str) -> bool:
    """`kind` is `password`, `key`, or None for a name that may well hold something else."""
    is_literal = quoting in ("double", "single")
    if not value or _STAND_IN.match(value) or (not is_literal and _is_code(value)):
        return False
    if _looks_random(value):
        return joint != "distant" or kind == "password" or sum(map(str.isdigit, value)) > 1
    if kind is None or joint == "distant":
        return False
    if joint == "assigned" or (is_literal and joint != "spoken"):
        return True
    if kind == "password" and joint == "option":
        return len(value) >= _SHORTEST and not value.startswith(("option", "argument", "parameter", "switch"))
    return kind == "password" and (quoting != "bare" or (joint == "spaced" and value.isalnum()))


def _is_code(value: str) -> bool:
    """A call, an attribute, or a variable that is itself named after a secret."""
    ends_in_a_name = any(name.end() == len(value) for name in _NAME.finditer(value.lower()))
    return bool((ends_in_a_name and re.fullmatch(r"[A-Za-z_]+", value)) or _CODE.match(value))


def _looks_random(value: str) -> bool:
    """One run with letters and a digit or a sign, or a long one that keeps changing case."""
    rest = _TERM.sub("", value)
    if len(value) < _SHORTEST or " " in value or not any(map(str.isalpha, rest)):
        return False
    changes_case = len(re.findall("[a-z][A-Z]", rest)) > len(value) / 5
    return bool(re.search(r"\d|\w[!#$%&@^]", rest)) or (len(value) >= _LONG_ENOUGH and changes_case)
