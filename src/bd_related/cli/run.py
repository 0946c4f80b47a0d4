"""From arguments to an exit code: 0 for any answer, 1 for any error. To a harness, 2 would mean "block"."""

import os
import sys
from pathlib import Path

from bd_related.cli import output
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
    words = [word for word in arguments if word != "--json"]
    if len(words) == 1 and words[0] not in COMMANDS and not words[0].startswith("-"):  # an agent's call needs no typer
        from bd_related.retrieval.session import open_session
        from bd_related.retrieval.tracker import Tracker

        output.show_answer(Tracker(open_session(Path(), None)).related(words[0]), as_json=words != arguments)
        return 0
    import typer

    from bd_related.cli.app import app

    try:
        return int(app(_command_first(arguments), prog_name="bd-related", standalone_mode=False) or 0)
    except typer.Abort as error:
        raise KeyboardInterrupt from error
    except typer.TyperException as error:
        said = getattr(error, "format_message", error.__str__)()
        raise BdRelatedError(f"{said.rstrip('.')}; see `bd-related --help`") from error


def _command_first(arguments: list[str]) -> list[str]:
    """A first word that is no command is an ID. Options in front of it move to the end."""
    place = 0
    while place < len(arguments) and (word := arguments[place]).startswith("-") and word != "--":
        place += 1 if word in _SWITCHES or "=" in word or (word[1:2] != "-" and len(word) > 2) else 2
    if place >= len(arguments):
        return (
            arguments
            if {"--version", "--help", "-h"} & set(arguments)
            else ["related", *arguments]
            if arguments
            else ["--help"]
        )
    return [*arguments[place:], *arguments[:place]] if arguments[place] in COMMANDS else ["related", *arguments]
