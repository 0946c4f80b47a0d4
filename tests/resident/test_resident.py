"""The resident process, through the real program."""

import json
import os
import shutil
import signal
import stat
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from factory import ROOT, Project, cli, example_records, fillers, ticket, wait_until

from bd_related.locks import resident_of
from bd_related.resident import client, server
from bd_related.resident.control import socket_name

pytestmark = pytest.mark.usefixtures("background")


def is_forwarded(project, *arguments, **options):
    done = project.run(*arguments or ["search", "ride", "--no-vectors"], PYTHONPROFILEIMPORTTIME="1", **options)
    return done.returncode == 0 and "numpy" not in done.stderr


def started(project, **options):
    wait_until(lambda: is_forwarded(project, **options))
    return resident_of(project.cache)


def residents_of(project):
    def serves_it(file):
        try:
            return os.fsencode(f"{client.ENTRY}\0workspace\0{project.beads}\0") in file.read_bytes()
        except OSError:
            return False

    return [int(file.parent.name) for file in Path("/proc").glob("[0-9]*/cmdline") if serves_it(file)]


def printed(done):
    return done.returncode, done.stdout, done.stderr


def test_the_first_call_starts_it_status_shows_it_and_stop_ends_it(example):
    assert example.json("status")["resident_pid"] is None
    pid = started(example)
    assert f"process {pid}" in example.run("status").stdout
    assert example.json("stop") == {"stopped": True}
    assert example.json("status")["resident_pid"] is None
    assert example.json("stop") == {"stopped": False}


def test_callers_at_once_get_the_bytes_that_they_would_get_alone(example, tmp_path):
    other = Project(tmp_path / "other").write(ticket("velo-p7t", "Another project"))
    (example.root / "sub").mkdir()
    claim = {"cwd": str(example.root), "tool_input": {"command": "bd update velo-p7t --claim"}}
    calls = [
        (["hook", "claude"], {"input": json.dumps(claim)}),  # first, since the others show the number that it holds
        (["velo-p7t"], {}),
        (["p7t", "--json", "--no-vectors", "-n", "5"], {}),
        (["velo-p7t", "--as-of", "2026-12-01", "--explain"], {"PYTHONIOENCODING": "ascii"}),
        (["search", "billing", "twice", "--json"], {"PYTHONIOENCODING": "latin-1"}),
        (["-C", "..", "decisions", "--since", "2026-03-01"], {"cwd": example.root / "sub"}),
        (["velo-p7t", "--no-vectors"], {"BEADS_DIR": "../other/.beads"}),
        (["velo-p7t", "--no-vectors", "--tracker", "-"], {"input": other.export.read_text()}),
        (["velo-zzzzz"], {}),
        (["velo-p7t", "-C", "nowhere"], {}),
        (["velo-p7t", "--bogus"], {}),
    ]

    def call(entry, **more):
        return printed(cli(*entry[0], **{"cwd": example.root} | entry[1] | more))

    alone = [call(entry, BD_RELATED_BACKGROUND="0") for entry in calls]
    started(example)
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(call, calls)) == alone
    other.json("stop")
    wait_until(lambda: is_forwarded(example, "hook", "claude", input=json.dumps(claim)), 20)


def test_it_sees_a_change_at_once_and_embeds_it_unasked(example):
    started(example)
    example.write(*example_records(), ticket("velo-new", "Heron"))
    assert example.json("search", "heron")["results"][0]["id"] == "velo-new"
    example.write(*example_records(), ticket("velo-new", "Egret"))
    wait_until(lambda: (status := example.json("status"))["vectors_done"] == status["vectors_total"])


def test_eight_callers_at_once_start_one(project):
    project.write(*fillers())
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda _: project.json("t-f1", "--no-vectors"), range(8)))
    assert residents_of(project) == [resident_of(project.cache)]


def test_only_its_user_can_reach_it(example):
    pid = started(example)
    folder = Path(client.private_folder())
    assert (folder / socket_name(example.cache)).is_socket()
    assert stat.S_IMODE(folder.stat().st_mode) == 0o700
    own = {link.readlink().name for link in Path(f"/proc/{pid}/fd").iterdir() if link.exists()}
    ports = [line.split()[9] for line in Path("/proc/net/tcp").read_text().splitlines()[1:]]
    assert not own & {f"socket:[{inode}]" for inode in ports}


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGSTOP])
def test_a_call_answers_when_it_is_killed_or_hung(example, number):
    pid = started(example)
    before = printed(example.run("velo-p7t"))
    os.kill(pid, number)
    assert printed(example.run("velo-p7t")) == before
    example.json("stop")
    assert started(example) != pid


def test_it_leaves_when_its_workspace_is_gone(example):
    started(example)
    shutil.rmtree(example.beads)
    wait_until(lambda: not residents_of(example), 20)
    assert not example.beads.exists()


def test_the_first_call_after_the_cache_was_deleted_starts_another(example):
    old = started(example)
    shutil.rmtree(example.cache)
    example.run("search", "ride", "--no-vectors")
    assert resident_of(example.cache) not in (None, old)


def test_it_leaves_when_it_has_been_idle(example):
    script = "import sys; from bd_related.resident import server; server.IDLE_SECONDS = 0.1\n"
    script += "server.Resident(sys.argv[1:], None).serve()"
    with (example.cache / server.RESIDENT_LOCK).open("ab") as lock:
        command = [sys.executable, "-c", script, "workspace", example.beads, ""]
        assert subprocess.run(command, stdin=lock, timeout=60, check=False).returncode == 0


def test_a_newer_install_replaces_an_older_process_and_an_older_one_does_not(example, tmp_path):
    old = started(example)
    shutil.copytree(ROOT / "src/bd_related", tmp_path / "site/bd_related")
    (tmp_path / "site/bd_related/__init__.py").touch()
    new = started(example, PYTHONPATH=str(tmp_path / "site"))
    assert new != old
    assert not is_forwarded(example)
    assert resident_of(example.cache) == new


def test_claims_during_the_first_build_answer_with_what_there_is(project):
    padding = [ticket(f"t-{n}", f"Chore {n}", f"Sweep corridor {n} and polish the brass. " * 25) for n in range(3000)]
    subject = ticket("t-old", "Uploader backoff", reason="Capped at a minute"), ticket("t-new", "Uploader backoff cap")
    project.write(subject[0], *padding, subject[1])
    with ThreadPoolExecutor(5) as pool:
        answers = list(pool.map(lambda _: project.json("t-new", "--no-vectors"), range(5)))
    assert {answer["results"][0]["id"] for answer in answers} == {"t-old"}
    assert any("still being built" in " ".join(answer["warnings"]) for answer in answers)
    wait_until(lambda: not project.json("t-new", "--no-vectors")["warnings"])


def test_a_build_on_several_cores_equals_one_on_a_single_core(project, tmp_path, monkeypatch):
    monkeypatch.setenv("BD_RELATED_BACKGROUND", "0")
    records = [ticket(f"t-{n}", f"Chore {n % 7}", f"Sweep corridor {n}, after t-{n // 2}.") for n in range(1600)]
    project.write(*records).json("index", "--no-vectors")
    assert project.open().related("t-77") == Project(tmp_path / "single").write(*records).open().related("t-77")
