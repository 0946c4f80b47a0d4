"""Changing tickets from the page, with a real bd in a real browser."""

import json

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
