"""The two commands that agents wait for. Loading typer would double their time, so plain calls are parsed here.

Whatever this parser is not sure of, help and every usage error included, is left to typer.
"""

from pathlib import Path
from typing import Any

from bd_related.cli import output

_SWITCHES = {"--json": "as_json", "--no-vectors": "no_vectors", "--explain": "explain"}
_VALUES = {"-n": "n", "--limit": "n", "--as-of": "as_of", "-C": "directory", "--tracker": "tracker", "--model": "model"}
_SEARCH_VALUES = {"--since": "since", "--status": "status", "--label": "label", "--type": "type"}


def parse_plainly(command: str, arguments: list[str]) -> dict[str, Any] | None:
    """The keyword arguments for `answer`, or None."""
    searching = command == "search"
    switches = _SWITCHES if searching else _SWITCHES | {"--unlinked": "unlinked"}
    values = _VALUES | _SEARCH_VALUES if searching else _VALUES
    options: dict[str, Any] = {}
    words: list[str] = []
    rest = arguments[::-1]
    while rest:
        word = rest.pop()
        if word in switches:
            options[switches[word]] = True
        elif word in values and rest:
            name, value = values[word], rest.pop()
            if name == "n" and not (value.isascii() and value.isdigit() and len(value) < 9 and int(value)):
                return None
            repeatable = name in ("status", "label", "type")
            options[name] = [*options.get(name, ()), value] if repeatable else int(value) if name == "n" else value
        elif word.startswith("-"):
            return None
        else:
            words.append(word)
    if not words or (len(words) > 1 and not searching):
        return None
    return options | {"text" if searching else "id": " ".join(words)}


def answer(
    *,
    directory: str | Path = ".",
    tracker: str | Path | None = None,
    model: str | None = None,
    no_vectors: bool = False,
    as_json: bool = False,
    **query: Any,
) -> None:
    """`query` holds the arguments of `Tracker.related` or of `Tracker.search`."""
    from bd_related.tracker import open_tracker

    file = None if tracker is None else Path(tracker)
    opened = open_tracker(Path(directory), file, vectors=not no_vectors, model=model)
    output.show_answer(opened.related(**query) if "id" in query else opened.search(**query), as_json=as_json)
