"""The `bd` calls in a shell command. Nothing is run."""

import os
import re
from collections.abc import Iterator

_HEREDOC = re.compile(r"(?<!<)<<-?\s*(['\"]?)\\?([\w.-]+)\1([^\n]*)(\n.*?\n)\s*\2(?=\s|$|\))", re.DOTALL)
_READS_SCRIPT = re.compile(r"(?:^|[\s;&|(/])(?:ba|da|z)?sh(?: +-\w*)* *$")
_TOKEN = re.compile(
    r"""(?P<skip>[ \t]+|\\\n|\#[^\n]*)
      |(?P<redirect>(?:\d|&)?(?:>>?&?|<<<|<))[ \t]*(?:"[^"]*"|'[^']*'|[^\s;&|()`]*)
      |(?P<cut>&&|\|\||[;&|()`\n]|\$\()
      |(?P<word>(?:[^\s;&|()<>`'"\\$]|\$(?!\()|\\.|'[^']*'|"(?:[^"\\]|\\.)*")+)""",
    re.VERBOSE | re.DOTALL,
)
_QUOTED = re.compile(r"""'([^']*)'|"((?:[^"\\]|\\.)*)"|\\(.)""", re.DOTALL)
_SUBSTITUTION = re.compile(r"(?<!\\)\$\(((?:[^()]|\([^()]*\))*)\)")
_ENTER, _LEAVE, _DEPENDS = ["("], [")"], ["&&"]  # around a subshell; before a command that may not run
_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*=")
_KEYWORDS = {"!", "{", "do", "elif", "else", "if", "then", "until", "while", "export"}
_WRAPPERS = {
    *("command", "doas", "env", "exec", "flock", "nice", "nohup", "stdbuf", "sudo", "time", "timeout", "xargs"),
    *("asdf", "bunx", "conda", "devbox", "direnv", "mise", "nix", "npx", "pixi", "pnpm", "poetry", "rtk", "uv"),
}
_SHELLS = {"bash", "dash", "sh", "zsh"}
_PROGRAMS = {"bd", "br", "beads"}
_SWITCHES = {
    *("--claim", "--claim-next", "--continue", "--no-auto", "--suggest-next", "--force", "--dry-run", "--help"),
    *("--json", "--quiet", "--verbose", "--readonly", "--sandbox", "--no-daemon", "--no-db", "--allow-stale"),
    *("--no-auto-flush", "--no-auto-import", "--no-color", "--robot", "--ephemeral", "--persistent", "--stdin"),
    *("--history", "--no-history", "--allow-empty-description", "--global", "--profile", "-f", "-h", "-q", "-v"),
}
_DEPTH = 3


class Call:
    """One call of bd: `words` are the subcommand and its plain arguments. (No dataclass: that import is slow.)"""

    def __init__(self, arguments: list[str], folder: str, beads_dir: str, *, diverted: bool, conditional: bool) -> None:
        self.diverted, self.conditional = diverted, conditional
        self.words: list[str] = []
        self.options: dict[str, str] = {}
        rest = arguments[::-1]
        while rest:
            word = rest.pop()
            name, equals, value = word.partition("=")
            if not word.startswith("-") or word == "--":
                self.words += [] if word == "--" else [word]
            elif not word.startswith("--") and len(name) > 2:
                self.options[word[:2]] = word[2:]
            elif equals or name in _SWITCHES or not rest or (rest[-1].startswith("--") and " " not in rest[-1]):
                self.options[name] = value
            else:
                self.options[name] = rest.pop()
        self.folder = _path(folder, self.value("-C", "--directory"))
        beads_dir = os.path.dirname(self.value("--db")) or beads_dir
        self.beads_dir = beads_dir and _path(folder, beads_dir)

    def has(self, name: str) -> bool:
        return self.options.get(name, "false") != "false"

    def value(self, *names: str) -> str:
        return next((self.options[name] for name in names if name in self.options), "")


