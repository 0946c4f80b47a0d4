"""The public trackers at their pinned commits, as workspaces with their history and their labelled queries."""

import csv
import json
import subprocess
import tomllib
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from bd_related.eval.benches import open_benches
from bd_related.eval.delivery import folded
from bd_related.eval.runs import Bench
from bd_related.index.history import HISTORY_FILE
from bd_related.index.snapshot import Snapshot
from bd_related.index.vectors import vectors_files
from bd_related.judge.roles import ROLES_FILE
from bd_related.sync.follower import SNAPSHOT_FILE
from bd_related.text.passages import fields_of

LABELS = Path(__file__).with_name("labels")
TRACKERS: dict[str, dict[str, str]] = tomllib.loads((LABELS / "trackers.toml").read_text("utf-8"))


def table(name: str) -> list[dict[str, str]]:
    with (LABELS / name).open(encoding="utf-8") as file:
        return list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))


def checksum(text: str) -> str:
    """What stands in the labels for a tracker's own text: the length and the CRC of its letters and digits."""
    return f"{len(folded(text))}:{zlib.crc32(folded(text).encode()):08x}"


def git(folder: Path, *arguments: object) -> str:
    return subprocess.check_output(["git", "-C", folder, *map(str, arguments)]).decode(errors="replace")


def clone_of(name: str, folder: Path) -> Path:
    clone = folder.absolute() / "clones" / name
    if not clone.exists():
        clone.parent.mkdir(parents=True, exist_ok=True)
        git(folder, "clone", "--bare", f"https://github.com/{TRACKERS[name]['repository']}", clone)
    return clone


def records_of(name: str, folder: Path) -> list[dict[str, str]]:
    export = git(clone_of(name, folder), "show", f"{TRACKERS[name]['commit']}:.beads/issues.jsonl")
    return [json.loads(line) for line in export.split("\n") if line.startswith("{")]


def all_benches(folder: Path, *, vectors: bool = True) -> list[Bench]:
    """The real trackers, those again with the `side` sentences inserted, and the made-up ones."""
    sentences, benches = json.loads((LABELS / "side-sentences.json").read_bytes()), []
    for goldset in sorted((LABELS / "queries").glob("*.jsonl")):
        name = goldset.stem
        plain, side = _workspace(name, folder, "plain", {}), _workspace(name, folder, "side", sentences[name])
        benches.append(_bench(goldset, plain, vectors))
        for file in vectors_files(plain / ".beads/related"):  # all but a few of its texts are embedded already
            if not (copy := side / ".beads/related" / file.name).exists():
                copy.write_bytes(file.read_bytes())
        benches.append(_bench(LABELS / "side" / goldset.name, side, vectors))
    return [*benches, *story_benches(vectors=vectors)]


def story_benches(*, vectors: bool) -> Iterator[Bench]:
    for goldset in sorted(LABELS.glob("stories/*/goldset.jsonl")):
        [bench] = open_benches(goldset, Path(), goldset.with_name("issues.jsonl"), vectors=vectors)[0]
        queries = [replace(gold, kind=f"story/{gold.kind}") for gold in bench.queries]
        yield replace(bench, name=goldset.parent.name, queries=queries)


def _workspace(name: str, folder: Path, kind: str, inserts: dict[str, tuple[int, str]]) -> Path:
    """`inserts` gives a sentence for a ticket's description, and where it goes."""
    workspace = folder.absolute() / kind / name
    if not (workspace / ".beads/issues.jsonl").exists():
        records = records_of(name, folder)
        git(folder, "clone", "--quiet", "--shared", "--no-checkout", clone_of(name, folder), workspace)
        git(workspace, "update-ref", "HEAD", TRACKERS[name]["commit"])
        for record in (record for record in records if record.get("id") in inserts):
            (at, sentence), text = inserts[record["id"]], record["description"]
            record["description"] = f"{text[:at]} {sentence}{text[at:]}"
        (workspace / ".beads/related").mkdir(parents=True)
        (workspace / ".beads/related.toml").write_text("archive = false\n")  # no label covers a recovered ticket
        (workspace / ".beads/issues.jsonl").write_text("".join(f"{json.dumps(record)}\n" for record in records))
    return workspace


def _bench(goldset: Path, workspace: Path, vectors: bool) -> Bench:
    for file in (workspace / ".beads/related" / name for name in (SNAPSHOT_FILE, HISTORY_FILE)):
        if file.exists() and file.stat().st_mtime < ROLES_FILE.stat().st_mtime:  # it holds older roles
            file.unlink()
    [bench] = open_benches(goldset, workspace, None, vectors=vectors)[0]
    queries = [
        replace(gold, quotes={id: _quotes(bench.snapshot, id, own) for id, own in gold.quotes.items()})
        for gold in bench.queries
    ]
    return replace(bench, name=workspace.name, queries=queries)


def _quotes(snapshot: Snapshot, id: str, checksums: Sequence[str]) -> list[str]:
    """The stretches of a ticket's text that have these checksums."""
    text = folded("".join(field[0].whole for field in fields_of(snapshot.document(snapshot.row_of(id)))))
    found = []
    for length, crc in ((int(length), int(crc, 16)) for length, crc in (each.split(":") for each in checksums)):
        stretches = (text[start : start + length] for start in range(len(text)))
        found += [stretch for stretch in stretches if zlib.crc32(stretch.encode()) == crc][:1]
    return found
