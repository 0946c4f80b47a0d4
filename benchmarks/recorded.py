"""A judge that answers from recorded replies, and saves the prompts that have none.

command = ["python", ".../benchmarks/recorded.py", "FOLDER"]    in judge.toml; FOLDER gets NAME.txt for each prompt
python benchmarks/recorded.py --add < replies.txt              lines of a NAME, a space and the reply's JSON
"""

import hashlib
import json
import sys
from functools import cache
from pathlib import Path

REPLIES = Path(__file__).with_name("replies.txt")


def reply_to(prompt: str, unanswered: Path) -> str | None:
    name = hashlib.sha256(prompt.encode(errors="replace")).hexdigest()[:10]
    if name not in _recorded():
        unanswered.mkdir(parents=True, exist_ok=True)
        (unanswered / f"{name}.txt").write_text(prompt, "utf-8", "replace")
    return _recorded().get(name)


def _parsed(text: str) -> dict[str, str]:
    lines = (line.partition(" ") for line in text.splitlines() if line.strip())
    return {name: json.dumps(json.loads(reply), ensure_ascii=False, separators=(",", ":")) for name, _, reply in lines}


@cache
def _recorded() -> dict[str, str]:
    return _parsed(REPLIES.read_text("utf-8"))


if __name__ == "__main__":
    given = sys.stdin.buffer.read().decode()
    if sys.argv[1] == "--add":
        replies = sorted((_recorded() | _parsed(given)).items())
        REPLIES.write_text("".join(f"{name} {reply}\n" for name, reply in replies), "utf-8")
    else:
        print(reply_to(given, Path(sys.argv[1])) or sys.exit("no reply is recorded"))
