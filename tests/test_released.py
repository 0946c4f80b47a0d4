"""What the releases offer. Programs and files written for one must keep working, so these lists only ever grow."""

import asyncio
import inspect
import json
import os
import re
import subprocess
from datetime import date, timedelta

import duckdb
import pytest
from factory import PROGRAM, cli, day, example_records, ids
from fastapi.testclient import TestClient
from mcp import Client, StdioServerParameters

import bd_related
from bd_related.web.api import create_app

PLACE = "-C --tracker --no-vectors"
VERDICT = "--because --undo -C --no-vectors --json"
FLAGS = {
    "": "--version -h --help",
    "related": f"-n --limit --unlinked --explain --as-of --why-not --judge --model --json {PLACE}",
    "ask": "--as-of -C --no-vectors --json",
    "search": f"-n --limit --status --label --type --since --explain --as-of --judge --model --json {PLACE}",
    "file": f"-n --limit --as-of --json {PLACE}",
    "decisions": f"--since -n --limit --as-of --offset --order --epic --label --open --full --json {PLACE}",
    "show": f"--json {PLACE}",
    "review": f"--done --undo --since --before --routine --seen -n --limit --json {PLACE}",
    "pin": f"--path --when --statement {VERDICT}",
    "retract": VERDICT,
    "mute": VERDICT,
    "forget": "-C --no-vectors --json",
    "index": f"--rebuild --judge --model --json {PLACE}",
    "status": f"--model --json {PLACE}",
    "log": "--since -n --limit -C --no-vectors --json",
    "stop": "-C --tracker --json",
    "memory load": "--budget -C --no-vectors --json",
    "memory status": "-C --json",
    "memory consolidate": "-C --json",
    "eval run": "--ranker ours links bm25 vectors rrf --run-file --qrels-file --all-misses --judge "
    f"--model --json {PLACE}",
    "eval mine": f"-o --out --json {PLACE}",
    "eval compare": f"--chart --run --model --json {PLACE}",
    "eval label": f"--sample --ticket --text --depth --pool --grades -o --out --model --json {PLACE}",
    "setup": "agents shim claude codex gemini cursor opencode --user --memory --judge --remove -C --json",
    "hook": "claude codex gemini cursor opencode --user --memory --timeout --no-vectors",
    "mcp": f"--model --user {PLACE}",
    "serve": f"--host --port --token --write --model {PLACE}",
}
REPORT = "schema_version warnings"
SUMMARY = "id title status type assignee file created_at closed_at archived"
EXCERPT = "field text date more_before more_after highlights commit erased author"
FATE = "conflicts verdict stale"
RESULT = f"{SUMMARY} score confidence excerpt why superseded_by linked title_highlights signals quotes folded {FATE}"
ANSWER = f"{REPORT} query results hidden archived elsewhere also numbers more_numbers corrections judged"
RESULTS = {"": ANSWER, "results": RESULT, "results excerpt": EXCERPT}
STATUS = (
    f"{REPORT} source kind dated age_seconds cache tickets closed in_progress documents passages links "
    "usable_close_reasons model vectors_done vectors_total writer_running recommendation "
    "commits archived erased resident_pid error_log judge hooks memory trackers"
)
# For each command, the keys at each place in its JSON. A list stands for its first item.
KEYS = {
    "velo-p7t --explain": RESULTS
    | {
        "query": "id title",
        "also": f"{RESULT} clause",
        "numbers": "clause name planned planned_is_taken next held holders",
        "numbers holders": "number state ticket quote file held worktree",
    },
    "ask velo-p7t logging": RESULTS | {"": f"{ANSWER} searches", "results": f"{RESULT} asked"},
    "file db/migrations": RESULTS,
    "show velo-y3m": {
        "": f"{REPORT} ticket labels superseded_by sections {FATE}",
        "sections": "field text author date erased statements",
        "sections statements": "text role",
    },
    "review": {
        "": f"{REPORT} total risky seen hidden entries",
        "entries": f"{SUMMARY} decided_at excerpt quotes shared_with risks changed reverses open_point",
    },
    "log": {"": f"{REPORT} since calls claims outcomes characters tickets_told named_later most_told entries"},
    "search docks": RESULTS | {"query": "text"},
    "decisions --since 2026-03-21": {
        "": f"{REPORT} since latest groups truncated total offset order",
        "groups": "epic decisions",
        "groups decisions": f"{SUMMARY} decided_at excerpt superseded_by",
        "groups decisions excerpt": EXCERPT,
    },
    "status": {"": STATUS},
    "index": {"": f"{STATUS} embedded"},
    "eval run gold.csv": {
        "": f"{REPORT} ranker kinds unknown_ids",
        "kinds claim": "queries headline success_grade metrics intervals unjudged confidence misses",
        "kinds claim metrics": " ".join(f"{m}@{k}" for m in ("recall", "success", "ndcg", "mrr") for k in (1, 3, 10)),
        "kinds claim confidence": "strong_but_not_relevant top_grade_strong successes_strong",
        "kinds claim misses": "id query wanted got",
    },
    "eval mine": {"": f"{REPORT} queries", "queries": "id kind ticket as_of relevant"},
    "eval compare gold.csv": {
        "": f"{REPORT} queries rankers unknown_ids",
        "rankers": "ours links bm25 vectors rrf no-words no-vectors no-graph no-time no-own-vector no-kept-place",
        "rankers ours claim": "metric value interval p_value",
    },
    "setup agents": {"": "changes"},
}
TABLES = {
    "tickets": "id VARCHAR, digest UBIGINT, title VARCHAR, description VARCHAR, design VARCHAR, "
    "acceptance_criteria VARCHAR, notes VARCHAR, close_reason VARCHAR, status VARCHAR, type VARCHAR, priority INTEGER, "
    "assignee VARCHAR, external_ref VARCHAR, file VARCHAR, labels VARCHAR[], "
    "created TIMESTAMP, updated TIMESTAMP, started TIMESTAMP, closed TIMESTAMP",
    "passages": "ticket VARCHAR, position INTEGER, field VARCHAR, text VARCHAR, visible TIMESTAMP, text_hash UBIGINT",
    "links": "ticket VARCHAR, target VARCHAR, type VARCHAR, visible TIMESTAMP",
    "vectors": "model VARCHAR, text_hash UBIGINT, vector FLOAT[]",
    "meta": "format INTEGER",
}
ROUTES = {
    "/api/related/{id}": "id n unlinked explain as_of",
    "/api/search": "q n status label type since explain as_of",
    "/api/ask/{id}": "id q as_of",
    "/api/file": "path n as_of",
    "/api/decisions": "since n as_of offset order epic label open full",
    "/api/status": "",
}