def bd_calls(command: str, folder: str, exported: str = "", depth: int = 0) -> Iterator[Call]:
    """Follows `cd`, `sh -c` and command substitution. Text that only quotes a call is no call."""
    previous, conditional = folder, False
    outside: list[tuple[str, str]] = []
    for words, diverted in _simple_commands(_HEREDOC.sub(_without_heredoc, command)):
        marker = words
        words, beads_dir = _unwrapped(words, exported)
        if not words:
            exported = beads_dir
        elif marker is _ENTER:
            outside.append((folder, exported))
        elif marker is _LEAVE and outside:
            folder, exported = outside.pop()
        elif words[0] in ("cd", "pushd", "popd"):
            folder, previous = previous if words[-1] in ("-", "popd") else _path(folder, words[-1]), folder
        elif _name(words[0]) in _PROGRAMS:
            yield Call(words[1:], folder, beads_dir, diverted=diverted, conditional=conditional)
        elif _name(words[0]) in _SHELLS and depth < _DEPTH:
            for option, script in zip(words, words[1:], strict=False):  # noqa: RUF007 - spares the hook an import
                if option.startswith("-") and option.endswith("c"):
                    yield from bd_calls(script, folder, beads_dir, depth + 1)
        conditional = marker is _DEPENDS


def _unwrapped(words: list[str], beads_dir: str) -> tuple[list[str], str]:
    """Without the keywords, assignments and wrappers in front of the program; and the BEADS_DIR that it gets."""
    wrapped = False
    for place, word in enumerate(words):
        wrapped = wrapped or _name(word) in _WRAPPERS
        if word.startswith("BEADS_DIR="):
            beads_dir = word.partition("=")[2]
        elif _name(word) in _PROGRAMS | _SHELLS or not (wrapped or word in _KEYWORDS or _ASSIGNMENT.match(word)):
            placeholder = words[words.index("-I") + 1] if "-I" in words[:place] else "{}"  # of xargs
            return ["$" if word == placeholder else word for word in words[place:]], beads_dir
        elif word in ("echo", "printf"):
            return words[place:], beads_dir
    return (words if wrapped else []), beads_dir


def _simple_commands(command: str) -> Iterator[tuple[list[str], bool]]:
    """Each with whether its output is diverted. A substitution is a command of its own, and leaves a `$` behind."""
    words: list[str] = []
    diverted = False
    around: list[tuple[str, list[str]]] = []
    for token in _TOKEN.finditer(command):
        cut = token["cut"]
        if token["word"]:
            words.append(_QUOTED.sub(lambda quoted: "".join(filter(None, quoted.groups())), token["word"]))
            unquoted = _QUOTED.sub(lambda quoted: "" if quoted[1] else quoted[0], token["word"])
            for inner in _SUBSTITUTION.findall(unquoted):
                yield from ((found, True) for found, _ in _simple_commands(f"({inner})"))
        elif token["redirect"]:
            diverted = diverted or token["redirect"] in (">", ">>", "1>", "1>>", "&>", "&>>")
        elif around and cut == around[-1][0]:
            yield from ((words, True), (_LEAVE, False))
            words, diverted = around.pop()[1], False
        elif cut in ("$(", "`"):
            around.append((")" if cut == "$(" else cut, [*words, "$"]))
            words = []
            yield _ENTER, False
        elif cut:
            yield words, diverted or cut == "|"
            words, diverted = [], False
            if marker := {"(": _ENTER, ")": _LEAVE, "&&": _DEPENDS, "||": _DEPENDS}.get(cut):
                yield marker, False
    yield words, diverted


def _without_heredoc(found: re.Match[str]) -> str:
    """Its body is text, unless a shell reads it."""
    is_script = _READS_SCRIPT.search(found.string[max(found.start() - 40, 0) : found.start()])
    return found[3] + (f"\n({found[4]})" if is_script else "")


def _path(folder: str, written: str) -> str:
    return os.path.join(folder, os.path.expanduser(os.path.expandvars(written)))


def _name(word: str) -> str:
    return os.path.basename(word).removesuffix(".exe")
