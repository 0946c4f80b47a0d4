"""Writes the `--help` of every command into docs/cli.md: `make docs`."""

import os
import subprocess
import sys
from pathlib import Path

PAGE = Path(__file__).parents[1] / "docs/cli.md"
MARKER = "<!-- From here on, `make docs` writes this page. -->\n"
COMMANDS = [
    *("", "related", "ask", "search", "file", "decisions", "show", "review", "pin", "retract", "mute"),
    *("forget", "index", "status", "log", "stop"),
    *("setup", "hook", "mcp", "serve", "memory load", "memory status", "memory consolidate"),
    *("eval run", "eval mine", "eval label", "eval compare"),
]


def reference():
    parts = []
    for command in COMMANDS:
        arguments = [sys.executable, "-m", "bd_related", *command.split(), "--help"]
        text = subprocess.check_output(arguments, text=True, env=os.environ | {"COLUMNS": "112"})
        parts.append(f"\n### {f'bd-related {command}'.strip()}\n\n```text\n{text}```\n")
    return "".join(parts)


if __name__ == "__main__":
    PAGE.write_text(PAGE.read_text().partition(MARKER)[0] + MARKER + reference())
