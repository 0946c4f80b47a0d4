"""From arguments to an exit code: 0 for any answer, 1 for any error. To a harness, 2 would mean "block"."""

import gc
import os
import sys

from bd_related.cli import output, queries
from bd_related.errors import BdRelatedError, first_line

COMMANDS = ("related", "search", "decisions", "index", "status", "eval", "setup", "hook", "mcp", "serve")
_SWITCHES = ("--json", "--no-vectors", "--unlinked", "--explain", "--version", "--help", "-h")


def run(arguments: list[str]) -> int:
    output.prepare_streams()
    try:
        code = _dispatch(arguments)
        sys.stdout.flush()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or Python tries again on its way out
        return 0
    except KeyboardInterrupt:
        message = "interrupted; what was indexed so far is kept"
    except MemoryError:
        message = "out of memory; this tracker needs more than the process is allowed"
    except OSError as error:
        message = f"{error.filename}: {first_line(error)}" if error.filename else first_line(error)
    except BdRelatedError as error:
        message = str(error)
    else:
        return code
    output.fail(message, as_json="--json" in arguments)
    return 1


def _dispatch(arguments: list[str]) -> int:
    command, *rest = arguments = _command_first(arguments)
    if command in ("related", "search") and (options := queries.parse_plainly(command, rest)):
        gc.disable()  # the process is short, and collecting during imports is a twentieth of its time
        queries.answer(**options)
        gc.freeze()
        return 0
    import typer

    from bd_related.cli.app import app

    try:
        return int(app(arguments, prog_name="bd-related", standalone_mode=False) or 0)
    except typer.Abort as error:
        raise KeyboardInterrupt from error
    except typer.TyperException as error:
        said = getattr(error, "format_message", error.__str__)()
        if command == "related" and "extra argument" in said:
            said = f"{rest[0]!r} is no command, and only one ID is taken; for words, use `bd-related search TEXT`"
        raise BdRelatedError(f"{said.rstrip('.')}; see `bd-related --help`") from error


def _command_first(arguments: list[str]) -> list[str]:
    """A first word that is no command is an ID. Options in front of a command move behind it."""
    place = 0
    while place < len(arguments) and (word := arguments[place]).startswith("-") and word != "--":
        place += 1 if word in _SWITCHES or "=" in word or (word[1:2] != "-" and len(word) > 2) else 2
    if place < len(arguments) and arguments[place] in COMMANDS:
        end = arguments.index("--", place) if "--" in arguments[place:] else len(arguments)
        return [*arguments[place:end], *arguments[:place], *arguments[end:]]
    if place >= len(arguments) and {"--version", "--help", "-h"} & set(arguments):
        return ["--version" if "--version" in arguments else "--help"]
    return ["related", *arguments] if arguments else ["--help"]
