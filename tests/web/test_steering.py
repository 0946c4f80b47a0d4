"""Changing tickets from the page, with a real bd in a real browser."""

import json
import os
import shutil

import httpx
import pytest
from playwright.sync_api import expect

AWKWARD = '--force "it\'s" $(true)\nsecond line'


@pytest.fixture
def page(bd, project, open_page):
    opened = open_page("--write", "--no-vectors", root=project.root)
    opened.goto(opened.server.link)
    expect(opened.locator("#project")).to_have_text(project.root.name)
    return opened


def stored(bd, id):
    """Without `bd show`, which touches the ticket."""
    return next(iter(json.loads(bd(f"bd list --all --json --id {id}"))), None)


def act(page, action, button, **fields):
    page.get_by_role("dialog").get_by_role("button", name=action, exact=True).click()
    expect(page.get_by_role("dialog").get_by_role("button", name=button)).to_be_visible()
    for name, value in fields.items():
        field = page.locator(f"dialog [name={name}]")
        field.select_option(value) if name in ("priority", "status") else field.fill(value)
    page.get_by_role("dialog").get_by_role("button", name=button).click()


def change(page, id, *arguments, **fields):
    page.get_by_label(f"Change {id}").click()
    act(page, *arguments, **fields)
    expect(page.get_by_role("dialog")).to_be_hidden()


def test_every_change_reaches_bd_as_text_and_leaves_last_touched_alone(page, bd, project):
    bd("bd create Other --id demo-z9z")
    touched = (project.beads / "last-touched").read_text()
    page.goto("/#/board")
    change(page, "demo-c3d", "Comment", "Add comment", text=AWKWARD)
    assert [comment["text"] for comment in json.loads(bd("bd comments demo-c3d --json"))] == [AWKWARD]
    change(page, "demo-c3d", "Edit", "Save", title="--force", description="-", priority="0")
    assert [stored(bd, "demo-c3d")[key] for key in ("title", "description", "priority")] == ["--force", "-", 0]
    page.locator("[data-id=demo-c3d]").drag_to(page.locator("[data-column=in_progress]"))
    expect(page.locator("[data-column=in_progress] [data-id=demo-c3d] .age")).to_be_visible()
    page.goto("/#/hierarchy?finished=true")
    change(page, "demo-c3d", "Close", "Close ticket", text=AWKWARD)
    assert stored(bd, "demo-c3d")["close_reason"] == AWKWARD
    change(page, "demo-c3d", "Reopen", "Reopen ticket")
    assert stored(bd, "demo-c3d")["status"] == "open"
    change(page, "demo-a1b", "Delete", "Delete for good")
    assert (stored(bd, "demo-a1b"), project.json("index", "--no-vectors")["archived"]) == (None, 0)
    assert (project.beads / "last-touched").read_text() == touched


def test_a_failure_shows_bds_message_and_keeps_what_was_typed(page, bd):
    bd("bd create Blocker --id demo-z9z && bd dep add demo-c3d demo-z9z")
    page.goto("/#/ticket/demo-c3d")
    page.get_by_role("button", name="Close").click()
    act(page, "Close", "Close ticket", text="Not needed")
    expect(page.get_by_role("alert")).to_contain_text("blocked by open issues")
    expect(page.locator("dialog textarea")).to_have_value("Not needed")
    page.get_by_role("button", name="Close ticket anyway").click()
    expect(page.get_by_role("dialog")).to_be_hidden()
    assert stored(bd, "demo-c3d")["status"] == "closed"


def test_an_agents_change_is_not_overwritten_silently(page, bd):
    page.goto("/#/ticket/demo-c3d")
    page.get_by_role("button", name="Edit").click()
    page.locator("dialog [name=description]").fill("Mine")
    bd("bd update demo-c3d -d 'The agent wrote this' --title 'A new title'")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_role("alert")).to_contain_text("The agent wrote this")
    assert stored(bd, "demo-c3d")["description"] == "The agent wrote this"
    page.get_by_role("button", name="Overwrite with mine").click()
    expect(page.locator("[data-field=description] .markdown")).to_have_text("Mine")
    expect(page.locator("h1")).to_have_text("A new title")


def test_one_key_marks_a_decision_as_seen_and_one_undoes_it(page, project):
    page.goto("/#/review")
    page.locator(".result .title").focus()
    for key, button, waiting in (("s", "Undo", 0), ("u", "Mark as seen", 1)):
        page.keyboard.press(key)
        expect(page.get_by_role("button", name=button)).to_be_visible()
        assert project.json("review")["total"] == waiting


