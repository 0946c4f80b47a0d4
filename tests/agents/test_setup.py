import json
import os
import signal
import subprocess

import pytest
from factory import ROOT

from bd_related.agents.install.command import flags_of, is_ours, line_of
from bd_related.agents.install.hooks import HARNESSES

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
    kept = {"matcher": HARNESSES["claude"].events["PostToolUse"], "hooks": [{"command": "lint"}]}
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


@pytest.mark.parametrize("line", ["QUIET=1 bd-related hook claude", "bd-related hook claude | tee -a log"])
def test_what_the_user_added_to_our_command_survives(project, line):
    (path := project.root / FILES["claude"]).parent.mkdir()
    path.write_text(json.dumps({"hooks": {"PostToolUse": [{"hooks": [{"command": line, "timeout": 3}]}]}}))
    project.run("setup", "claude")
    [entry] = json.loads(before := path.read_text())["hooks"]["PostToolUse"]
    assert entry["hooks"] == [{"type": "command", "command": line, "timeout": 3}]
    assert "take it out by hand" in project.run("setup", "claude", "--remove").stderr
    assert path.read_text() == before


def test_a_link_its_target_and_a_lone_surrogate_survive(project, tmp_path):
    (target := tmp_path / "settings.json").write_text('{"note": "half \\ud83d"}')
    (link := project.root / FILES["claude"]).parent.mkdir()
    link.symlink_to(target)
    assert project.run("setup", "claude").returncode == 0
    assert (link.readlink(), json.loads(target.read_text())["note"]) == (target, "half \ud83d")


def test_a_link_loop_is_refused_in_one_line(project):
    (project.root / "AGENTS.md").symlink_to("AGENTS.md")
    [line] = project.run("setup", "agents").stderr.splitlines()
    assert "Too many levels of symbolic links" in line
    assert (project.root / "AGENTS.md").is_symlink()


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a file away")
def test_the_owner_survives(project):
    (guide := project.root / "AGENTS.md").write_text("Mine\n")
    os.chown(guide, 1234, 5678)
    project.run("setup", "agents")
    assert ("bd-related" in guide.read_text(), guide.stat().st_uid, guide.stat().st_gid) == (True, 1234, 5678)


@pytest.mark.parametrize(
    ("harness", "program", "start"),
    [
        ("gemini", r"C:\venv\bd-related.EXE", "C:/venv/bd-related.EXE"),
        ("gemini", r"C:\My Tools\bd-related.EXE", r"& 'C:\My Tools\bd-related.EXE'"),
        ("codex", r"C:\My Tools\bd-related.EXE", r'cmd /c "C:\My Tools\bd-related.EXE"'),
        ("claude", r"C:\My Tools\bd-related.EXE", "'C:/My Tools/bd-related.EXE'"),
    ],
)
def test_the_line_for_windows_suits_the_harnesss_shell_and_can_be_removed(harness, program, start):
    line = line_of([program, "hook", harness], harness, windows=True)
    assert (line, is_ours(line), flags_of(line)) == (f"{start} hook {harness}", True, [])


@pytest.mark.parametrize("harness", [*HARNESSES, "opencode"])
def test_a_hook_for_all_projects_goes_into_the_home_folder_and_out_again(project, tmp_path, harness):
    home = {"HOME": str(tmp_path / "home"), "XDG_CONFIG_HOME": "", "CLAUDE_CONFIG_DIR": "", "CODEX_HOME": ""}
    project.run("setup", harness, "--user", **home)
    [file] = [path for path in (tmp_path / "home").rglob("*") if path.is_file()]
    assert "--user" in file.read_text()
    project.run("setup", harness, "--user", "--remove", **home)
    assert not file.exists()


def test_the_plugin_says_how_to_install_where_the_program_is_missing():
    hooks = json.loads((ROOT / "hooks/hooks.json").read_text())["hooks"]
    lines = {event: entries[0]["hooks"][0]["command"] for event, entries in hooks.items()}
    said = {event: subprocess.check_output(line, shell=True, env={"PATH": "/nowhere"}) for event, line in lines.items()}
    assert "pipx install ." in json.loads(said.pop("SessionStart"))["systemMessage"]
    assert set(said.values()) == {b""}
