"""The shape of the package: its borders, its start-up and its wheel."""

import ast
import json
import os
import re
import subprocess
import sys
import zipfile

import pytest
from factory import ROOT, cli

PACKAGE = ROOT / "src/bd_related"
LAYERS = ["errors", "limits", "store", "index", "retrieval", "eval", "agents", "web", "cli"]


def test_imports_run_one_way():
    upward = []
    for path in PACKAGE.glob("*/*.py"):
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Import | ast.ImportFrom):
                assert not getattr(node, "level", 0), f"{path} has a relative import"
                names = [f"{getattr(node, 'module', '')}.{alias.name}" for alias in node.names]
                parts = [found[1] for name in names if (found := re.search(r"bd_related\.([a-z]+)", name))]
                upward += [(path.name, part) for part in parts if LAYERS.index(part) > LAYERS.index(path.parent.name)]
    assert upward == []


def imported(done):
    assert done.returncode == 0
    return {line.rpartition("|")[2].strip().partition(".")[0] for line in done.stderr.splitlines()}


@pytest.mark.parametrize("arguments", [["velo-p7t"], ["velo-p7t", "-n", "5"], ["status"]])
def test_a_claim_imports_nothing_heavy(example, arguments):
    modules = imported(example.run(*arguments, PYTHONPROFILEIMPORTTIME="1"))
    assert "numpy" in modules
    assert not modules & {"duckdb", "rich", "filelock", "onnxruntime", "huggingface_hub", "fastapi", "mcp", "torch"}


@pytest.mark.parametrize("command", ["ls", "git commit -m 'close the claim'"])
def test_the_hook_on_another_command_imports_next_to_nothing(command):
    payload = json.dumps({"tool_input": {"command": command}})
    assert not imported(cli("hook", "claude", input=payload, PYTHONPROFILEIMPORTTIME="1")) & {
        "numpy",
        "typer",
        "dataclasses",
    }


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
    script = "import bd_related as b; print(b.__file__, b.open().related('p7t').results[0].id)"
    environment = os.environ | {"PYTHONPATH": str(tmp_path / "site")}
    output = subprocess.check_output([sys.executable, "-c", script], cwd=example.root, env=environment, text=True)
    assert output == f"{tmp_path / 'site/bd_related/__init__.py'} velo-y3m\n"


def test_links_between_the_docs_lead_somewhere():
    pages = [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]
    links = [page.parent / link for page in pages for link in re.findall(r"\]\((?!http)([^)#]+)", page.read_text())]
    assert links
    assert [link for link in links if not link.exists()] == []
