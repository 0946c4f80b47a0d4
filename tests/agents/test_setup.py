import json
import os
import signal
import subprocess

import pytest

from bd_related.agents.install.setup import HARNESSES

FILES = {name: harness.file for name, harness in HARNESSES.items()} | {"agents": "AGENTS.md"}
OWN = '{\r\n\t"model": "größer", "hooks": {"SessionStart": [{"hooks": [{"command": "bd prime"}]}], "PostToolUse": []}}'


@pytest.mark.parametrize("target", FILES)
@pytest.mark.parametrize(
    "before", [None, b"", OWN.encode(), OWN.encode("utf-8-sig")], ids=["none", "empty", "own", "bom"]
)
def test_setup_twice_and_remove_leaves_the_file_as_it_was(project, target, before):
    path = project.root / FILES[target]
    if before is not None:
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(before)
    assert any(
        line.startswith("+") and "bd-related" in line for line in project.run("setup", target).stdout.splitlines()
    )
    once = path.read_bytes()
    assert "nothing to change" in project.run("setup", target).stdout
    assert path.read_bytes() == once
    project.run("setup", target, "--remove")
    assert (path.read_bytes() if path.exists() else None) == before
    assert "nothing to remove" in project.run("setup", target, "--remove").stdout


def test_what_the_user_added_since_survives_removal(project):
    project.run("setup", "claude")
    project.run("setup", "agents")
    path, guide = project.root / FILES["claude"], project.root / "AGENTS.md"
    settings = json.loads(path.read_text())
    settings["hooks"]["PostToolUse"][0]["hooks"].append({"command": "lint"})
    path.write_text(json.dumps(settings | {"model": "x"}))
    guide.write_text(f"Above\n\n{guide.read_text()}Below\n")
    project.run("setup", "claude", "--remove")
    project.run("setup", "agents", "--remove")
    kept = {"matcher": HARNESSES["claude"].matcher, "hooks": [{"command": "lint"}]}
    assert json.loads(path.read_text()) == {"hooks": {"PostToolUse": [kept]}, "model": "x"}
    assert guide.read_text() == "Above\nBelow\n"


def test_removal_keeps_the_users_lines_apart(project):
    guide = project.root / "AGENTS.md"
    guide.write_text("Before")
    project.run("setup", "agents")
    guide.write_text(guide.read_text() + "After\n")
    project.run("setup", "agents", "--remove")
    assert guide.read_text() == "Before\nAfter\n"


@pytest.mark.parametrize("text", ['{\n// mine\n"a": 1}', "[]", '{"hooks": {"AfterTool": 3}}'])
def test_settings_that_cannot_be_merged_are_left_alone(project, text):
    path = project.root / FILES["gemini"]
    path.parent.mkdir()
    path.write_text(text)
    done = project.run("setup", "gemini")
    assert (done.returncode, path.read_text()) == (1, text)
    assert "left as it is" in done.stderr


def test_the_installed_command_works_without_path(example):
    example.run("setup", "cursor")
    command = json.loads((example.root / FILES["cursor"]).read_text())["hooks"]["postToolUse"][0]["command"]
    payload = json.dumps({"cwd": str(example.root), "tool_input": {"command": "bd update p7t --claim"}})
    assert "0013" in subprocess.check_output(
        command, shell=True, input=payload, text=True, env=os.environ | {"PATH": ""}
    )


@pytest.fixture
def shimmed(example, tmp_path):
    """Runs `bd` with the shim, twice over, in front of a bd that reports what it was given."""
    (real := tmp_path / "real bin").mkdir()
    (real / "bd").write_text(
        '#!/bin/sh\n[ "$1" = die ] && kill -TERM $$\nprintf "[%s]" "$@"; cat; echo oops >&2; exit 7\n'
    )
    (real / "bd").chmod(0o755)
    example.run("setup", "shim")
    shim = os.path.join(os.environ["XDG_DATA_HOME"], "bd-related/shim")
    environment = os.environ | {"PATH": f"{shim}:{shim}/.:{real}:/usr/bin:/bin"}
    yield lambda *words: subprocess.run(
        ["bd", *words], env=environment, input="in", text=True, capture_output=True, check=False
    )
    example.run("setup", "shim", "--remove")
    assert not os.path.exists(shim)


def test_the_shim_forwards_arguments_streams_signals_and_exit_code(shimmed):
    done = shimmed("--actor", "related", "create", "", "a  *", "related")
    assert (done.returncode, done.stdout, done.stderr) == (7, "[--actor][related][create][][a  *][related]in", "oops\n")
    assert shimmed("die").returncode == -signal.SIGTERM


def test_the_shim_takes_global_flags_before_related(shimmed, example):
    done = shimmed("--json", "-C", str(example.root), "-q", "related", "g5c", "-n", "1")
    assert [result["id"] for result in json.loads(done.stdout)["results"]] == ["velo-h8e"]


def test_text_below_a_begin_marker_without_its_end_survives(project):
    (guide := project.root / "AGENTS.md").write_text(own := "<!-- bd-related:begin -->\nMy own rules\n")
    for _ in range(2):
        project.run("setup", "agents")
        assert (guide.read_text().startswith(own), guide.read_text().count("## Earlier decisions")) == (True, 1)
    project.run("setup", "agents", "--remove")
    assert guide.read_text() == own
