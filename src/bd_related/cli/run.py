"""From arguments to an exit code: 0 for any answer, 1 for any error. To a harness, 2 would mean "block"."""

from __future__ import annotations

import gc
import re
import sys
from functools import cache, partial
from typing import TYPE_CHECKING, Any, TextIO

import typer

from bd_related.cli.app import app
from bd_related.cli.invocation import Invocation
from bd_related.cli.output import Terminal
from bd_related.errors import BdRelatedError, UnknownTicketError, first_line

if TYPE_CHECKING:
    from bd_related.sync.host import Host

_FORWARDED = ("related", "ask", "search", "file", "decisions", "show", "hook")  # they only read, and end soon
_SERVERS = ("mcp", "serve")
_MINUS_WORD = re.compile(r"-[^\W\d_C][^\W\d]")
_SWITCHES = (
    "--json",
    "--no-vectors",
    "--unlinked",
    "--explain",
    "--judge",
    "--user",
    "--full",
    "--undo",
    "--version",
    "--help",
    "-h",
)


def run(arguments: list[str]) -> int:
    """In the caller's own process."""
    command = _command_first(arguments)[0]
    if command not in _FORWARDED:
        gc.enable()
    code = _run(arguments, Invocation(Terminal(sys.stdout, sys.stderr), partial(_own_host, command, arguments)))
    gc.freeze()
    return code


def run_for_caller(arguments: list[str], host: Host, given: bytes, out: TextIO, err: TextIO) -> int:
    """In the resident process."""
    from bd_related.resident.server import DeclinedError

    command = _command_first(arguments)[0]
    if command not in _FORWARDED or {"--help", "-h"} & set(arguments) or (command == "hook" and not given):
        raise DeclinedError
    return _run(arguments, Invocation(Terminal(out, err), lambda: host, given))


def _own_host(command: str, arguments: list[str]) -> Host:
    from bd_related.resident.client import signpost_for
    from bd_related.resident.control import OwnProcess
    from bd_related.sync.host import Host

    if command in _FORWARDED:
        return OwnProcess(hurried=True, signpost=signpost_for(arguments))
    return OwnProcess(hurried=command == "mcp") if command in _SERVERS else Host()


def _run(arguments: list[str], invocation: Invocation) -> int:
    try:
        return _dispatch(_with_minus_words_last(_command_first(arguments)), invocation)
    except BrokenPipeError:
        raise
    except KeyboardInterrupt:
        message = "interrupted; what was indexed so far is kept"
    except MemoryError:
        message = "out of memory; this tracker needs more than the process is allowed"
    except OSError as error:
        message = f"{error.filename}: {first_line(error)}" if error.filename else first_line(error)
    except BdRelatedError as error:
        message = str(error)
    invocation.terminal.fail(message, as_json="--json" in arguments)
    return 1


def _dispatch(arguments: list[str], invocation: Invocation) -> int:
    """Without typer's own `main`, which would give a closed pipe and Ctrl+C other exit codes."""
    try:
        with _commands().make_context("bd-related", list(arguments), obj=invocation) as context:
            _commands().invoke(context)
    except typer.Exit as done:
        return done.exit_code
    except typer.Abort as error:
        raise KeyboardInterrupt from error
    except typer.TyperException as error:
        said = getattr(error, "format_message", error.__str__)().replace("valid int range", "whole number")
        if arguments[0] == "search" and hasattr(error, "possibilities"):  # only the error of an unknown option has them
            said += "; to look for such a word, put `--` before it"
        raise BdRelatedError(f"{said.rstrip('.')}; see `bd-related --help`") from error
    except UnknownTicketError as error:
        from difflib import get_close_matches

        if arguments[0] == "related" and (meant := get_close_matches(arguments[1], _commands().commands, 1, 0.75)):
            raise UnknownTicketError(f"{error}; or did you mean `bd-related {meant[0]}`?") from error
        raise
    return 0


@cache
def _commands() -> Any:
    return typer.main.get_command(app)


def _with_minus_words_last(arguments: list[str]) -> list[str]:
    """In `search cache -redis`, the last word is no option."""
    if arguments[0] != "search" or "--" in arguments:
        return arguments
    is_value = [
        False,
        *(word.startswith("-") and word not in _SWITCHES and not _MINUS_WORD.match(word) for word in arguments),
    ]
    places = [place for place, word in enumerate(arguments) if _MINUS_WORD.match(word) and not is_value[place]]
    others = [word for place, word in enumerate(arguments) if place not in places]
    return [*others, "--", *(arguments[place] for place in places)] if places else arguments


def _command_first(arguments: list[str]) -> list[str]:
    """A first word that is no command is an ID. Options in front of a command move behind it."""
    place = 0
    while place < len(arguments) and (word := arguments[place]).startswith("-") and word != "--":
        place += 1 if word in _SWITCHES or "=" in word or (word[1:2] != "-" and len(word) > 2) else 2
    if place < len(arguments) and arguments[place] in _commands().commands:
        end = arguments.index("--", place) if "--" in arguments[place:] else len(arguments)
        return [*arguments[place:end], *arguments[:place], *arguments[end:]]
    if place >= len(arguments) and {"--version", "--help", "-h"} & set(arguments):
        return ["--version" if "--version" in arguments else "--help"]
    return ["related", *arguments] if arguments else ["--help"]
