"""The resident process over 1,000 edits with a claim after each, and then at rest. Linux only.

python benchmarks/endurance.py TRACKER SCRATCH
"""

import subprocess
import sys
import time
from pathlib import Path

from harness import PROGRAM, Project, cpu_seconds, megabytes_of, read_tickets

EDITS, REST_SECONDS = 1000, 30


def main() -> None:
    project = Project(Path(sys.argv[2]), read_tickets(Path(sys.argv[1])))
    project.run("index")
    project.run(project.claimed)
    project.settle()
    project.run("search", "how errors are reported")
    pid = project.run("status")["resident_pid"]
    for edit in range(1, EDITS + 1):
        project.claim_and_close(edit)
        subprocess.run([PROGRAM, project.claimed], cwd=project.root, capture_output=True, check=True)
        if edit % 200 == 0:
            print(f"after {edit:5,} edits {megabytes_of(pid):5.0f} MB", flush=True)
    project.settle()
    project.report_resident()
    before = cpu_seconds(pid)
    time.sleep(REST_SECONDS)
    print(f"at rest: {(cpu_seconds(pid) - before) / REST_SECONDS:.2%} of a core")
    project.run("stop")


if __name__ == "__main__":
    main()
