"""A stand-in for bd 1.x: what 1.0.0 to 1.0.5 were seen to do, and what later versions are documented to.

Its database is one JSON file where embedded Dolt has its journal, so that a copy of the `.beads` folder works.
"""

import json
import os
import signal
import sys
import time
from pathlib import Path

READS = ("list", "export", "comments")


class ScriptedBd:
    """`settings` are those that `main` reads. Unless `embedded`, the database lies beside the program."""

    def __init__(self, folder, beads, *, embedded=True):
        self.folder, self.beads = folder, beads
        self._database = _database_of(beads) if embedded else folder / "database"
        self._database.parent.mkdir(parents=True, exist_ok=True)
        folder.mkdir(exist_ok=True)
        (beads / "metadata.json").write_text(json.dumps({"dolt_mode": "embedded" if embedded else "server"}))
        self.settings = {"version": "1.0.5", "embedded": embedded}
        self.set()

    def set(self, **settings):
        self.settings |= settings
        (self.folder / "settings").write_text(json.dumps(self.settings))
        (program := self.folder / "bd").write_text(f'#!/bin/sh\nexec "{sys.executable}" -S "{__file__}" "$0" "$@"\n')
        program.chmod(0o755)

    def store(self, *tickets):
        self._database.write_text(json.dumps(tickets))
        self._database.with_name("manifest").write_text(str(time.time_ns()))

    def stored(self):
        return {ticket["id"]: ticket for ticket in json.loads(self._database.read_text())}

    def take_calls(self):
        """Since the last time: each call's `words` and `environment`."""
        log = self.folder / "calls"
        calls = [json.loads(line) for line in log.read_text().splitlines()] if log.exists() else []
        log.write_text("")
        return calls

    def take_verbs(self):
        return [call["words"][0] for call in self.take_calls()]


def _database_of(beads):
    return Path(beads, "embeddeddolt/t/.dolt/noms", "v" * 32)


def main(program, *words):
    folder, beads, verb = Path(program).parent, Path(os.environ["BEADS_DIR"]), words[0]
    settings = json.loads((folder / "settings").read_text())
    with (folder / "calls").open("a") as log:
        print(json.dumps({"words": words, "environment": dict(os.environ)}), file=log)
    if verb == "version":
        return print(f"bd version {settings['version']} (dev)")
    if settings.get("hangs"):
        signal.signal(signal.SIGTERM, lambda *_: sys.exit((folder / "terminated").touch()))
        (folder / "pid").write_text(str(os.getpid()))
    time.sleep(600 if settings.get("hangs") else settings.get("seconds", 0))
    for word, refusal in settings.get("refuses", {}).items():
        if word in words:
            sys.exit(f"Error: {refusal}")
    database = _database_of(beads) if settings["embedded"] else folder / "database"
    side_effects(settings, words, beads, database)
    if verb in settings.get("prints", {}):
        return print(settings["prints"][verb])
    tickets = json.loads(database.read_text())
    if verb == "update":
        return update(tickets, words, database)
    if verb == "export":
        return print("\n".join(json.dumps(exported(t, settings)) for t in tickets if not t.get("ephemeral")))
    value = answer(settings, words, tickets)
    return print(json.dumps({"schema_version": 1, "data": value} if os.environ.get("BD_JSON_ENVELOPE") else value))


def side_effects(settings, words, beads, database):
    export = beads / "issues.jsonl"
    if settings["version"] == "1.0.4" and not settings["embedded"] and words[0] not in READS and export.exists():
        database.write_text(json.dumps([json.loads(line) for line in export.read_text().splitlines()]))
    if os.environ.get("BD_BACKUP_ENABLED") != "false":
        (beads / "backup").mkdir(exist_ok=True)
    if os.environ.get("BD_EXPORT_AUTO") != "false":
        export.write_text("")
    if database.with_name("manifest").exists():
        database.with_name("manifest").touch()


def exported(ticket, settings):
    counted = ticket | {"comment_count": len(ticket["comments"])}
    return counted | {"comments": None} if settings["version"] == "1.0.0" else {"_type": "issue"} | counted


def answer(settings, words, tickets):
    if words[0] == "comments":
        return next(ticket["comments"] for ticket in tickets if ticket["id"] == words[1])
    if words[0] == "statuses":
        return {"custom_statuses": [{"name": n, "category": c} for n, c in settings.get("statuses", {}).items()]}
    if words[0] != "list":
        sys.exit(f"Error: 'bd {words[0]}' is not yet supported in embedded mode")
    if "--updated-after" in words:
        tickets = [t for t in tickets if t["updated_at"] > words[words.index("--updated-after") + 1]]
    if 0 < int(os.environ.get("BEADS_MAX_ROWS", 0)) < len(tickets):
        sys.exit("Error: too many rows")
    return [{k: v for k, v in t.items() if k != "comments"} | {"comment_count": len(t["comments"])} for t in tickets]


def update(tickets, words, database):
    ticket = next(ticket for ticket in tickets if ticket["id"] == words[-1])
    fields = dict(word[2:].split("=", 1) for word in words if "=" in word)
    if "assignee" in fields and ticket["status"] == "in_progress" and "--force" not in words:
        sys.exit(f"Error: cannot reassign {ticket['id']}: it is held; pass --force if that claim is abandoned")
    ticket.update(fields)
    database.write_text(json.dumps(tickets))


if __name__ == "__main__":
    main(*sys.argv[1:])
