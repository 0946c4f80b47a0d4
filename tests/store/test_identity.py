"""Which tickets are one, which version of one holds, and what follows a ticket through a change of prefix."""

import shutil

import duckdb
import pytest
from factory import Project, day, fillers, ticket
from git_repository import commit, git

from bd_related.cache import folder_name, user_cache

EARLIER = ticket("t-abc", "Uploader backoff", reason="Uploads back off linearly, as t-f1 asked.")
LATER = EARLIER | {"close_reason": "Uploads back off exponentially.", "closed_at": day(3), "updated_at": day(3)}


def seen(project, *records):
    return project.write(*fillers(), *records).open().search("uploads back off")


def reasons(results):
    return {result.id: [q.text for q in result.quotes if q.field == "close_reason"] for result in results}


def renamed(record):
    return {key: value.replace("t-", "up-") if isinstance(value, str) else value for key, value in record.items()}


def test_two_tickets_of_one_second_and_one_number_stay_two(project):
    auth = ticket("app-auth-1", "Uploads need a login", reason="Anonymous uploads are refused.")
    ui = ticket("app-ui-1", "Uploads show progress", reason="A bar is drawn for uploads.")
    seen(project, auth, ui)
    answer = seen(project, ui)
    assert reasons(answer.results) == {"app-ui-1": [ui["close_reason"]]}
    assert reasons(answer.archived) == {"app-auth-1": [auth["close_reason"]]}


@pytest.mark.parametrize("indexing", [False, True])
@pytest.mark.parametrize("visited", [[EARLIER, LATER, EARLIER], [LATER, EARLIER]])
def test_the_reason_that_a_merge_chose_holds_after_the_ticket_has_left(project, visited, indexing):
    for record in visited:
        seen(project, record)
        if indexing:
            project.open().index()
    assert reasons(seen(project).archived) == {"t-abc": [EARLIER["close_reason"]]}
    project.open().index(rebuild=True)
    assert reasons(seen(project).archived) == {"t-abc": [EARLIER["close_reason"]]}


def test_a_visit_to_an_old_commit_does_not_bring_an_old_reason_back(project):
    for records in ([EARLIER], [LATER], [], [EARLIER]):
        seen(project, *records)
    assert reasons(seen(project).archived) == {"t-abc": [LATER["close_reason"]]}


def test_recovery_takes_the_reason_that_was_committed_last(project):
    git(project.root, "init", "-q")
    for records in ([EARLIER], [LATER], [EARLIER], []):
        commit(project.write(*fillers(), *records).root, "Save the tracker", ".beads/issues.jsonl")
    project.open().index()
    assert reasons(seen(project).archived) == {"t-abc": [EARLIER["close_reason"]]}


def test_a_review_mark_survives_a_change_of_prefix_and_can_be_undone(project):
    project.write(*fillers(), EARLIER).json("review", "--done", "t-abc")
    project.write(*map(renamed, (*fillers(), EARLIER)))
    assert [project.json("review")[key] for key in ("total", "seen")] == [0, 1]
    project.json("review", "--undo", "up-abc")
    assert project.json("review")["total"] == 1


def test_a_forgotten_ticket_stays_forgotten_under_a_new_prefix(project):
    project.write(*fillers(), EARLIER).json("forget", "t-abc")
    shutil.rmtree(project.cache)
    project.write(*map(renamed, (*fillers(), EARLIER))).json("index", "--no-vectors")
    assert project.write(*map(renamed, fillers())).json("index", "--no-vectors")["archived"] == 0


def test_a_clone_that_pulled_the_forgotten_list_keeps_to_it_on_older_commits(project, tmp_path):
    project.write(*fillers(), EARLIER).json("forget", "t-abc")
    clone = Project(tmp_path / "clone")
    shutil.copy(project.beads / "related-forgotten.txt", clone.beads)
    seen(clone)
    (clone.beads / "related-forgotten.txt").unlink()
    seen(clone, EARLIER)
    assert seen(clone).archived == []


def test_forget_reaches_the_caches_that_other_settings_left(project):
    project.write(*fillers(), EARLIER).json("search", "uploads", "--no-vectors", BD_RELATED_CACHE=str(user_cache()))
    project.json("search", "uploads", "--no-vectors", "--tracker", project.export)
    seen(project, EARLIER)
    assert project.write(*fillers()).json("forget", "t-abc")["warnings"] == []
    caches = [user_cache() / folder_name(str(path)) for path in (project.beads, project.export)]
    assert [path for cache in caches for path in cache.glob("*") if b"linearly" in path.read_bytes()] == []
    assert any(caches[0].glob("*.bin"))


def test_the_next_command_says_once_that_a_deleted_ticket_was_kept(project):
    seen(project, EARLIER)
    project.write(*fillers())
    said = [project.run("search", "linter", "--no-vectors").stderr for _ in range(2)]
    assert ["bd-related forget t-abc" in text for text in said] == [True, False]


def test_the_archive_is_written_in_a_format_that_duckdb_1_opens(project):
    project.write(EARLIER).json("index", "--no-vectors")
    for path in project.beads.glob("related*/*.duckdb"):
        with duckdb.connect(path, read_only=True) as db:
            [(tags,)] = db.sql("SELECT tags FROM duckdb_databases() WHERE path IS NOT NULL").fetchall()
            assert tags["storage_version"] == "v1.0.0+"
