"""The options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from bd_related.errors import BdRelatedError

Id = Annotated[str, Argument(metavar="ID", help="A ticket's ID, or any part of its hash.")]
Directory = Annotated[
    Path, Option("-C", metavar="DIR", show_default=False, help="Find the workspace from DIR, the way bd does.")
]
TrackerFile = Annotated[
    Path | None, Option("--tracker", metavar="FILE", help="Read this export instead of a workspace; - is stdin.")
]
Json = Annotated[bool, Option("--json", help="Print one JSON object and nothing else, errors too.")]
Count = Annotated[int, Option("-n", "--limit", metavar="N", min=1, help="How many results.")]
NoVectors = Annotated[bool, Option("--no-vectors", help="Words and graph only: no model, no download.")]
Model = Annotated[
    str | None, Option("--model", metavar="NAME", help="A sentence-transformers model or folder, or `default`.")
]
AsOf = Annotated[
    str | None, Option("--as-of", metavar="TIME", help="The tracker as it stood then: a date, a time or 7d.")
]
ClaimAsOf = Annotated[
    str | None, Option("--as-of", metavar="TIME", help="The tracker as it stood then: a date, a time, 7d or `claim`.")
]
Explain = Annotated[bool, Option("--explain", help="Show each signal's share of each score.")]
Judge = Annotated[bool, Option("--judge", help="Let your own model search and pick; see judge.toml.")]
Guest = Annotated[bool, Option("--user", help="It runs in every project: stay inside one that was not set up.")]
Labels = Annotated[list[str] | None, Option("--label", metavar="NAME", help="Only with all of these labels.")]
HERE = Path()


def check_outputs(outputs: list[Path | None], inputs: list[Path | None]) -> None:
    """Before the run, and so that a slip of the hand cannot overwrite a tracker or a goldset."""
    taken = [path.resolve() for path in inputs if path]
    for path in filter(None, outputs):
        full = path.resolve()
        in_input_folder = full.exists() and full.parent in taken
        if (
            full in taken
            or in_input_folder
            or (full.exists() and ".beads" in (full.parent.name, path.absolute().parent.name))
        ):
            raise BdRelatedError(f"{path} is a tracker, a goldset or another output; choose another file to write")
        if not full.parent.is_dir():
            raise BdRelatedError(f"cannot write {path}: its folder does not exist")
        taken.append(full)
