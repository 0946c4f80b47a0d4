"""In headless Chromium."""

import re
import shutil

import pytest
from factory import example_records, require, ticket
from git_repository import commit, git
from playwright.sync_api import expect, sync_playwright

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
ATTACK = (
    "Heron 😀 <script>window.hit=1</script><img src=x onerror='window.hit=1'> [a](javascript:window.hit=1) ![b](/b.png)"
)


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    require(program, "Chromium")
    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=QUIET)


@pytest.fixture
def page(browser, serve):
    """Fails on a script error, and on any request that leaves the service."""
    address, process = serve()
    opened, faults = browser.new_page(base_url=address), []
    opened.on("pageerror", faults.append)
    opened.on("request", lambda request: request.url.startswith(address) or faults.append(request.url))
    opened.server = process
    yield opened
    opened.close()
    assert faults == []


def test_search_as_you_type_with_filters_and_a_shareable_link(page):
    page.goto("/")
    page.locator("#q").press_sequentially("idempotency key")
    first = page.locator(".result").first
    expect(first.locator("mark")).to_have_text(["idempotency", "key"])
    expect(first.locator("time")).to_have_text("2026-02-07")
    page.select_option("[name=status]", "open")
    expect(page.locator("main")).to_contain_text("The filters hide")
    page.reload()
    expect(page.locator("#q")).to_have_value("idempotency key")
    expect(page.locator("[name=status]")).to_have_value("open")


def test_the_keyboard_leads_from_a_search_to_a_ticket_and_on(page):
    page.goto("/#/board")
    expect(page.locator(".column")).to_have_count(4)
    page.keyboard.press("/")
    expect(page.locator("#q")).to_be_focused()
    page.keyboard.type("why not Celery")
    expect(page.locator("mark").first).to_have_text("Celery")
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    expect(page.locator("h1")).to_have_text("Pick a job queue")
    page.keyboard.press("d")
    expect(page.locator("h1")).to_have_text("Decisions")


def test_a_ticket_shows_its_three_with_shares_and_tells_declared_from_found(page):
    page.goto("/#/ticket/velo-p7t")
    expect(page.locator("aside .list:not(.also) .result")).to_have_count(3)
    expect(page.locator(".shares").first).to_contain_text(re.compile(r"words \d+%"))
    expect(page.locator("svg line.declared")).to_have_count(1)
    expect(page.locator("svg line.found")).to_have_count(3)


def test_a_ticket_shows_the_numbers_taken_what_bears_on_a_clause_and_its_commits(page, example):
    page.goto("/#/ticket/velo-p7t")
    expect(page.locator(".series")).to_contain_text("0014 is reserved by Monthly passes")
    page.goto("/#/ticket/velo-g5c")
    expect(page.locator(".also .result .clause").first).to_contain_text("This ticket says")
    git(example.root, "init")
    hash = commit(example.root, "velo-y3m: a closed park hides its stations", on=80)
    example.json("index")
    page.goto("/#/ticket/velo-y3m")
    expect(page.locator("[data-field=commit]")).to_contain_text(hash)
    page.goto("/#/search?q=hides its stations")
    expect(page.locator(".result").first.locator("figcaption").last).to_contain_text(f"commit {hash}")


def test_html_and_script_in_a_ticket_stay_text_in_every_view(page, example):
    fields = {"assignee": ATTACK, "labels": [ATTACK], "on": 90}
    example.write(
        ticket("t-<b>1", ATTACK, f"**bold** {ATTACK}", reason=ATTACK, comments=[ATTACK], **fields),
        ticket("t-2", ATTACK, ATTACK, status="in_progress", links=[("related", "t-<b>1")], **fields),
    )
    for view in ("search?q=onerror", "board", "decisions?since=2026-01-01", "ticket/t-%3Cb%3E1"):
        page.goto(f"/#/{view}")
        expect(page.locator(".region:not([aria-busy])")).to_contain_text("<script>window.hit=1</script>")
        assert page.locator("main script, main img, main b, main a[href^=javascript]").count() == 0
        assert set(page.locator("mark").all_inner_texts()) <= {"onerror"}
        assert page.evaluate("window.hit") is None
    expect(page.locator(".markdown strong")).to_have_text("bold")


def test_the_board_is_live_and_can_be_grouped_by_epic(page, example):
    page.goto("/#/board")
    expect(page.locator("[data-id=velo-g5c] .collision")).to_contain_text("velo-h8e")
    expect(page.locator("[data-id=velo-d4w] .blockers")).to_contain_text("velo-c9u")
    example.write(*example_records(), ticket("velo-new", "Feed the heron"))
    expect(page.locator("[data-column=ready]")).to_contain_text("Feed the heron")
    page.get_by_role("button", name="By epic").click()
    expect(page.locator(".lane", has_text="Billing and passes")).to_contain_text("Monthly passes")


def test_decisions_lead_from_an_empty_week_to_the_last_active_one(page):
    page.goto("/#/decisions?since=2027-01-01")
    page.get_by_role("link", name="Show that week").click()
    expect(page.locator(".group", has_text="Station map")).to_contain_text("Took migration 0013")
    page.get_by_label("Since this date").fill("2026-02-01")
    expect(page.locator(".superseded")).to_contain_text("superseded by velo-h9x")


def test_every_view_fits_a_narrow_window_and_the_theme_is_kept(page):
    page.set_viewport_size({"width": 340, "height": 700})
    for view in ("search?q=docks", "board", "board?by=epic", "decisions?since=2026-01-01", "ticket/velo-g5c"):
        page.goto(f"/#/{view}")
        expect(page.locator(".region:not([aria-busy]) .card").first).to_be_visible()
        assert page.evaluate("document.documentElement.scrollWidth") <= 340, view
    page.locator("#theme").click()
    page.reload()
    expect(page.locator("body")).to_have_css("background-color", "rgb(19, 22, 27)")


def test_loading_error_and_offline_states(page):
    held = []
    page.route("**/api/page/board", lambda route: held.append(route))
    page.goto("/#/board")
    expect(page.locator(".loading")).to_be_visible()
    page.goto("/#/ticket/nope")
    expect(page.get_by_role("alert")).to_contain_text("no ticket 'nope'")
    page.server.kill()
    expect(page.locator("#live")).to_have_text("Offline")
