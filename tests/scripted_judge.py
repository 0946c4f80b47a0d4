"""A judge that follows a script, as a real command: `python scripted_judge.py FOLDER`."""

import json
import os
import re
import sys
import time
from pathlib import Path


class ScriptedJudge:
    """It writes `searches`, and picks or calls a decision each statement that holds one of the `wanted` texts.

    A statement with the first text of `conflict` contradicts an earlier one with the second.
    """

    def __init__(self, folder):
        self.folder, self.config = folder, folder / "bd-related"
        self.config.mkdir(parents=True)
        self.script()
        self.settings()

    def settings(self, **values):
        values = {"command": [sys.executable, __file__, str(self.folder)]} | values
        (self.config / "judge.toml").write_text("".join(f"{key} = {json.dumps(values[key])}\n" for key in values))

    def script(self, *wanted, searches=(), conflict=(), sleep=0, output=None, code=0):
        plan = {"wanted": wanted, "searches": searches, "conflict": conflict, "sleep": sleep}
        (self.folder / "script.json").write_text(json.dumps(plan | {"output": output, "code": code}))

    @property
    def calls(self):
        return [json.loads(path.read_text()) for path in sorted(self.folder.glob("call-*.json"))]


def labels(prompt, pattern, texts):
    return [label for label, line in re.findall(rf"(?m)^ ({pattern})\.? (.*)", prompt) if any(t in line for t in texts)]


def main(folder):
    plan, prompt = json.loads((folder / "script.json").read_text()), sys.stdin.read()
    call = {"prompt": prompt, "files": os.listdir(), "inside": os.environ.get("BD_RELATED_INSIDE"), "pid": os.getpid()}
    (draft := folder / f"draft-{os.getpid()}").write_text(json.dumps(call))
    draft.rename(folder / f"call-{time.time_ns()}.json")
    time.sleep(plan["sleep"])
    later, earlier = labels(prompt, r"\d+", plan["conflict"][:1]), labels(prompt, r"E\d+", plan["conflict"][1:])
    reply = {
        "searches": plan["searches"],
        "picks": labels(prompt, r"\d+[a-z]", plan["wanted"]),
        "decision": labels(prompt, r"\d+", plan["wanted"]),
        "person": labels(prompt, r"\d+", plan["wanted"]),
        "caveat": [],
        "open": [],
        "conflicts": [[one, other] for one in later for other in earlier],
    }
    print(f"Here you are:\n```json\n{json.dumps(reply)}\n```" if plan["output"] is None else plan["output"])
    sys.exit(plan["code"])


if __name__ == "__main__":
    main(Path(sys.argv[1]))