def missing(released, present):
    return sorted(set(released.split()) - set(present))


@pytest.mark.parametrize("command", FLAGS)
def test_commands_and_flags(command):
    assert missing(FLAGS[command], re.findall(r"[\w-]+", cli(*command.split(), "--help").stdout)) == []


@pytest.mark.parametrize("command", KEYS)
def test_json_keys(example, command):
    (example.root / "gold.csv").write_text("ticket,relevant\nvelo-g5c,velo-h8e:2 velo-e8m:2\n")
    answer = example.json(*command.split())
    for place, keys in KEYS[command].items():
        value = answer
        for key in place.split():
            value = value[key][0] if isinstance(value[key], list) else value[key]
        assert (place, missing(keys, value)) == (place, [])
    assert answer.get("schema_version", 1) == 1


def test_the_python_api(example):
    def defaults(function):
        return [(name, parameter.default) for name, parameter in inspect.signature(function).parameters.items()]

    tracker = bd_related.open(path=str(example.root), vectors=False, model=None)
    assert defaults(tracker.related)[1:5] == [("n", 3), ("as_of", None), ("unlinked", False), ("explain", False)]
    assert (defaults(tracker.related)[0][0], defaults(tracker.search)[1]) == ("id", ("n", 10))
    assert tracker.search("docks", explain=True).results[0].signals
    answer = tracker.search(
        text="docks", as_of=date(2027, 1, 1), status=["closed"], label="locks", type="bug", since=timedelta(999)
    )
    assert missing("query results hidden warnings schema_version to_dict", dir(answer)) == []
    assert missing(RESULT, dir(answer.results[0])) + missing(EXCERPT, dir(answer.results[0].excerpt)) == []
    assert ids(bd_related.open(example.export, vectors=False).related("g5c", 1)) == ["velo-h8e"]
    assert tracker.ask(id="p7t", searches=["logging"], as_of=None).results[0].asked == "logging"
    assert tracker.file(path=["db/migrations"], n=1, as_of=None).results
    assert dict(defaults(tracker.related))["judge"] is dict(defaults(tracker.search))["judge"] is False
    assert issubclass(bd_related.UnknownTicketError, bd_related.BdRelatedError)
    with pytest.raises(bd_related.UnknownTicketError):
        tracker.related("nope")


def test_mcp_tools(example):
    async def listed():
        server = StdioServerParameters(command=PROGRAM, args=["mcp"], cwd=str(example.root), env=dict(os.environ))
        async with Client(server) as client:
            return {tool.name: tool.input_schema for tool in (await client.list_tools()).tools}

    tools = asyncio.run(listed())
    assert missing("id n unlinked", tools["related"]["properties"]) == []
    assert missing("text n status since", tools["search"]["properties"]) == []
    assert missing("id searches", tools["ask"]["properties"]) + missing("path n", tools["file"]["properties"]) == []
    assert (tools["related"]["required"], tools["search"]["required"]) == (["id"], ["text"])


def test_routes(example):
    client = TestClient(create_app(example.open()), base_url="http://127.0.0.1")
    described = client.get("/openapi.json").json()["paths"]
    for route, names in ROUTES.items():
        assert missing(names, (p["name"] for p in described[route]["get"].get("parameters", []))) == []
        assert client.get(route.format(id="p7t"), params={"q": "docks", "path": "db"}).json()["schema_version"] == 1