def test_a_write_needs_the_token_and_the_pages_own_origin(serve):
    address, process = serve("--write")
    token = {"Authorization": f"Bearer {process.link.partition('token=')[2]}"}
    own, foreign = {"Origin": address.rstrip("/")}, {"Origin": "http://127.0.0.1:1"}
    with httpx.Client(base_url=address, timeout=60, trust_env=False) as client:
        sent = [
            client.post("/api/page/mark", json={"id": "y3m", "seen": True}, headers=h)
            for h in (own, token, token | foreign, token | own)
        ]
        assert [response.status_code for response in sent] == [401, 403, 403, 204]
        assert client.get("/api/status").status_code == 200


def test_a_close_does_not_silently_replace_the_reason_of_an_agent(page, bd):
    page.goto("/#/ticket/demo-c3d")
    page.get_by_role("button", name="Close").click()
    page.locator("dialog textarea").fill("Not needed")
    bd("bd close demo-c3d -r 'Decided on trigrams'")
    page.keyboard.press("Control+Enter")
    expect(page.get_by_role("alert")).to_contain_text("Decided on trigrams")
    assert stored(bd, "demo-c3d")["close_reason"] == "Decided on trigrams"


def test_a_ticket_that_is_dragged_back_to_ready_can_be_claimed_by_another_agent(page, bd):
    bd("bd update demo-c3d --claim --actor agent-2")
    page.goto("/#/board")
    page.locator("[data-column=in_progress] [data-id=demo-c3d]").drag_to(page.locator("[data-column=ready]"))
    expect(page.locator("[data-column=ready] [data-id=demo-c3d]")).to_be_visible()
    bd("bd update demo-c3d --claim --actor agent-7")
    assert stored(bd, "demo-c3d")["assignee"] == "agent-7"


def test_a_drop_that_would_erase_a_reason_or_cannot_work_opens_the_dialog(page, bd):
    page.goto("/#/board")
    for id, column, said in (("a1b", "ready", "erases the close reason"), ("c3d", "blocked", "another one blocks it")):
        page.locator(f"[data-id=demo-{id}]").drag_to(page.locator(f"[data-column={column}]"))
        expect(page.get_by_role("dialog")).to_contain_text(said)
        page.keyboard.press("Escape")
    assert [stored(bd, id)["status"] for id in ("demo-a1b", "demo-c3d")] == ["closed", "open"]


def test_an_abandoned_edit_is_pointed_out_and_a_deletion_says_what_it_affects(page, bd):
    bd("bd create Child --parent demo-c3d")
    page.goto("/#/ticket/demo-c3d")
    page.get_by_role("button", name="Edit").click()
    page.locator("dialog [name=title]").fill("Abandoned")
    page.keyboard.press("Escape")
    page.get_by_role("button", name="Edit").click()
    page.get_by_role("button", name="Discard").click()
    expect(page.locator("dialog [name=title]")).not_to_have_value("Abandoned")
    page.get_by_role("dialog").get_by_role("button", name="Delete", exact=True).click()
    expect(page.get_by_role("dialog")).to_contain_text("1 ticket below it will have no parent")
    page.get_by_role("button", name="Delete for good").click()
    expect(page.locator("h1")).to_have_text("Board")


def test_the_columns_ready_agrees_with_bd(page, bd):
    bd("bd create Later -t epic --id demo-e1 --defer 2099-01-01 && bd create Now -t epic --id demo-e2")
    bd("bd create Child --parent demo-e1 && bd create Fallback --id demo-f1")
    bd("bd dep add demo-f1 demo-c3d --type conditional-blocks")
    page.goto("/#/board")
    expect(page.locator("[data-column=blocked] [data-id=demo-f1]")).to_be_visible()
    shown = page.locator("[data-column=ready] > ol > li").evaluate_all("cards => cards.map((card) => card.dataset.id)")
    assert sorted(shown) == sorted(ticket["id"] for ticket in json.loads(bd("bd ready --json")))


def test_a_claim_that_leaves_the_status_alone_is_noticed_and_a_held_key_or_cancel_loses_no_warning(page, bd):
    bd("bd update demo-c3d --status in_progress")
    page.goto("/#/ticket/demo-c3d")
    page.get_by_role("button", name="Close").click()
    page.locator("dialog textarea").fill("Not needed")
    bd("bd update demo-c3d --assignee agent-9")
    page.keyboard.down("Control")
    page.keyboard.down("Enter")
    expect(page.get_by_role("alert")).to_contain_text("agent-9")
    page.keyboard.down("Enter")
    page.keyboard.up("Enter")
    page.keyboard.up("Control")
    page.get_by_role("button", name="Cancel").click()
    page.get_by_role("button", name="Show").click()
    page.get_by_role("button", name="Close ticket").click()
    expect(page.get_by_role("alert")).to_contain_text("agent-9")
    assert stored(bd, "demo-c3d")["status"] == "in_progress"


