"""Grade the hook's entries blind, those of several versions in one shuffled batch.

python -m training.blind texts FOLDER > NAME.json                 once for each version; no vectors
python -m training.blind judged FOLDER > NAME.json                the same with the judge's recorded replies
python -m training.blind batch NAME.json... > batch.md            for a grader, who sees nothing else
python -m training.blind score NAME.json... < grades.txt          lines such as `12.3=2`
"""

import json
import random
import re
import sys
from dataclasses import replace
from pathlib import Path
from statistics import fmean

from bd_related.eval import runs
from training.judged import Recorded
from training.trackers import all_benches

BRIEF = """A coding agent has just claimed a ticket. You see its task, how it ended, and entries that it could be shown.
Grade each entry on its own, as shown. 2: it would change what the agent does. 1: helpful, or it confirms the ticket.
0: useless. Be strict. Answer with one line for each entry, such as `12.3=0`."""
TASK_CHARS, ENDING_CHARS = 1500, 900
ENTRY_START = re.compile(r'[○◐●✓❄📌§◇] | {0,2}"')  # a ticket's heading, or a clause of the claim


def texts_of(folder: Path, *, judged: bool) -> dict[str, dict[str, str]]:
    texts = {}
    for bench in all_benches(folder, vectors=False):
        needed = replace(bench, queries=[gold for gold in bench.queries if gold.kind == "needed"])
        needed = replace(needed, judge=lambda: Recorded(folder)) if judged else needed
        for outcome in runs.run([needed], ["ours"])["ours"]:
            ticket = bench.snapshot.document(bench.snapshot.row_of(outcome.gold.ticket))
            ending = f"{ticket.close_reason} {ticket.notes}".strip()[:ENDING_CHARS]
            claim = f"{ticket.id} {ticket.title}\nTask: {ticket.description[:TASK_CHARS]}\nHow it ended: {ending}"
            texts[f"{bench.name} {outcome.gold.id}"] = {
                "claim": claim,
                "hook": outcome.hook.text if outcome.hook else "",
            }
    return texts


def entries_of(text: str) -> list[str]:
    entries: list[str] = []
    for line in text.splitlines():
        if ENTRY_START.match(line):
            entries.append(line.strip())
        elif entries and line.startswith("  ") and "bd-related ask" not in line:
            entries[-1] += f"\n{line}"
    return entries


def main() -> None:
    command, *paths = sys.argv[1:]
    if command in ("texts", "judged"):
        return json.dump(texts_of(Path(paths[0]), judged=command == "judged"), sys.stdout)
    versions = {path: json.loads(Path(path).read_bytes()) for path in paths}
    claims = versions[paths[0]]
    names = {}  # of each claim's entries, in shuffled order
    for number, key in enumerate(claims, 1):
        entries = sorted({entry for texts in versions.values() for entry in entries_of(texts[key]["hook"])})
        random.Random(number).shuffle(entries)
        names[key] = {entry: f"{number}.{place}" for place, entry in enumerate(entries, 1)}
    if command == "batch":
        print(BRIEF)
        for key in filter(names.get, claims):
            listed = (f"[{name}] {entry}" for entry, name in names[key].items())
            print(f"\n### Claim {claims[key]['claim']}\n", *listed, sep="\n")
        return None
    grades = {name: int(grade) for name, grade in re.findall(r"(\d+\.\d+)=([012])", sys.stdin.read())}
    for path, texts in versions.items():
        by_claim = [[grades[names[key][entry]] for entry in entries_of(texts[key]["hook"])] for key in claims]
        every = [grade for own in by_claim for grade in own]
        print(
            f"{path}: {len(every)} entries at {sum(map(bool, by_claim))} of {len(claims)} claims;",
            f"{every.count(0) / len(every):.0%} useless; {sum(2 in own for own in by_claim)} claims with a 2;",
            f"{fmean(len(texts[key]['hook']) for key in claims):.0f} characters",
        )
    return None


if __name__ == "__main__":
    main()
