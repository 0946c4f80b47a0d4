"""Decision records and logs as people really head and date them."""

import pytest
from factory import fillers

CONTEXT, DECISION = "Herons raid the ponds every spring.", "The ponds get nets against herons."


@pytest.fixture
def found(project):
    def search(text, name="0001-herons.md"):
        (project.root / name).write_text(text, "utf-8")
        (project.write(*fillers()).beads / "related.toml").write_text('markdown = ["*.md"]')
        return project.open().search("herons ponds").results

    return search


@pytest.mark.parametrize(
    ("context", "decision"),
    [
        ("1. Context", "2. Decision"),
        ("Context", "Decisions"),
        ("Kontext (Context)", "Entscheidung (Decision)"),
        ("Contexto", "Decisión"),
        ("背景 Context", "决策 Decision"),
        ("Контекст", "Решение"),
    ],
)
def test_the_decision_leads_under_any_form_of_its_heading(found, context, decision):
    [result] = found(f"# Herons\n\n## {context}\n\n{CONTEXT}\n\n## {decision}\n\n{DECISION}\n")
    assert [quote.text for quote in result.quotes] == [DECISION]


@pytest.mark.parametrize(("name", "count"), [("0000-template.md", 0), ("0007-mail-template.md", 1)])
def test_a_template_is_left_out_but_not_a_record_about_templates(found, name, count):
    assert len(found(f"# Title\n\n## Context\n\n{CONTEXT}\n\n## Decision\n\n{DECISION}\n", name)) == count


@pytest.mark.parametrize("day", ["2026-03-05", "2026‑03‑05", "2026–03–05"])
def test_a_logs_bullet_has_its_own_date_however_the_dashes_were_typed(found, day):
    results = found(f"# Log\n\n- 2026-01-02: Lights go off at ten.\n- {day}: {DECISION}\n")
    assert results[0].excerpt.date[:10] == "2026-03-05"


def test_a_name_in_the_front_matter_is_the_title(found):
    assert found(f"---\nname: Keeping carp\ntype: project\n---\n{DECISION}\n")[0].title == "Keeping carp"


def test_in_a_log_a_status_is_its_own_entrys_alone(found):
    entries = [("Ponds", "superseded", CONTEXT), ("Nets", "accepted", DECISION)]
    results = found(
        "# Log\n" + "".join(f"\n## {name}\n\nStatus: {status}\n\n{text}\n" for name, status, text in entries)
    )
    assert sorted(result.title for result in results) == ["Log › Nets", "[superseded] Log › Ponds"]


@pytest.mark.parametrize(("status", "mark"), [("~~Accepted~~ Superseded", "Superseded"), ("Abgelehnt", "Abgelehnt")])
def test_a_dead_record_is_marked(found, status, mark):
    [result] = found(f"# Herons\n\n- Status: {status}\n\n## Decision\n\n{DECISION}\n")
    assert result.title.startswith(f"[{mark}]")
