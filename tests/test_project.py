"""The shape of the package: its borders, its start-up and its wheel."""

import ast
import graphlib
import json
import os
import re
import subprocess
import sys
import zipfile

import pytest
from factory import ROOT, cli

PACKAGE = ROOT / "src/bd_related"
LAYERS = [
    *("errors", "limits", "times", "files", "locks", "cache", "caller", "document", "text", "judge", "sources"),
    *(
        "borrowed",
        "embed",
        "store",
        "index",
        "retrieval",
        "team",
        "review",
        "answers",
        "sync",
        "tracker",
        "oversight",
        "eval",
        "memory",
    ),
    *("resident", "agents", "web", "cli", "__main__"),
]


def import_graph():
    """What each file imports of ours, inside functions and for type checking too."""
    paths = {".".join(path.relative_to(PACKAGE).with_suffix("").parts): path for path in PACKAGE.rglob("*.py")}
    del paths["__init__"]  # the public face, which names the tracker and holds the version
    graph = {}
    for module, path in paths.items():
        names = set()
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.ImportFrom):
                assert not node.level, f"{path} has a relative import"
                names |= {node.module, *(f"{node.module}.{alias.name}" for alias in node.names)}
            elif isinstance(node, ast.Import):
                names |= {alias.name for alias in node.names}
        graph[module] = {other for other in paths if f"bd_related.{other}" in names}
    return graph


def test_imports_run_one_way_and_in_no_circle():
    graph = import_graph()
    assert "retrieval.inquiry" in graph["tracker"]
    layer = {module: LAYERS.index(module.partition(".")[0]) for module in graph}
    assert [(module, other) for module in graph for other in graph[module] if layer[other] > layer[module]] == []
    graphlib.TopologicalSorter(graph).prepare()  # raises CycleError


def test_answers_retrieve_nothing_and_the_judge_sees_no_index():
    graph = import_graph()
    steps = {"retrieval.claim", "retrieval.search", "retrieval.pairs", "team.files", "team.duplicates"}
    assert [module for module in graph if module.startswith("answers.") and graph[module] & steps] == []
    used_by_the_judge = {other for module in graph if module.startswith("judge.") for other in graph[module]}
    assert {other.partition(".")[0] for other in used_by_the_judge} == {"text", "judge"}


def test_the_architecture_page_gives_the_true_import_order():
    page = (ROOT / "docs/architecture.md").read_text().partition("## The parts")[2].partition("\n## ")[0]
    first_cells = " ".join(re.findall(r"^\| (.*?) \|", page, re.MULTILINE))
    assert re.findall(r"`(\w+)", first_cells) == LAYERS[:-1]


def imported(done):
    assert done.returncode == 0
    return {line.rpartition("|")[2].strip().partition(".")[0] for line in done.stderr.splitlines()}


HEAVY = {"duckdb", "rich", "filelock", "onnxruntime", "huggingface_hub", "fastapi", "mcp", "torch", "markdown_it"}


@pytest.mark.parametrize(
    ("arguments", "banned"),
    [(["velo-p7t"], HEAVY), (["status"], HEAVY)],
)
def test_a_claim_imports_nothing_heavy(example, arguments, banned):
    example.run("index")  # the archive of a copied project is read once
    modules = imported(example.run(*arguments, PYTHONPROFILEIMPORTTIME="1"))
    assert "numpy" in modules
    assert not modules & banned


@pytest.mark.parametrize("command", ["ls", "git commit -m 'close the claim'"])
def test_the_hook_on_another_command_imports_next_to_nothing(command):
    payload = json.dumps({"tool_input": {"command": command}})
    modules = imported(cli("hook", "claude", input=payload, PYTHONPROFILEIMPORTTIME="1"))
    assert "bd_related" in modules
    assert not modules & {"numpy", "typer", "dataclasses", "tree_sitter"}


def test_the_wheel_works_outside_the_checkout_and_needs_no_torch(example, tmp_path):
    subprocess.run(
        [sys.executable, "-m", "build", "--wheel", "--outdir", tmp_path, ROOT], check=True, capture_output=True
    )
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(tmp_path / "site")
    sources = {path.relative_to(PACKAGE) for path in PACKAGE.rglob("*.*") if path.suffix != ".pyc"}
    assert [path for path in sources if not (tmp_path / "site/bd_related" / path).exists()] == []
    metadata = next((tmp_path / "site").glob("*/METADATA")).read_text()
    assert not re.search(r"^Requires-Dist: (torch|sentence-transformers)[^;\n]*$", metadata, re.MULTILINE)
    script = "import bd_related as b; print(b.__file__, b.open().related('p7t').numbers.next)"
    environment = os.environ | {"PYTHONPATH": str(tmp_path / "site")}
    output = subprocess.check_output([sys.executable, "-c", script], cwd=example.root, env=environment, text=True)
    assert output == f"{tmp_path / 'site/bd_related/__init__.py'} 0015\n"


def test_links_between_the_docs_lead_somewhere():
    pages = [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]
    links = [page.parent / link for page in pages for link in re.findall(r"\]\((?!http)([^)#]+)", page.read_text())]
    assert links
    assert [link for link in links if not link.exists()] == []
