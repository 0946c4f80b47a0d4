"""A claim on a live bd with 1,000 tickets, next to `bd show`. Needs bd 0.62 and MariaDB, as the tests do.

python benchmarks/live.py TRACKER
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from harness import PROGRAM, Case, Project, compare, read_tickets

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from live_bd import dolt_server

FIELDS = ("id", "title", "description", "notes", "close_reason", "status", "created_at", "updated_at", "closed_at")


def main() -> None:
    tickets = [{key: t[key] for key in FIELDS if key in t} for t in read_tickets(Path(sys.argv[1]))[:1000]]
    for ticket in tickets:  # bd refuses custom statuses that it was not told of
        ticket["status"] = "closed" if "closed_at" in ticket else "open"
    with tempfile.TemporaryDirectory() as scratch, dolt_server(Path(scratch)) as (environment, init):
        os.environ.update(environment)
        source, root = Project(Path(scratch, "source"), tickets), Path(scratch, "live")
        init(root, source.claimed.rpartition("-")[0])

        def bd(*arguments: str) -> None:
            subprocess.run(["bd", *arguments], cwd=root, check=True, capture_output=True)

        bd("import", str(source.export))
        time.sleep(6)  # or the import itself counts as a recent change
        subprocess.run([PROGRAM, "index", "--no-vectors"], cwd=root, check=True, capture_output=True)

        def change() -> None:
            bd("update", source.claimed, "--status", "in_progress", "--notes", f"Started at {time.time()}")

        cases = [
            Case("bd show", ["bd", "show", source.claimed]),
            Case("bd-related ID just after a change", [PROGRAM, source.claimed, "--no-vectors"], change),
            Case("bd export", ["bd", "export"]),
        ]
        compare(cases, root, 7)
        subprocess.run([PROGRAM, "stop"], cwd=root, check=True, capture_output=True)


if __name__ == "__main__":
    main()
