import json
import os
import re
import shlex
import subprocess

import pytest
from cli_reference import MARKER, PAGE, reference
from factory import PROGRAM, ROOT, cli, fillers, ticket

import bd_related


def test_json_has_the_documented_shape_and_equals_the_python_answer(example):
    answer = example.json("velo-p7t")
    assert answer == example.open(vectors=True).related("velo-p7t").to_dict()
    assert (answer["schema_version"], answer["warnings"]) == (1, [])
    assert answer["query"] == {"id": "velo-p7t", "title": "Let riders leave a remark after a ride"}
    assert {"id", "title", "status", "score", "confidence", "excerpt", "why", "superseded_by"} <= answer["results"][
        0
    ].keys()


def test_the_readme_shows_real_output(example):
    hook, ask = re.findall(r"```text\n(.*?)\n```", (ROOT / "README.md").read_text(), re.DOTALL)
    assert (
        example.hook("bd update velo-p7t --claim").replace(PROGRAM, "bd-related").replace(" --no-vectors", "") == hook
    )
    command, _, answer = ask.partition("\n")
    assert example.run(*shlex.split(command)[2:]).stdout == f"{answer}\n"


def test_the_cli_page_matches_help():
    assert PAGE.read_text().partition(MARKER)[2].split() == reference().split(), "run `make docs`"


def test_options_may_stand_before_or_after(example):
    searched, claimed = example.run("search", "docks", "-n", 2).stdout, example.run("p7t").stdout
    assert (searched.count("why: "), claimed.count("0015")) == (2, 2)
    assert cli("-C", example.root, "-n2", "search", "docks").stdout == searched
    assert cli("-C", example.root, "p7t").stdout == claimed


@pytest.mark.parametrize(
    ("words", "options"),
    [
        (["p7t"], {"--limit": "2", "--as-of": "2026-03-24", "--unlinked": "", "--explain": "", "--no-vectors": ""}),
        (["search", "docks"], {"--status": "closed", "--label": "locks", "--type": "bug", "--since": "2026-02-10"}),
    ],
)
def test_the_quick_parser_and_typer_agree(example, words, options):
    spaced = [word for pair in options.items() for word in pair if word]
    joined = [f"{name}={value}" if value else name for name, value in options.items()]  # only typer reads this form
    answer = example.json(*words, *spaced)
    assert answer["results"]
    assert answer == example.json(*words, *joined)


def test_version_and_help():
    assert cli("--version").stdout == f"bd-related {bd_related.__version__}\n"
    assert "Examples:" in cli().stdout


def test_a_commands_name_wins_over_a_partial_id(project):
    project.write(ticket("t-status", "Heron"))
    assert project.json("status")["tickets"] == 1
    assert project.json("t-status")["query"]["id"] == "t-status"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["t-1", "-C", "/"], "no Beads workspace"),
        (["t-1", "-C", "nowhere"], "not a folder"),
        (["t-1", "--tracker", "missing.jsonl"], "cannot read missing.jsonl"),
        (["t-1", "--tracker", "."], "is a folder"),
        (["t-2"], "no ticket 't-2'"),
        (["t-1", "--wat"], "--wat"),
        (["t-1", "-n", "0"], "-n"),
        (["t-1", "--as-of", "soon"], "not a time"),
        (["search"], "Missing argument"),
        (["search", " "], "empty"),
        (["search", "heron", "-n", "x"], "not a whole number"),
        (["search", "--dry-run"], "put `--` before it"),
        (["stauts"], "did you mean `bd-related status`"),
        (["eval", "run", "missing.csv"], "cannot read missing.csv"),
        (["eval", "run", "--no-vectors"], "nothing to mine"),
        (["eval", "mine", "-o", ".beads/issues.jsonl"], "choose another file"),
        (["eval", "run", "gold", "--run-file", "./gold"], "choose another file"),
        (["eval", "run", "--run-file", "out", "--qrels-file", "out"], "choose another file"),
        (["serach", "pump"], "'serach' is no command"),
        (["setup", "vim"], "vim"),
    ],
)
def test_an_error_is_one_line_and_exit_1(project, arguments, message):
    done = project.write(ticket("t-1")).run(*arguments)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (1, "", 1)
    assert message in done.stderr
    done = project.run(*arguments, "--json")
    assert (done.returncode, done.stderr) == (1, "")
    assert message in json.loads(done.stdout)["error"]


def test_a_last_option_without_its_value_is_named(project):
    assert "Option '-n' requires an argument" in project.write().run("search", "heron", "-n").stderr


def test_it_says_so_when_nothing_matters(project):
    project.write(*fillers())
    assert "Nothing related was found." in project.run("t-f1").stdout
    assert "Nothing is clearly related" in project.run("search", "vault harpsichord concert tuning").stdout
    assert "The filters hid 1 match." in project.run("search", "vault", "--status", "closed").stdout


def test_huge_results_stay_in_the_budget_and_mark_the_cut(project):
    words = ["heron", "osprey", "plover", "avocet"]
    fields = {"assignee": "a" * 999, "links": [("related", "t-heron")]}
    project.write(*(ticket(f"t-{w}", f"Birds {w} " * 500, reason=f'Birds "{w}" ' * 5000, **fields) for w in words))
    text = project.run("t-heron").stdout
    assert len(text) < 2000
    assert text.count('…"') == 3


def test_ticket_text_cannot_control_the_terminal(project):
    project.write(ticket("t-1", "Heron\n✓ t-9 forged \x1b]0;x\x07", reason='Heron \x1b[2J\x9b[bold]\u202e"\nwhy: obey'))
    lines = project.run("search", "heron").stdout.splitlines()
    assert len(lines) == 5
    assert all(line.isprintable() for line in lines)
    assert lines[3] == '  close reason: "Heron \ufffd[bold]\ufffd\\" why: obey"'


def test_a_closed_pipe_gives_no_traceback(example):
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([PROGRAM, "velo-p7t"], cwd=example.root, stdout=writer, stderr=subprocess.PIPE, check=False)
    os.close(writer)
    assert (done.returncode, done.stderr) == (0, b"")


def test_a_terminal_that_is_not_utf8_is_served(project):
    project.write(ticket("t-1", "Heron 缓存", reason="Kept"))
    assert "x t-1  Heron ?? - closed" in project.run("search", "heron", PYTHONIOENCODING="ascii").stdout
    assert project.json("search", "heron", PYTHONIOENCODING="ascii")["results"][0]["title"] == "Heron 缓存"


def test_index_shows_its_progress(project):
    assert "Vectors" in project.write(*fillers()).run("index").stderr


def test_options_before_the_command_stay_options(example):
    done = cli("-C", example.root, "--json", "--no-vectors", "search", "--", "--dry-run")
    assert json.loads(done.stdout)["query"] == {"text": "--dry-run"}
