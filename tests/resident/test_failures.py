"""Background work that fails leaves a trace, and is tried again."""

import os
import signal
from pathlib import Path

from factory import fillers, ticket, wait_until
from git_repository import commit, git

from bd_related.locks import resident_of
from bd_related.sync import failures


def warnings_of(project, **options):
    return " ".join(project.json("status", "--no-vectors", **options)["warnings"])


def test_git_is_tried_again_after_it_failed_once(project, tmp_path):
    git(project.write(*fillers()).root, "init", "-q")
    commit(project.root, "Rotate the keys (t-f0)")
    (tmp_path / "git").write_text("#!/bin/sh\necho 'fatal: out of luck' >&2; exit 1\n")
    (tmp_path / "git").chmod(0o755)
    project.json("index", "--no-vectors", PATH=str(tmp_path))
    assert "out of luck" in warnings_of(project)
    done = project.json("index", "--no-vectors")
    assert (done["commits"], done["warnings"]) == (1, [])


def test_an_archive_that_cannot_be_written_is_named_and_tried_again(project, background):
    project.write(*fillers(), ticket("t-1", "Heron", reason="Fed at dawn."))
    (blocker := project.beads / "related-archive/writer.lock").mkdir(parents=True)
    project.json("t-1", "--no-vectors")
    wait_until(lambda: "cannot write the archive" in warnings_of(project))
    assert "cannot write the archive" in Path(project.json("status")["error_log"]).read_text()
    blocker.rmdir()
    wait_until(lambda: project.json("t-1", "--no-vectors") and not warnings_of(project))
    assert (project.beads / "related-archive/archive.duckdb").exists()


def test_a_crash_of_the_resident_process_is_named_and_the_next_call_starts_another(project, background):
    project.write(*fillers()).json("t-f1", "--no-vectors")
    wait_until(lambda: "numpy" not in project.run("t-f1", "--no-vectors", PYTHONPROFILEIMPORTTIME="1").stderr)
    os.kill(crashed := resident_of(project.cache), signal.SIGABRT)
    wait_until(lambda: f"process {crashed} was killed or crashed" in warnings_of(project))
    project.json("t-f1", "--no-vectors")
    assert resident_of(project.cache) not in (None, crashed)
    assert f"process {crashed} was killed or crashed" in warnings_of(project)
    assert "Aborted" in (project.cache / failures.ERROR_LOG).read_text()
    assert project.json("index", "--no-vectors")["warnings"] == []


def test_a_resident_process_that_is_stopped_has_not_crashed(project, background):
    project.write(*fillers()).json("t-f1", "--no-vectors")
    project.json("stop")
    assert warnings_of(project) == ""


def test_the_error_log_stays_short(tmp_path):
    for number in range(2000):
        failures.log_error(tmp_path, f"failure {number} " + "x" * 100)
    log = (tmp_path / failures.ERROR_LOG).read_text()
    assert (len(log) < 40_000, "failure 1999" in log) == (True, True)
