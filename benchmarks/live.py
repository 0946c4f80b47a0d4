"""Queries and the hook on a real bd with 1,000 tickets, next to `bd show`; and what we cost an agent's own bd.

TEST_BD=PROGRAM python benchmarks/live.py TRACKER

TEST_BD is as for the tests; its first program is used, with embedded Dolt where it has that.
"""

import itertools
import json
import os
import random
import statistics
import subprocess
import sys
import tempfile
import threading
import time
import urllib.request
from pathlib import Path

from harness import PROGRAM, Case, Project, compare, read_tickets

sys.path.append(str(Path(__file__).parents[1] / "tests"))
import live_bd

FIELDS = ("id", "title", "description", "notes", "close_reason", "status", "created_at", "updated_at", "closed_at")
PAGE_POLL_SECONDS = 2


class Agent:
    def __init__(self, root: Path, open_ids: list[str]) -> None:
        self.root, self.ids = root, open_ids
        self._unclaimed = iter(open_ids[1:])

    def run(self, *command: str) -> str:
        return subprocess.run(command, cwd=self.root, check=True, capture_output=True, text=True).stdout

    def claim_for(self, case: Case) -> None:
        command = ["bd", "update", next(self._unclaimed), "--claim"]
        call = {"tool_input": {"command": " ".join(command)}, "tool_response": self.run(*command)}
        case.stdin = json.dumps(call | {"cwd": str(self.root)})

    def seconds_of_work(self) -> float:
        """Of 24 reads and writes, with the same pauses for thought each time."""
        id, pauses, seconds = self.ids[0], random.Random(0), 0.0
        commands = [["show", id], ["comments", "add", id, "A note"], ["ready"], ["update", id, "--notes", "Notes"]]
        for command in itertools.islice(itertools.cycle(commands), 24):
            time.sleep(pauses.uniform(0, 1))
            started = time.perf_counter()
            self.run("bd", *command)
            seconds += time.perf_counter() - started
        return seconds

    def seconds_of_work_beside_us(self) -> float:
        """While the resident process and `serve` run, and an open page asks what is new."""
        self.run(PROGRAM, self.ids[0], "--no-vectors")
        done, command = threading.Event(), [PROGRAM, "serve", "--port", "0", "--no-vectors"]
        with subprocess.Popen(command, cwd=self.root, stdout=subprocess.PIPE, text=True) as service:
            address = service.stdout.readline().split()[2]

            def poll() -> None:
                while not done.wait(PAGE_POLL_SECONDS):
                    urllib.request.urlopen(f"{address}api/page/revision").close()

            (page := threading.Thread(target=poll)).start()
            seconds = self.seconds_of_work()
            done.set()
            page.join()
            service.terminate()
        self.run(PROGRAM, "stop")
        return seconds


def measure(agent: Agent) -> None:
    query = [PROGRAM, agent.ids[0], "--no-vectors"]
    hook = Case("the hook just after a claim", [PROGRAM, "hook", "claude", "--no-vectors"])
    hook.before = lambda: agent.claim_for(hook)
    first = Case("the hook at the first claim", hook.command)

    def start_afresh() -> None:
        agent.run(PROGRAM, "stop")
        agent.run("rm", "-rf", ".beads/related")
        agent.claim_for(first)

    first.before = start_afresh
    show = Case("bd show", ["bd", "show", agent.ids[0]])
    compare([first], agent.root, 3, reference=show)
    agent.run(PROGRAM, "index", "--no-vectors")
    cases = [Case("ID, nothing changed", query), Case("bd export", ["bd", "export"]), hook]
    compare(cases, agent.root, 9, reference=show, between_rounds=lambda: time.sleep(2))
    agent.run(PROGRAM, "stop")
    ratios = [agent.seconds_of_work_beside_us() / agent.seconds_of_work() for _ in range(3)]
    print(f"an agent's bd commands beside us: {statistics.median(ratios):.2f}x", [round(r, 2) for r in ratios])


def main() -> None:
    tickets = [{key: t[key] for key in FIELDS if key in t} for t in read_tickets(Path(sys.argv[1]))[:1000]]
    for ticket in tickets:  # bd refuses custom statuses that it was not told of, and long titles
        ticket.update(status="closed" if "closed_at" in ticket else "open", title=ticket["title"][:150])
    with tempfile.TemporaryDirectory() as scratch, live_bd.running(next(live_bd.installations()), Path(scratch)) as bd:
        os.environ.update(bd.environment)
        source, root = Project(Path(scratch, "source"), tickets), Path(scratch, "live")
        bd.init(root, source.claimed.rpartition("-")[0])
        agent = Agent(root, [ticket["id"] for ticket in tickets if ticket["status"] == "open"])
        agent.run("bd", "import", str(source.export))
        measure(agent)


if __name__ == "__main__":
    main()
