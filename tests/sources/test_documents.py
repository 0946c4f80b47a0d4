import pytest
from factory import fillers, ids, ticket

from bd_related import BdRelatedError
from bd_related.sources.markdown import read_markdown
from bd_related.times import iso

RECORD = """---
status: accepted
---
# Queue choice
Date: 2026-01-05

## Context
Receipts are slow.

Decision
--------
Postgres holds the jobs; Celery was rejected.
```sh
# no heading
```
"""
MEMORY = {"_type": "memory", "key": "deploys", "value": "Never deploy on Fridays"}


@pytest.fixture
def documented(project):
    (project.root / "adr").mkdir()
    (project.root / "adr/001.md").write_text(RECORD)
    return project.write(*fillers(), ticket("t-1", "Move jobs to Celery", on=9), MEMORY)


def configure(project, text, encoding="utf-8"):
    (project.beads / "related.toml").write_bytes(text.encode(encoding))


def test_documents_and_memories_are_off_by_default(documented):
    assert ids(documented.open().search("postgres fridays")) == []
    documented.json("index", "--no-vectors")
    cached = b"".join(path.read_bytes() for path in documented.cache.iterdir())
    assert (b"Celery" in cached, b"Fridays" in cached) == (True, False)


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ('markdown = ["adr/*.md"]', "utf-8"),
        ("Markdown = 'adr\\*.md'\r\n", "utf-16"),
        ('markdown = ["**/*"]', "utf-8-sig"),
    ],
)
def test_a_section_ranks_beside_tickets_and_names_its_file_and_heading(documented, text, encoding):
    configure(documented, text, encoding)
    best = documented.open().related("t-1").results[0]
    assert (best.id, best.file, best.title) == ("adr/001.md#decision", "adr/001.md", "Queue choice › Decision")
    assert best.excerpt.text.startswith("Postgres holds the jobs")
    assert "# no heading" in best.excerpt.text
    assert best.created_at == "2026-01-05T00:00:00Z"


def test_edits_to_documents_and_settings_show_at_once(documented):
    tracker = documented.open()
    configure(documented, 'markdown = ["adr/*.md"]\nmemories = true')
    assert ids(tracker.search("fridays")) == ["memory:deploys"]
    (documented.root / "adr/002.md").write_text("Kafka is too much.")
    assert ids(tracker.search("kafka")) == ["adr/002.md#"]
    configure(documented, "")
    assert ids(tracker.search("kafka fridays")) == []


def test_a_changed_ticket_does_not_make_a_claim_read_the_markdown_again(documented):
    configure(documented, 'markdown = ["adr/*.md"]')
    assert "markdown_it" in documented.run("t-1", PYTHONPROFILEIMPORTTIME="1").stderr
    done = documented.write(*fillers(), ticket("t-1", "Move all jobs to Celery")).run(
        "t-1", PYTHONPROFILEIMPORTTIME="1"
    )
    assert "Postgres holds the jobs" in done.stdout
    assert "markdown_it" not in done.stderr


def test_settings_that_do_nothing_are_pointed_out(documented):
    configure(documented, 'markdown = ["nope/*.md"]\nmemory = true')
    assert len(documented.open().search("jobs").warnings) == 2


@pytest.mark.parametrize(
    ("text", "message"),
    [("\nmemories = yes", "line 2"), ('memories = "no"', "true or false"), ("markdown = 3", "list of globs")],
)
def test_bad_settings_name_the_cause(documented, text, message):
    configure(documented, text)
    with pytest.raises(BdRelatedError, match=message):
        documented.open().search("jobs")


@pytest.mark.parametrize(
    ("text", "sections"),
    [
        ("# Notes\n## Never use flock\n## Port to C# ##\nRoslyn", ["Notes › Never use flock", "Notes › Port to C#"]),
        ("# Queue\nDate: 2026-01-05\n## Status\nAccepted\n## Decision\nRedis", ["Queue › Decision"]),
        ("---\nstatus: superseded by ADR-5\n---\n# Queue\nRedis", ["[superseded by ADR-5] Queue"]),
        ("# Queue\nRedis\n## Status\n\nSuperseded by [ADR-5](5.md)", ["[Superseded by ADR-5] Queue"]),
        ("# Queue\n<!--\n# Draft\n-->\nRedis", ["Queue"]),
        ("# Queue\n```redis``` it is\n## Later\nKafka", ["Queue", "Queue › Later"]),
        ("# Queue\nRedis\nLater\n---\nKafka", ["Queue", "Queue › Later"]),
        ("---\nsummary: Redis it is\n---\n# Queue\n## Status\nHalf moved", ["notes", "Queue › Status"]),
    ],
)
def test_every_statement_is_kept_and_a_withdrawn_record_is_marked(tmp_path, text, sections):
    (path := tmp_path / "notes.md").write_text(text)
    assert [document.title for document in read_markdown(tmp_path, [path])] == sections


@pytest.mark.parametrize("heading", ["Retro 2026-02-30", "Expires 2099-01-01"])
def test_a_date_that_cannot_be_the_day_of_writing_is_passed_over(tmp_path, heading):
    (path := tmp_path / "2026-01-05.md").write_text(f"# {heading}\nText")
    assert [iso(document.created) for document in read_markdown(tmp_path, [path])] == ["2026-01-05T00:00:00Z"]


def test_a_decision_record_is_one_decision(documented):
    configure(documented, 'markdown = ["adr/*.md"]')
    [group] = documented.json("decisions", "--since", "2026-01-01")["groups"]
    assert [decision["id"] for decision in group["decisions"]] == ["adr/001.md#decision"]
