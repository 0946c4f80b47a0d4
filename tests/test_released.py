"""What release 0.1.0 offers. Programs and files written for it must keep working, so these lists only ever grow."""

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
FLAGS = {
    "": "--version -h --help",
    "related": f"-n --limit --unlinked --explain --as-of --model --json {PLACE}",
    "search": f"-n --limit --status --label --type --since --explain --as-of --model --json {PLACE}",
    "decisions": f"--since -n --limit --as-of --json {PLACE}",
    "index": f"--rebuild --model --json {PLACE}",
    "status": f"--model --json {PLACE}",
    "eval run": f"--ranker ours links bm25 vectors rrf --run-file --qrels-file --model --json {PLACE}",
    "eval mine": f"-o --out --json {PLACE}",
    "eval compare": f"--chart --model --json {PLACE}",
    "setup": "agents shim claude codex gemini cursor --remove -C --json",
    "hook": "claude codex gemini cursor --no-vectors",
    "mcp": f"--model {PLACE}",
    "serve": f"--host --port --token --model {PLACE}",
}
REPORT = "schema_version warnings"
SUMMARY = "id title status type assignee file created_at closed_at"
EXCERPT = "field text date more_before more_after highlights"
RESULT = f"{SUMMARY} score confidence excerpt why superseded_by linked title_highlights signals"
RESULTS = {"": f"{REPORT} query results hidden", "results": RESULT, "results excerpt": EXCERPT}
STATUS = (
    f"{REPORT} source kind dated age_seconds cache tickets closed in_progress documents passages links "
    "usable_close_reasons model vectors_done vectors_total writer_running recommendation"
)
# For each command, the keys at each place in its JSON. A list stands for its first item.
KEYS = {
    "velo-p7t --explain": RESULTS | {"query": "id title"},
    "search docks": RESULTS | {"query": "text"},
    "decisions --since 2026-03-21": {
        "": f"{REPORT} since latest groups truncated",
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
    "/api/decisions": "since n as_of",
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
    assert (tools["related"]["required"], tools["search"]["required"]) == (["id"], ["text"])


def test_routes(example):
    client = TestClient(create_app(example.open()), base_url="http://127.0.0.1")
    described = client.get("/openapi.json").json()["paths"]
    for route, names in ROUTES.items():
        assert missing(names, (p["name"] for p in described[route]["get"].get("parameters", []))) == []
        assert client.get(route.format(id="p7t"), params={"q": "docks"}).json()["schema_version"] == 1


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
    (example.beads / "related.toml").write_text('markdown = ["*.md"]\nmemories = true\n')
    (example.root / "NOTES.md").write_text("# Birds\nThe heron stays.")
    example.write(*example_records(), {"_type": "memory", "key": "k", "value": "Feed the heron"})
    answer = example.open().search("heron", status="recorded")
    assert sorted((r.id, r.status, r.type, r.excerpt.field) for r in answer.results) == [
        ("NOTES.md#birds", "recorded", "document", "document"),
        ("memory:k", "recorded", "memory", "memory"),
    ]
    assert answer.warnings == []
