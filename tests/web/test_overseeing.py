"""The review and the verdicts on the page."""

import pytest
from factory import example_records, ticket
from playwright.sync_api import expect


@pytest.fixture
def page(open_page):
    opened = open_page("--write", "--no-vectors")
    opened.goto(opened.server.link)
    expect(opened.locator("#project")).to_have_text("example")
    return opened


def test_one_key_pins_mutes_or_retracts_and_the_page_lists_them(page, example):
    page.goto("/#/ticket/velo-e8m")
    expect(page.locator("h1")).to_be_visible()
    page.keyboard.press("p")
    expect(page.locator("header .verdict")).to_contain_text("pinned")
    page.goto("/#/ticket/velo-k6i")
    expect(page.locator("aside .result").first).to_contain_text("pinned")
    page.goto("/#/search?q=why not Celery")
    page.locator(".result .title").first.focus()
    page.keyboard.press("x")
    page.locator("dialog textarea").fill("We outgrew it")
    page.keyboard.press("Control+Enter")
    expect(page.locator(".result").first).to_contain_text("We outgrew it")
    page.keyboard.press("v")
    expect(page.locator(".verdict strong")).to_have_text(["retracted", "pinned"])
    page.get_by_role("button", name="Undo").last.click()
    expect(page.locator(".verdict strong")).to_have_text(["retracted"])
    assert example.json("show", "e8m")["verdict"] is None


def test_a_mark_can_be_undone_after_back_and_the_routine_rest_goes_in_one_step(page, example):
    total = example.json("review")["total"]
    page.goto("/#/review")
    title = page.locator(".result .title").first
    title.focus()
    page.keyboard.press("s")
    expect(page.locator(".seen")).to_have_count(1)
    title.click()
    expect(page.locator(".ticket")).to_be_visible()
    page.go_back()
    expect(page.locator(".result").first).to_contain_class("seen")
    page.keyboard.press("u")
    expect(page.locator(".seen")).to_have_count(0)
    page.get_by_role("button", name="Mark them all").click()
    expect(page.locator(".fold")).to_be_hidden()
    assert example.json("review")["total"] == example.json("review")["risky"] < total
    page.get_by_role("button", name="Take that back").click()
    expect(page.locator(".fold")).to_be_visible()
    page.get_by_label("Up to").fill("2020-01-01")
    expect(page.locator(".notice")).to_contain_text(f"hides {total} more")


def test_an_answers_warnings_are_shown_with_links(page):
    page.goto("/#/search?q=velo-p7x")
    expect(page.locator(".warning").get_by_role("link", name="velo-p7t")).to_be_visible()


def test_the_focus_follows_a_card_that_moves_and_stays_near_one_that_goes(page, example):
    example.write(*example_records(), ticket("velo-new", "Feed the heron", priority=0))
    page.goto("/#/board")
    page.locator("[data-id=velo-new] .title").focus()
    example.write(*example_records(), ticket("velo-new", "Feed the heron", status="in_progress"))
    expect(page.locator("[data-column=in_progress] [data-id=velo-new] .title")).to_be_focused()
    example.write(*example_records())
    expect(page.locator("[data-id=velo-new]")).to_be_hidden()
    expect(page.locator("[data-column=in_progress] .title:focus")).to_have_count(1)


def test_a_phone_can_jump_to_a_column_and_to_related(page):
    page.set_viewport_size({"width": 360, "height": 500})
    for view, name, target in (
        ("board", "Closed", "[data-column=closed] h3"),
        ("ticket/velo-p7t", "Related", "aside > h2"),
    ):
        page.goto(f"/#/{view}")
        page.locator(".jumps").get_by_role("link", name=name).click()
        expect(page.locator(target).first).to_be_in_viewport()
