"""What the benchmarks share: timing whole processes, and a project whose tracker can be edited."""

import compileall
import json
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path

import bd_related

PROGRAM = str(Path(sys.executable).with_name("bd-related"))
# A forked child starts with its parent's peak memory, so a small launcher stands between the two.
_LAUNCHER = """
import os, sys, time
start = time.perf_counter()
silence = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
child = os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ, file_actions=silence)
_, status, usage = os.wait4(child, 0)
print(time.perf_counter() - start, usage.ru_maxrss / 1024)
sys.exit(bool(status))
"""
ALONE = {"BD_RELATED_BACKGROUND": "0"}


@dataclass
class Case:
    name: str
    command: Sequence[str]
    before: Callable[[], object] = lambda: None
    stdin: str = ""
    environment: dict[str, str] = field(default_factory=dict)


def measure(case: Case, folder: Path) -> tuple[float, float]:
    """Seconds and peak megabytes of one fresh process."""
    case.before()
    command = [sys.executable, "-S", "-c", _LAUNCHER, *case.command]
    options = {"cwd": folder, "env": os.environ | case.environment, "input": case.stdin}
    done = subprocess.run(command, capture_output=True, text=True, check=False, **options)
    if done.returncode:
        raise SystemExit(f"{case.name} failed: {done.stderr}")
    seconds, megabytes = map(float, done.stdout.split())
    return seconds, megabytes


def compare(
    cases: list[Case],
    folder: Path,
    rounds: int,
    between_rounds: Callable[[], None] = lambda: None,
    reference: Case | None = None,
) -> None:
    """The cases take turns, so that a busy moment hits them all alike. The first round only warms the disk cache."""
    compileall.compile_dir(Path(bd_related.__file__).parent, quiet=1)  # as pip does for all but an editable install
    cases = [reference or Case('python -c "import numpy"', [sys.executable, "-c", "import numpy"]), *cases]
    measured = []
    for _ in range(rounds + 1):
        measured.append([measure(case, folder) for case in cases])
        between_rounds()
    results = list(zip(*measured[1:], strict=True))
    medians = [statistics.median(seconds for seconds, _ in result) for result in results]
    for case, result, median in zip(cases, results, medians, strict=True):
        peak = max(megabytes for _, megabytes in result)
        print(f"{case.name:52} {median * 1000:7.0f} ms {median / medians[0]:6.2f}x {peak:6.0f} MB", flush=True)


def cpu_seconds(pid: int) -> float:
    user, system = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


def megabytes_of(pid: int, row: str = "VmRSS") -> float:
    return int(Path(f"/proc/{pid}/status").read_text().partition(f"{row}:")[2].split()[0]) / 1024


def read_tickets(path: Path) -> list[dict]:
    records = map(json.loads, path.read_bytes().splitlines())
    return [record for record in records if "id" in record and record.get("status") != "tombstone"]


class Project:
    """Its cache is kept in `root`, so that a second run embeds nothing."""

    def __init__(self, root: Path, tickets: list[dict]) -> None:
        self.root, self.tickets = root.absolute(), tickets
        self.export = self.root / ".beads/issues.jsonl"
        self.export.parent.mkdir(parents=True, exist_ok=True)
        self._lines = [json.dumps(ticket, ensure_ascii=False).encode() + b"\n" for ticket in tickets]
        # The claim is of a ticket of median length.
        self._claimed = sorted(range(len(tickets)), key=lambda n: len(self._lines[n]))[len(tickets) // 2]
        self.claimed = tickets[self._claimed]["id"]
        self.save()

    def save(self) -> None:
        with (draft := self.export.with_suffix(".draft")).open("wb") as file:
            file.writelines(self._lines)
        draft.replace(self.export)

    def claim_and_close(self, distance: int = 1) -> None:
        now = datetime.now(UTC).isoformat()
        claim = {"status": "in_progress", "started_at": now}
        close = {"status": "closed", "closed_at": now, "close_reason": f"Kept the old cache layout, as of {now}"}
        for place, change in ((self._claimed, claim), (self._claimed - distance, close)):
            self._lines[place] = json.dumps(self.tickets[place] | change | {"updated_at": now}).encode() + b"\n"
        self.save()

    def run(self, *arguments: str) -> dict:
        return json.loads(subprocess.check_output([PROGRAM, *arguments, "--json"], cwd=self.root))

    def settle(self) -> None:
        """Waits until the resident process has nothing left to do, which would slow down the next case."""
        pid, before = self.run("status")["resident_pid"], -1.0
        while pid and cpu_seconds(pid) - before > 0.02:
            before = cpu_seconds(pid)
            time.sleep(1.5)

    def report_resident(self) -> None:
        pid = self.run("status")["resident_pid"]
        print(f"the resident process: {megabytes_of(pid):.0f} MB, at its peak {megabytes_of(pid, 'VmHWM'):.0f} MB")
