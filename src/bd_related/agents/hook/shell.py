"""The `bd` calls in a shell command. tree-sitter parses it; nothing is run."""

import copy
import itertools
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

import tree_sitter_bash
from tree_sitter import Language, Node, Parser

from bd_related.agents.hook.call import Call, call_of, resolve_path

_PARSER = Parser(Language(tree_sitter_bash.language()))
_PROGRAMS = {"bd", "br", "beads"}
_SHELLS = {"bash", "dash", "sh", "zsh"}
_WRAPPERS = {
    *("command", "doas", "env", "exec", "flock", "nice", "nohup", "stdbuf", "sudo", "time", "timeout", "xargs"),
    *("asdf", "bunx", "conda", "devbox", "direnv", "mise", "nix", "npx", "pixi", "pnpm", "poetry", "rtk", "uv"),
}
_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*=")
_DIVERTS_OUTPUT = re.compile(r"[1&]?>(?!&)")
_HEREDOC_MARKER = re.compile(r"<<-?\s*['\"]?(\w+)")
# In a POSIX shell nobody escapes a letter or a dot in the middle of a word.
_WINDOWS_PATH = re.compile(r"\\\\\w|[^\s\\]+\\[\w.]")
_POWERSHELL_CALL = re.compile(r"(^|[;\n])[ \t]*& (?=\S)")
_UNKNOWN = "$"  # stands for a word that only the running shell knows
_DEEPEST_SCRIPT = 3  # a shell in a shell in a shell


@dataclass
class _Shell:
    """What a command leaves behind for the next one. A subshell works on a copy."""

    folder: str
    previous_folder: str
    variables: Mapping[str, str]
    beads_dir: str = ""
    depth: int = 0
    functions: dict[str, Node] = field(default_factory=dict)


@dataclass(frozen=True)
class _Step:
    """A node still to be read. `redirects` are those that follow its last command."""

    node: Node
    shell: _Shell
    diverted: bool = False
    conditional: bool = False
    redirects: tuple[Node, ...] = ()

    def into(self, node: Node) -> "_Step":
        return _Step(node, self.shell, self.diverted, self.conditional)


def bd_calls(command: str, folder: str, variables: Mapping[str, str]) -> Iterator[Call]:
    """In the order in which they run. Follows `cd`, `sh -c`, substitutions, and functions once they are called."""
    pending = [
        _Step(_parse(_POWERSHELL_CALL.sub(r"\1", command)), _Shell(folder, folder, variables))
    ]  # a stack, since a long chain nests deeply
    while pending:
        step = pending.pop()
        if step.node.type != "command":
            following = _parts(step)
        elif not (following := _swallowed(step)):
            call, following = _run(step)
            if call:
                yield call
        pending += reversed(following)


def _parse(script: str) -> Node:
    return _PARSER.parse(script.encode(errors="replace")).root_node


def _swallowed(step: _Step) -> list[_Step]:
    """The lines of a simple command, where the grammar took the next ones for more arguments; else nothing.

    It does so after a pipeline of three or more commands, when a redirect follows on a later line.
    """
    node = step.node
    for before, after in itertools.pairwise(node.children):
        end, start = before.end_byte - node.start_byte, after.start_byte - node.start_byte
        text = node.text or b""
        if b"\n" in text[end:start].replace(b"\\\n", b""):
            first, rest = (_parse(part.decode(errors="replace")) for part in (text[:end], text[start:]))
            return [step.into(first), replace(step, node=rest, conditional=False)]
    return []


def _parts(step: _Step) -> list[_Step]:
    """What runs inside anything that is no simple command."""
    node, shell = step.node, step.shell
    children = [child for child in node.named_children if child.type != "comment"]
    if node.type == "function_definition":
        shell.functions[_text(children[0])] = children[1]
        return []
    if node.type == "variable_assignment" and _text(node).startswith("BEADS_DIR="):
        shell.beads_dir = _word(node).partition("=")[2]
    if node.type == "redirected_statement":
        body, *redirects = children
        diverted = step.diverted or _diverts(redirects)
        is_chain = body.type in ("list", "pipeline")  # the grammar hangs its last command's redirects on the whole
        first = replace(step, node=body, redirects=tuple(redirects), diverted=step.diverted if is_chain else diverted)
        return [first, *map(step.into, redirects)]
    if node.type == "file_redirect" and (errors := [child for child in children if child.is_error]):
        # The grammar fails on a `;` in the line that opens a here-document, and takes what follows for file names.
        return [step.into(_parse(" ".join(_text(word) for word in children[children.index(errors[0]) + 1 :])))]
    if node.is_error and node.children[:1] and node.children[0].type == "<<":
        # It also fails on two here-documents opened in one line. What follows the last one is a script again.
        opening, _, rest = _text(node).partition("\n")
        markers = _HEREDOC_MARKER.findall(opening)
        return [step.into(_parse(rest.partition(f"\n{markers[-1]}\n")[2]))] if markers else []
    if node.type in ("subshell", "command_substitution", "process_substitution"):
        step = replace(step, shell=copy.copy(shell), diverted=step.diverted or node.type != "subshell")
    parts = [step.into(child) for child in children]
    if node.type == "list":
        parts[1:] = [replace(part, conditional=True) for part in parts[1:]]
    if node.type == "pipeline":
        parts[:-1] = [replace(part, diverted=True) for part in parts[:-1]]
    if node.type in ("list", "pipeline", "program") and parts:
        parts[-1] = replace(parts[-1], redirects=step.redirects)
    return parts


