"""Whole fresh processes, relative to importing numpy.

python benchmarks/speed.py TRACKER SCRATCH [--obvious] [--model NAME]
"""

import argparse
import json
import sys
from pathlib import Path

from harness import ALONE, PROGRAM, Case, Project, compare, read_tickets

SEARCH = [PROGRAM, "search", "why did we change how errors are reported"]
ASKS = ["error reporting convention", "naming of events", "production build elision", "test fixture reset"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tracker", type=Path)
    parser.add_argument("scratch", type=Path)
    parser.add_argument("--obvious", action="store_true", help="also time obvious.py; needs the models extra")
    parser.add_argument("--model", default="default")
    parser.add_argument("--edited", default="spec/Conventions.md", help="a file that the tickets name")
    arguments = parser.parse_args()
    project = Project(arguments.scratch, read_tickets(arguments.tracker))
    project.run("index", "--model", arguments.model)
    claim, hook = [PROGRAM, project.claimed], [PROGRAM, "hook", "claude"]

    longest = max(project.tickets, key=lambda ticket: len(ticket.get("description", "")))["id"]

    def payload(command: str) -> str:
        return json.dumps({"cwd": str(project.root), "tool_input": {"command": command}})

    # Without a session, every edit counts as the first of its file.
    edit = {"cwd": str(project.root), "tool_name": "Edit", "tool_input": {"file_path": arguments.edited}}
    cases = [
        Case("ID, tracker unchanged", claim),
        Case("the same for the longest ticket", [PROGRAM, longest]),
        Case("search", SEARCH),
        Case("ask, with four searches", [PROGRAM, "ask", project.claimed, *ASKS]),
        Case("hook, no claim", hook, stdin=payload("git status")),
        Case("hook, a claim", hook, stdin=payload(f"bd update {project.claimed} --claim")),
        Case("hook, an edit", hook, stdin=json.dumps(edit)),
        Case("ID, without the resident process", claim, environment=ALONE),
        Case("search, without the resident process", SEARCH, environment=ALONE),
        Case("ID after a claim and a close", claim, project.claim_and_close),
        Case("the same for the longest ticket", [PROGRAM, longest], project.claim_and_close),
    ]
    if arguments.obvious:
        script = str(Path(__file__).absolute().with_name("obvious.py"))
        cases.insert(0, Case("the obvious script", [sys.executable, script, project.claimed]))
    compare(cases, project.root, 7, between_rounds=project.settle)
    project.report_resident()
    project.run("stop")


if __name__ == "__main__":
    main()
