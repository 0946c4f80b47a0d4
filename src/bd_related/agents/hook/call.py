"""One call of bd, with its arguments sorted into words and options."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from string import Template

_SWITCHES = {
    *("--claim", "--claim-next", "--continue", "--no-auto", "--suggest-next", "--force", "--dry-run", "--help"),
    *("--json", "--quiet", "--verbose", "--readonly", "--sandbox", "--no-daemon", "--no-db", "--allow-stale"),
    *("--no-auto-flush", "--no-auto-import", "--no-color", "--robot", "--ephemeral", "--persistent", "--stdin"),
    *(
        "--silent",
        "--history",
        "--no-history",
        "--allow-empty-description",
        "--global",
        "--profile",
        "-f",
        "-h",
        "-q",
        "-v",
    ),
}
_REASON_OPTIONS = ("--reason", "-r", "--resolution", "--message", "-m", "--comment")


@dataclass(frozen=True, eq=False)
class Call:
    """`words` are the arguments after the `verb` that are no options.

    A `diverted` call's output did not reach the harness. A `conditional` one stands after `&&` or `||`.
    """

    verb: str
    words: list[str]
    options: Mapping[str, str]
    folder: str
    beads_dir: str
    diverted: bool
    conditional: bool
    reasons: list[str]

    def has(self, *names: str) -> bool:
        return any(self.options.get(name, "false") != "false" for name in names)

    def value(self, *names: str) -> str:
        return next((self.options[name] for name in names if name in self.options), "")


def call_of(
    arguments: Sequence[str],
    folder: str,
    beads_dir: str,
    variables: Mapping[str, str],
    *,
    diverted: bool,
    conditional: bool,
) -> Call:
    words, pairs = _sorted_out(arguments)
    options = dict(pairs)
    verb, *rest = words or [""]
    beads_dir = os.path.dirname(options.get("--db", "")) or beads_dir
    return Call(
        verb,
        rest,
        options,
        resolve_path(folder, options.get("-C", options.get("--directory", "")), variables),
        beads_dir and resolve_path(folder, beads_dir, variables),
        diverted,
        conditional,
        [value for name, value in pairs if name in _REASON_OPTIONS],
    )


def resolve_path(folder: str, written: str, variables: Mapping[str, str]) -> str:
    return os.path.join(folder, os.path.expanduser(Template(written).safe_substitute(variables)))


def _sorted_out(arguments: Sequence[str]) -> tuple[list[str], list[tuple[str, str]]]:
    """bd gains options with every release, so one that is no known switch is taken to have a value."""
    words, options = [], []
    rest = [word for word in reversed(arguments) if word != "--"]
    while rest:
        word = rest.pop()
        name, equals, value = word.partition("=")
        value_follows = bool(rest) and not (rest[-1].startswith("--") and " " not in rest[-1])
        if not word.startswith("-"):
            words.append(word)
        elif not word.startswith("--") and len(name) > 2:  # -sclosed
            options.append((word[:2], word[2:]))
        elif equals or name in _SWITCHES or not value_follows:
            options.append((name, value))
        else:
            options.append((name, rest.pop()))
    return words, options
