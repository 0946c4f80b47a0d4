import pytest
from factory import day, fillers, ids, ticket

from bd_related import BdRelatedError
from bd_related.sources.records import read_markdown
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
        ("# Queue\n**Status:** Proposed\n\nRedis", ["[Proposed] Queue"]),
        ("# Queue\nRedis\n## Status\nProposed in May\n\nAccepted in June", ["Queue"]),
        ("# Queue\n<!--\n# Draft\n-->\nRedis", ["Queue"]),
        ("# Queue\n```redis``` it is\n## Later\nKafka", ["Queue", "Queue › Later"]),
        ("# Queue\n<details>\nRedis\n</details>\n## Later\nKafka", ["Queue", "Queue › Later"]),
        ("# Queue\n<!-- never closed\n\n## Later\nKafka", ["Queue", "Queue › Later"]),
        ("# Queue\n- Redis\n\n  ## Later\nKafka\n#\n## Last\nNone", ["Queue", "Queue › Later", "Queue › Last"]),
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


def with_files(project, **files):
    for name, text in files.items():
        (project.root / "adr" / f"{name.replace('_', '-').lstrip('n')}.md").write_text(text)
    configure(project, 'markdown = ["adr/*.md"]')
    return project.open()


MADR = """# Shelf codes

## Context and Problem Statement
Each book needs a shelf code.

## Considered Options
- The row number is the shelf code
- Colours

## Decision Outcome
Three letters of the subject, because rows move.

## Links
- [Shelf code study](study.md)
"""


def test_a_decision_record_is_one_result_and_only_its_outcome_is_quoted(documented):
    form = MADR.replace(
        "Three letters of the subject, because rows move.", "Chosen: {the option}, because {the reasons}"
    )
    tracker = with_files(documented, n0002_shelves=MADR, n0000_blank=form, template=MADR)
    [result] = tracker.search("shelf code row number colours").results
    assert result.id == "adr/0002-shelves.md#decision-outcome"
    assert [quote.text for quote in result.quotes] == ["Three letters of the subject, because rows move."]
    assert ids(tracker.search("study")) == []
    assert tracker.related("adr/0002-shelves.md").query["id"] == result.id


def test_several_records_in_one_file_stay_apart(documented):
    record = "## {}\n### Context\nBirds.\n### Decision\nWe keep {}.\n"
    tracker = with_files(documented, log="# Log\n" + record.format("One", "herons") + record.format("Two", "ospreys"))
    found = {result.id: result.excerpt.text for result in tracker.search("birds").results}
    assert found == {"adr/log.md#decision": "We keep herons.", "adr/log.md#decision~2": "We keep ospreys."}


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("---\nstatus: superseded by ADR-0009\n---\n# Old\n", "# New\nStatus: accepted\n"),
        ("| Status | Date |\n|---|---|\n| Superseded by 0009 | 2025-01-19 |\n\n# Old\n", "# New\nStatus: accepted\n"),
        ("# Old\n\n| | |\n|---|---|\n| **Status** | Superseded by 9 |\n", "# New\nStatus: accepted\n"),
        ("# Old\n**Status:** Superseded by [the new one](0009-new.md)\n", "# New\nStatus: accepted\n"),
        ("# Old\n## Status\nAccepted\n\nSuperseded by [9. New](0009-new.md)\n", "# New\nStatus: accepted\n"),
        ("# Old\n## Status\nAccepted\n", "# New\n## Status\nAccepted\n\nSupersedes [5. Old](0005-old.md)\n"),
        ("# Old\nStatus: accepted\n", "---\nstatus: accepted\nsupersedes: ADR-5\n---\n# New\n"),
    ],
)
def test_a_superseded_record_is_marked_and_behind_its_successor(documented, old, new):
    files = {"n0005_old": f"{old}\n## Decision\nWe send herons.", "n0009_new": f"{new}\n## Decision\nOnly email."}
    first, second = with_files(documented, **files).search("herons").results
    assert (first.id, second.superseded_by) == ("adr/0009-new.md#decision",) * 2
    assert second.title.lower().startswith("[superseded")


def test_front_matter_gives_title_date_and_status_and_is_not_quoted(documented):
    text = "---\ntitle: 'Birds: a plan'\ndate: 2025-03-04\nstatus: rejected\nsummary: herons\n---\nFeed them daily."
    [result] = with_files(documented, plan=text).search("herons").results
    assert (result.title, result.created_at[:10]) == ("[rejected] Birds: a plan", "2025-03-04")
    assert [quote.text for quote in result.quotes] == ["Feed them daily."]


def test_a_dated_bullet_is_its_own_statement_with_its_own_date(documented):
    bullets = [f"- {day(n - 300)[:10]}: Fed bird number {n}." for n in range(250)]
    bullets[100] = f"- {day(-200)[:10]}: Herons are never fed at night."
    tracker = with_files(documented, diary="# Diary\n" + "\n".join(bullets))
    excerpt = tracker.search("herons").results[0].excerpt
    assert (excerpt.text, excerpt.date[:10]) == (bullets[100][2:], day(-200)[:10])
    assert ids(tracker.search("herons", as_of=day(-201))) == []


def test_a_glob_through_looping_links_gives_each_real_file_once(project):
    (docs := project.root / "docs").mkdir()
    (docs / "birds.md").write_text("# Birds\nThe heron stays.")
    for name, target in {"up": "..", "here": ".", "again.md": "birds.md", "self.md": "self.md"}.items():
        (docs / name).symlink_to(target)
    (project.write().beads / "related.toml").write_text('markdown = ["**/*.md"]')
    answer = project.open().search("heron")
    assert ids(answer) == ["docs/birds.md#birds"]
    assert ["self.md was skipped" in warning for warning in answer.warnings] == [True]