def test_duckdb_tables(example):
    with duckdb.connect(example.cache / "related.duckdb", read_only=True) as db:
        for table, columns in TABLES.items():
            found = ", ".join(f"{name} {type}" for name, type, *_ in db.sql(f"DESCRIBE {table}").fetchall())
            assert found.startswith(columns)
        joined = "SELECT vector FROM passages JOIN vectors USING (text_hash) WHERE field = 'close_reason'"
        assert sum(value**2 for value in db.sql(joined).fetchall()[0][0]) == pytest.approx(1)
        assert db.sql("SELECT format FROM meta").fetchall() == [(1,)]


@pytest.mark.parametrize("line", ["bd-related hook claude", "python -P -m bd_related hook claude"])
def test_an_installed_hook_answers_and_can_be_removed(example, line):
    entry = {"matcher": "^(Bash|mcp__.*__(claim|update|close))$", "hooks": [{"type": "command", "command": line}]}
    (settings := example.root / ".claude/settings.json").parent.mkdir()
    settings.write_text(json.dumps({"model": "x", "hooks": {"PostToolUse": [entry], "PostToolUseFailure": [entry]}}))
    payload = json.dumps({"cwd": str(example.root), "tool_input": {"command": "bd update velo-g5c --claim"}})
    environment = os.environ | {"PATH": os.path.dirname(PROGRAM)}
    reply = json.loads(subprocess.check_output(line, shell=True, input=payload.encode(), env=environment))
    assert "velo-h8e" in reply["hookSpecificOutput"]["additionalContext"]
    example.run("setup", "claude", "--remove")
    assert json.loads(settings.read_text()) == {"model": "x"}


def test_a_goldset_with_every_key(example):
    claim = {"id": "a", "kind": "k", "ticket": "velo-g5c", "as_of": day(200), "relevant": {"velo-h8e": 2}}
    search = {"kind": "k", "text": "why not Celery", "relevant": ["velo-nope"], "style": "a note"}
    rows = claim | {"exclude": ["velo-e8m"], "mask": True}, search
    (example.root / "gold.jsonl").write_text("\n".join(map(json.dumps, rows)))
    report = example.json("eval", "run", "gold.jsonl")
    assert (report["kinds"]["k"]["metrics"]["recall@1"], report["warnings"]) == (0.5, [])


def test_related_toml_with_every_key(example):
    later = "commits = true\narchive = true\nedit_hook = true\nask_hook = true\nmemory_lines = 99\ntrackers = []\n"
    (example.beads / "related.toml").write_text('markdown = ["*.md"]\nmemories = true\n' + later)
    (example.root / "NOTES.md").write_text("# Birds\nThe heron stays.")
    example.write(*example_records(), {"_type": "memory", "key": "k", "value": "Feed the heron"})
    answer = example.open().search("heron", status="recorded")
    assert sorted((r.id, r.status, r.type, r.excerpt.field) for r in answer.results) == [
        ("NOTES.md#birds", "recorded", "document", "document"),
        ("memory:k", "recorded", "memory", "memory"),
    ]
    assert answer.warnings == []


def test_marks_and_a_memory_as_0_2_wrote_them(example):
    marks = {"format": 1, "seen": {"velo-e8m": "f50cf703c01ea8e8", "velo-y3m": "005804e0fd2c5cc4"}}
    (example.beads / "related-archive/review.json").write_text(json.dumps(marks))
    assert [entry["id"] for entry in example.json("review", "--seen")["entries"]] == ["velo-y3m", "velo-e8m"]
    (example.root / "memory").mkdir()
    files = {"long_memory": ("Rules", "Herons are fed at dawn."), "retired-2026-03-02": ("Reversed", "Herons fast.")}
    for name, (section, note) in files.items():
        text = f"# Notes\n\n<!-- bd-related memory, format 1 -->\n\n## {section}\n\n- 2026-03-01 [velo-y3m] {note}\n"
        (example.root / f"memory/{name}.md").write_text(text)
    assert "- 2026-03-01 [velo-y3m] Herons are fed at dawn." in example.json("memory", "load")["text"]
    assert len(example.json("search", "herons", "--type", "note", "--no-vectors")["results"]) == 2
    keys = (
        "folder harnesses long_lines memory_lines long_notes days day_notes retired_notes turns turns_kept share_kept"
    )
    assert missing(f"{keys} turns_waiting command_failures made_again", example.json("memory", "status")) == []
    assert missing("repeats reversed old", example.json("memory", "consolidate")["retired"]) == []


def test_a_verdict_with_every_key(example):
    line = {"verdict": "pin", "id": "velo-e8m", "by": "a reviewer", "at": "2026-03-22T10:00:00Z", "because": "Audits"}
    line |= {"agent": "codex", "statement": "integer cents", "paths": ["src/**"], "when": ["fare"]}
    (example.beads / "related-verdicts.jsonl").write_text(json.dumps(line | {"undo": False, "created": day(1)}))
    shown = example.json("show", "velo-e8m")
    assert (shown["verdict"], shown["warnings"]) == (line, [])