def _run(step: _Step) -> tuple[Call | None, list[_Step]]:
    """A simple command: the bd call that it is, and what else it makes the shell run."""
    shell = step.shell
    redirects = [*step.node.children_by_field_name("redirect"), *step.redirects]
    nodes = [child for child in step.node.named_children if not child.type.endswith("redirect")]
    # Words after a redirect are still arguments, though the grammar counts them as more file names.
    nodes += [word for redirect in redirects for word in redirect.children_by_field_name("destination")[1:]]
    nodes += [word for redirect in redirects for word in redirect.children_by_field_name("argument")]
    following = [step.into(child) for node in nodes for child in node.named_children or [node] if child.child_count]
    words, beads_dir = _unwrapped([_word(node) for node in nodes], shell.beads_dir)
    program = _name(words[0]) if words else ""
    step = replace(step, diverted=step.diverted or _diverts(redirects))
    if program in _PROGRAMS:
        call = call_of(
            words[1:], shell.folder, beads_dir, shell.variables, diverted=step.diverted, conditional=step.conditional
        )
        return call, following
    if program in ("cd", "pushd", "popd"):
        goes_back = words[-1] in ("-", "popd")
        target = shell.previous_folder if goes_back else resolve_path(shell.folder, words[-1], shell.variables)
        shell.folder, shell.previous_folder = target, shell.folder
    elif called := [name for name in map(_word, nodes) if name in shell.functions]:  # also `retry take`
        following.append(step.into(shell.functions.pop(called[0])))  # once is enough, and ends any recursion
    elif program in _SHELLS and shell.depth < _DEEPEST_SCRIPT:
        inner = _Shell(shell.folder, shell.folder, shell.variables, beads_dir, shell.depth + 1)
        following += [replace(step.into(_parse(script)), shell=inner) for script in _scripts(words, redirects)]
    return None, following


def _scripts(words: Sequence[str], redirects: Sequence[Node]) -> Iterator[str]:
    """What a shell is given to run: after `-c`, or as a here-document."""
    for option, script in itertools.pairwise(words):
        if option.startswith("-") and option.endswith("c"):
            yield script
    for redirect in redirects:
        yield from (_text(child) for child in redirect.named_children if child.type == "heredoc_body")


def _unwrapped(words: list[str], beads_dir: str) -> tuple[list[str], str]:
    """Without the assignments and wrappers in front of the program; and the BEADS_DIR that it gets."""
    wrapped = False
    for place, word in enumerate(words):
        wrapped = wrapped or _name(word) in _WRAPPERS
        if word.startswith("BEADS_DIR="):
            beads_dir = word.partition("=")[2]
        elif _name(word) in _PROGRAMS | _SHELLS or not (wrapped or _ASSIGNMENT.match(word)):
            placeholder = words[words.index("-I") + 1] if "-I" in words[:place] else "{}"  # of xargs
            return [_UNKNOWN if word == placeholder else word for word in words[place:]], beads_dir
        elif word in ("echo", "printf"):
            break
    return [], beads_dir


def _diverts(redirects: Sequence[Node]) -> bool:
    return any(_DIVERTS_OUTPUT.match(_text(redirect)) for redirect in redirects)


def _word(node: Node) -> str:
    """Without its quotes. A variable stays as it is written."""
    text = _text(node)
    if node.type in ("concatenation", "command_name", "variable_assignment"):
        return "".join(map(_word, node.children))
    if node.type == "command_substitution":
        return _UNKNOWN
    if node.type == "raw_string":
        return text[1:-1]
    if node.type == "string":
        return text[1:-1] if text.startswith('"\\\\') else re.sub(r'\\(["\\])', r"\1", text[1:-1])
    return text if _WINDOWS_PATH.match(text) else re.sub(r"\\(.)", r"\1", text)


def _text(node: Node) -> str:
    return (node.text or b"").decode(errors="replace")


def _name(word: str) -> str:
    return re.sub(r"(?i)\.(?:exe|cmd)$", "", re.split(r"[/\\]", word)[-1])
