"""Secrets that are known by their own shape, or by their place in a URL or a command."""

import re
from collections.abc import Iterator
from functools import cache

from bd_related.text.spans import Span

# What an issuer's token has and a word or an identifier lacks. Only a text with such a run loads detect-secrets.
_OPAQUE = re.compile(r"(?<![A-Za-z0-9])(?=[A-Za-z0-9]{12})(?:eyJ|[A-Z]{8}|[A-Za-z]*+\d)[A-Za-z0-9]*+")
_REACH = 120  # characters around an opaque run in which the rest of a token, or the word that announces it, stands
_REST_OF_TOKEN = re.compile(r"[\w=-]*", re.ASCII)
# These find an address, only a key's first line, or only some of the passwords that a URL can have.
_UNUSED_DETECTORS = ("IPPublicDetector", "PrivateKeyDetector", "BasicAuthDetector")

_ARGUMENT = r"""['"]?(?![$<{*\[-])((?<=')[^'\n]{3,}|(?<=")[^"\n]{3,}|[^\s'"`]{3,})"""
_IN_COMMAND = r"\b[^\n|;]{0,200}? "
# What detect-secrets misses. A rule has the secret as its last group, and runs only where one of its words occurs.
_RULES = {
    ("://",): r"://[^\s/:@]{0,200}:(?![$<{*\[]|\d+[/?])([^\s\"<>`]{1,200})@(?=[\w\[])"
    r"|https?://((?=[\w-]*\d)[\w-]{16,})(?::x-oauth-basic|:)?@",
    ("private key",): r"(?s)-----BEGIN [A-Z0-9 ]*PRIVATE KEY[A-Z ]*-----(.*?)(?:-----END|\Z)",
    ("bearer ", "basic "): r"(?i)\b(?:bearer|authorization\W{1,4}basic) ((?=\S*[\d=])[\w.~+/=-]{12,}|[\w.~+/=-]{24,})",
    ("-u ", "--user "): r"""\s(?:-u|--user) ['"]?[\w.@-]+:(?![$<{/\d]+\s)([^\s'"$<]{3,})""",
    ("mysql", "mariadb", "7z"): rf"\b(?:mysql\w*|mariadb|7za?){_IN_COMMAND}-p{_ARGUMENT}",
    (
        "sshpass",
        "mongo",
        " login ",
    ): rf"(?:\bsshpass |(?:\bmongo[a-z]*|\w login){_IN_COMMAND}(?<!mkdir ))-p {_ARGUMENT}",
    ("redis-cli", "valkey-cli"): rf"\b(?:redis|valkey)-cli{_IN_COMMAND}-a {_ARGUMENT}",
    ("sqlcmd", "mosquitto_", "zip "): rf"\b(?:sqlcmd|mosquitto_[ps]ub|(?:un)?zip){_IN_COMMAND}-P {_ARGUMENT}",
    ("ldap",): rf"\bldap[a-z]+{_IN_COMMAND}-w {_ARGUMENT}",
    ("hooks.slack", "/api/webhooks/"): r"(?:hooks\.slack\.com/\w+|/api/webhooks(?=/\d{10}))/([\w/-]{20,})",
    # Issuers that it does not know, and others' tokens at lengths that it does not expect.
    ("sk-", "k_live", "k_test", "whsec_", "ghp_", "gho_", "ghu_", "ghs_", "ghr_", "_pat_", "glpat-", "xox", "xapp-"): (
        r"(?<![\w-])((?:sk-|[sr]k_(?:live|test)_|whsec_|gh[pousr]_|github_pat_|glpat-|xox[abeprs]-|xapp-)"
        r"(?=[\w-]{0,200}[\dA-Z])[\w-]{16,})"
    ),
    ("npm_", "hf_", "pypi-", "dop_v1_", "shpat_", "shpss_", "gocspx-", "aiza"): (
        r"(?<![\w-])((?:npm_|hf_|pypi-|dop_v1_|shp(?:at|ss)_|GOCSPX-|AIza)(?=[\w-]{0,200}[\dA-Z])[\w-]{16,})"
    ),
}
_RULE_FOR = {word: rule for words, rule in _RULES.items() for word in words}


def shaped_secrets(text: str) -> Iterator[Span]:
    lower = text.lower()
    for rule in {_RULE_FOR[word] for word in filter(lower.__contains__, _RULE_FOR)}:
        yield from (found.span(found.lastindex or 0) for found in re.finditer(rule, text))
    for run in _OPAQUE.finditer(text):
        yield from _tokens_around(text, *run.span())


def _tokens_around(text: str, start: int, end: int) -> Iterator[Span]:
    """The matches of detect-secrets that hold the run from `start` to `end`, without the words that announce them."""
    for pattern in _maintained_patterns():
        for found in pattern.finditer(text, max(start - _REACH, 0), end + _REACH):
            parts = (found.span(group) for group in range(pattern.groups, -1, -1))
            if part := next(((a, b) for a, b in parts if a <= start < b), None):
                first = part[0] + (text[part[0]] in ' \t\n=:"')
                last = part[1] - (text[part[1] - 1] in ' \t\n"')
                yield first, rest.end() if (rest := _REST_OF_TOKEN.match(text, last)) else last


@cache
def _maintained_patterns() -> list[re.Pattern[str]]:
    """Only their patterns are used: a detector's own methods may send a token to its issuer to verify it."""
    from detect_secrets.core.plugins.util import get_mapping_from_secret_type_to_class

    detectors: dict[str, type] = get_mapping_from_secret_type_to_class()
    used = (detector for detector in detectors.values() if detector.__name__ not in _UNUSED_DETECTORS)
    return [pattern for detector in used for pattern in getattr(detector, "denylist", ())]
