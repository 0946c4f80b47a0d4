"""A claim that draws on four more trackers, relative to one in a tracker alone; and what all processes hold.

python benchmarks/several.py TRACKER SCRATCH

The four are the tracker itself under other prefixes, which is the worst case: all have something to say.
"""

import json
import os
import re
import sys
from pathlib import Path

from harness import PROGRAM, Case, Project, compare, megabytes_of, read_tickets


def renamed(tickets: list[dict], prefix: str) -> list[dict]:
    old = tickets[len(tickets) // 2]["id"].partition("-")[0]
    return json.loads(re.sub(rf"(?<![\w\\]){old}-", f"{prefix}-", json.dumps(tickets)))


def main(tracker: Path, scratch: Path) -> None:
    os.environ["XDG_CONFIG_HOME"] = os.environ["XDG_DATA_HOME"] = str(scratch / "user")
    tickets = read_tickets(tracker)
    alone, joined = Project(scratch, tickets), Project(scratch / "joined", tickets)
    others = [Project(scratch / name, renamed(tickets, name)) for name in ("north", "east", "south", "west")]
    alone.run("index")
    (joined.root / ".beads/related").mkdir(exist_ok=True)
    for vectors in (alone.root / ".beads/related").glob("vectors-*"):
        (joined.root / ".beads/related" / vectors.name).write_bytes(vectors.read_bytes())
    (joined.root / ".beads/related.toml").write_text(f"trackers = {json.dumps([str(other.root) for other in others])}")
    joined.run("setup", "agents")
    joined.run("index")
    if not joined.run("search", "why did we change how errors are reported")["elsewhere"]:
        raise SystemExit("the other trackers were not read")

    def claim(name: str, project: Project, *, changed: bool = False) -> Case:
        command = [PROGRAM, project.claimed, "-C", str(project.root)]
        return Case(name, command, project.claim_and_close) if changed else Case(name, command)

    def settle() -> None:
        alone.settle()
        joined.settle()

    compare([claim("ID with five", joined)], scratch, 7, settle, claim("ID with one", alone))
    reference = claim("ID with one, after a claim and a close", alone, changed=True)
    compare([claim("the same with five", joined, changed=True)], scratch, 7, settle, reference)
    pids = list(filter(None, (project.run("status")["resident_pid"] for project in (joined, *others))))
    print(f"{len(pids)} resident: {sum(megabytes_of(pid, 'VmHWM') for pid in pids):.0f} MB at the peak")
    for project in (alone, joined, *others):
        project.run("stop")


if __name__ == "__main__":
    main(*(Path(argument).absolute() for argument in sys.argv[1:]))
