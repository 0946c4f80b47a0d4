"""In headless Chromium."""

import re
import signal

import pytest
from factory import example_records, ticket
from git_repository import commit, git
from playwright.sync_api import expect

ATTACK = (
    "Heron 😀 <script>window.hit=1</script><img src=x onerror='window.hit=1'> [a](javascript:window.hit=1) ![b](/b.png)"
)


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
    expect(page.locator(".column")).to_have_count(5)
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
    expect(page.locator(".result").first.locator("figcaption", has_text=f"commit {hash}")).to_be_visible()


def test_html_and_script_in_a_ticket_stay_text_in_every_view(page, example):
    fields = {"assignee": ATTACK, "labels": [ATTACK], "on": 90}
    example.write(
        ticket("t-<b>1", ATTACK, f"**bold** {ATTACK}", reason=ATTACK, comments=[ATTACK], **fields),
        ticket("t-2", ATTACK, ATTACK, status="in_progress", links=[("related", "t-<b>1")], **fields),
    )
    for view in ("search?q=onerror", "board", "hierarchy", "review", "decisions?since=2026-01-01", "ticket/t-%3Cb%3E1"):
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
    for view in (
        "search?q=docks",
        "board",
        "board?by=epic",
        "hierarchy",
        "review",
        "decisions?since=2026-01-01",
        "ticket/velo-g5c",
    ):
        page.goto(f"/#/{view}")
        expect(page.locator(".region:not([aria-busy]) .card").first).to_be_visible()
        assert page.evaluate("document.documentElement.scrollWidth") <= 340, view
    page.locator("#theme").click()
    page.reload()
    expect(page.locator("body")).to_have_css("background-color", "rgb(19, 22, 27)")


def test_loading_error_and_offline_states(page):
    held = []
    page.route(re.compile("/api/page/board"), lambda route: held.append(route))
    page.goto("/#/board")
    expect(page.locator("#project")).to_have_text("example")  # a later request has been answered
    expect(page.locator(".loading")).to_be_visible()
    assert held
    page.goto("/#/ticket/nope")
    expect(page.get_by_role("alert")).to_contain_text("no ticket 'nope'")
    page.server.kill()
    expect(page.locator("#live")).to_have_text("Offline")


def many(example, count=90):
    records = [
        ticket(f"t-{n}", f"Heron {n}", reason=f"Pond {n} keeps {'very ' * n}deep water.", on=n) for n in range(count)
    ]
    records = [
        record | {"description": " ".join(f"w{n}x{k}".translate(LETTERS) for k in range(20))}
        for n, record in enumerate(records)
    ]
    example.write(*records)
    return records


LETTERS = str.maketrans("0123456789", "bcdfghjklm")


def top_of(locator):
    return round(locator.bounding_box()["y"])


def test_back_and_reload_return_to_the_place_the_results_and_the_focus(page, example):
    many(example)
    page.goto("/#/search?q=heron")
    page.get_by_role("button", name="Show more").click()
    link = page.locator(".result .title").nth(35)
    link.focus()
    before = top_of(link)
    page.keyboard.press("Enter")
    expect(page.locator("mark.quoted")).to_be_in_viewport()
    for step in (page.go_back, page.reload):
        step()
        expect(link).to_be_focused()
        assert top_of(link) == before


def test_a_change_leaves_the_text_the_selection_and_opened_details_alone(page, example):
    records = many(example)
    page.goto("/#/decisions?since=2025-01-01&order=date")
    quote = page.locator("[data-key=t-50] blockquote")
    quote.scroll_into_view_if_needed()
    quote.select_text()
    before, selected = top_of(quote), page.evaluate("String(getSelection())")
    example.write(*records, ticket("t-new", "Egret", reason="Egrets must be counted.", on=200))
    expect(page.locator("main")).to_contain_text("Egrets must be counted")
    assert (top_of(quote), page.evaluate("String(getSelection())")) == (pytest.approx(before, abs=1), selected)
    page.goto("/#/ticket/t-3")
    page.get_by_text("Raw text").first.click()
    records[3]["comments"] = [{"text": "Seen again", "created_at": records[9]["created_at"]}]
    example.write(*records)
    expect(page.locator("[data-field=comment]")).to_be_visible()
    expect(page.locator("details.raw[open]")).to_have_count(1)


def test_the_top_bar_tells_of_a_hung_service_and_everything_recovers(page, example):
    many(example)
    page.goto("/#/decisions?since=2025-01-01")
    page.locator("[data-key=t-5]").scroll_into_view_if_needed()
    page.server.send_signal(signal.SIGSTOP)
    try:
        expect(page.locator("#live")).to_have_text("Not answering")
        expect(page.locator("#live")).to_be_in_viewport()
        example.write(ticket("t-1", "Egret", labels=["waders"]), *many(example)[2:])
    finally:
        page.server.send_signal(signal.SIGCONT)
    expect(page.locator("[name=label]")).to_contain_text("waders")
    expect(page.locator("#live")).to_have_text("Live")


def test_stars_ids_and_dates_are_shown_as_the_reader_expects(page, example):
    text = "Up to 2**20 or 3**4 in src/**/*.png at viewport*5 or h*2, if __name__ is set; see t-2."
    late = ticket("t-1", "Limits", text, reason=text) | {"closed_at": "2026-03-03T01:28:00Z"}
    example.write(late, ticket("t-2", "Other"))
    for view, place in (
        ("ticket/t-1", "[data-field=description] .markdown"),
        ("decisions?since=2026-03-02", "blockquote"),
    ):
        page.goto(f"/#/{view}")
        expect(page.locator(place).first).to_have_text(text)
        expect(page.locator(place).first.get_by_role("link")).to_have_text("t-2")
        expect(page.locator("main")).to_contain_text("2026-03-02")


def test_filters_apply_to_an_empty_search_and_to_the_board(page):
    page.goto("/#/search?status=in_progress")
    expect(page.locator(".result")).to_have_count(3)
    page.goto("/#/board?agent=agent-3")
    expect(page.locator("[data-column=in_progress] > ol > li")).to_have_count(1)


def test_the_keys_move_between_columns(page):
    page.goto("/#/board")
    page.locator("[data-column=ready] .title").first.focus()
    page.keyboard.press("l")
    expect(page.locator("[data-column=blocked] .title").first).to_be_focused()


def test_without_write_the_page_offers_the_command(page):
    page.goto("/#/ticket/velo-p7t")
    page.get_by_role("button", name="Comment").click()
    page.get_by_role("textbox").fill("--force it's")
    expect(page.locator("dialog code")).to_have_text("bd comments add -- velo-p7t '--force it'\\''s'")
    assert page.request.post("/api/page/change", data={"id": "velo-p7t", "action": "delete"}).status == 405
