import pytest
from factory import fillers, ids, ticket

from bd_related import BdRelatedError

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
    assert not any(b"Fridays" in path.read_bytes() for path in documented.cache.iterdir())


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