def test_a_close_reason_is_erased_only_after_a_warning_and_the_ticket_can_then_be_claimed(page, bd):
    bd("bd update demo-a1b --assignee agent-2")
    page.goto("/#/ticket/demo-a1b")
    page.get_by_role("button", name="Edit").click()
    act(page, "Edit", "Save", status="open")
    expect(page.get_by_role("alert")).to_contain_text("exponential backoff")
    page.get_by_role("dialog").get_by_role("button", name="Reopen", exact=True).click()
    bd("bd reopen demo-a1b && bd close demo-a1b -r 'Decided on jitter'")
    page.get_by_role("button", name="Reopen ticket").click()
    expect(page.get_by_role("alert")).to_contain_text("Decided on jitter")
    page.get_by_role("button", name="Reopen ticket anyway").click()
    expect(page.get_by_role("dialog")).to_be_hidden()
    bd("bd update demo-a1b --claim --actor agent-7")


def test_text_outlasts_another_tab_and_a_reload(page, bd):
    page.goto("/#/ticket/demo-c3d")
    page.get_by_role("button", name="Comment").click()
    page.locator("dialog textarea").fill("Half a thought")
    page.reload()
    expect(page.locator("dialog textarea")).to_have_value("Half a thought")
    act(page, "Edit", "Save", priority="1")
    expect(page.locator("#unsaved")).to_contain_text("Comment on demo-c3d")
    expect(page.locator("#messages").get_by_role("link")).to_have_text("demo-c3d")


def test_a_save_is_refused_when_bd_cannot_say_how_the_ticket_stands(bd, project, open_page, tmp_path):
    (wrapper := tmp_path / "bin/bd").parent.mkdir()
    wrapper.write_text(
        f'#!/bin/sh\n[ -e {tmp_path}/down ] && [ "$1" != update ] && exit 1\nexec {shutil.which("bd")} "$@"'
    )
    wrapper.chmod(0o755)
    page = open_page("--write", "--no-vectors", root=project.root, PATH=f"{wrapper.parent}:{os.environ['PATH']}")
    page.goto(page.server.link)
    page.goto("/#/ticket/demo-c3d")
    page.get_by_role("button", name="Edit").click()
    page.locator("dialog [name=description]").fill("Mine")
    (tmp_path / "down").touch()
    bd("bd update demo-c3d -d 'The agent wrote this'")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_role("alert")).to_contain_text("nothing was saved")
    expect(page.locator("#live")).to_have_text("Not live")
    assert stored(bd, "demo-c3d")["description"] == "The agent wrote this"


def test_a_person_files_tickets_and_changes_blockers_and_epics(page, bd, project):
    bd("bd create Birds -t epic --id demo-e1 && bd create Fish -t epic --id demo-e2 && bd create Fees --id demo-f1")
    bd("bd close demo-f1 -r 'Full refunds work. Partial ones are still open.' && bd update demo-c3d --add-label old")
    touched = (project.beads / "last-touched").read_text()
    page.goto("/#/review")
    page.get_by_role("button", name="Follow up").click()
    act(page, "File a ticket", "File ticket", title="Partial refunds")
    expect(page.get_by_role("button", name="Follow up")).to_be_hidden()
    page.set_viewport_size({"width": 1300, "height": 1400})
    page.goto("/#/board?by=epic")
    change(page, "demo-e1", "File a ticket", "File ticket", title="Herons")
    change(page, "demo-e1.1", "Blockers", "Add blocker", text="c3d")
    lane, card = page.locator("[data-key=demo-e2]"), page.locator("[data-id='demo-e1.1']")
    card.drag_to(page.locator("[data-key=demo-e1] [data-column=ready]"), source_position={"x": 5, "y": 5})
    expect(page.get_by_role("alert")).to_contain_text("it waits for demo-c3d")
    page.get_by_label("Dismiss").first.click()
    page.get_by_label("Change demo-e1.1").click()
    page.get_by_role("button", name="Blockers").click()
    page.get_by_label("Remove demo-c3d").click()
    expect(page.locator("[data-column=ready] [data-id='demo-e1.1']")).to_be_visible()
    card.drag_to(lane.locator("[data-column=ready]"), source_position={"x": 5, "y": 5})
    expect(lane).to_contain_text("Herons")
    assert (project.beads / "last-touched").read_text() == touched
    bd("bd label remove demo-c3d old && bd label add demo-c3d new")
    expect(page.locator("[name=label]")).to_have_text("Any labelnew")
