from datetime import timedelta

import pytest
from factory import day, example_records, fillers, ids, scores, ticket

from bd_related import UnknownTicketError
from bd_related.retrieval.candidates import claim_candidates
from bd_related.retrieval.claim import claim_of
from bd_related.retrieval.ranker import rank, shipped_weights

CLAIM = ticket("t-q", "Uploader retry backoff", "The uploader gives up after a timeout.", on=20)


def confidences(answer):
    return {result.id: result.confidence for result in answer.results}


@pytest.mark.parametrize("vectors", [True, False])
def test_the_migration_story(example, vectors):
    numbers = example.open(vectors=vectors).related("velo-p7t").numbers
    assert [(holder.number, holder.state, holder.ticket.id) for holder in numbers.holders] == [
        ("0013", "taken", "velo-y3m"),
        ("0014", "reserved", "velo-c9u"),
    ]
    assert numbers.next == "0015"


def test_a_search_that_shares_no_word_is_found_by_meaning(example):
    assert "velo-k4k" not in ids(example.open().search("location history retention"))
    assert "velo-k4k" in ids(example.open(vectors=True).search("location history retention", 3))


def test_one_sentence_on_another_subject_counts_by_its_own_meaning(example):
    routine = "Rotated the staging certificates and renamed the deploy job. The nightly backup now runs at four. " * 3
    aside = ticket("velo-new", "TLS rotation", reason=f"{routine}Dogs may not be carried in the basket.", on=81)
    example.write(*example_records(), aside).json("index")
    results = example.open(vectors=True).search("pets on board", 50, explain=True).results
    weights = shipped_weights()["search"].signals
    [shares] = [result.signals for result in results if result.id == "velo-new"]
    sentence, passage = (shares.get(name, 0) / weights[name] for name in ("meaning", "decision_meaning"))
    assert sentence > 1.5 * passage


def test_a_ticket_without_a_vector_can_rank_first(example):
    twin = ticket("velo-new", "Remarks that riders leave after a ride", reason="A remark is a nullable column.", on=81)
    tracker = example.write(*example_records(), twin).open(vectors=True)
    assert ids(tracker.related("velo-p7t"))[0] == "velo-new"
    assert ids(tracker.search("where is ride feedback stored, nullable remark"))[0] in ("velo-new", "velo-p7t")
    assert ids(tracker.related("velo-new"))[0] == "velo-p7t"


def test_a_word_that_occurs_nowhere_does_not_spoil_a_search(example):
    assert ids(example.open().search("idempotency xyzzy key"))[0] == "velo-k1v"


@pytest.mark.parametrize("vectors", [True, False])
def test_nothing_is_strong_when_nothing_is_about_the_subject(example, vectors):
    alien = ticket("velo-x", "Tune the harpsichord", "Meantone temperament for the new concert.", on=82)
    tracker = example.write(*example_records(), alien).open(vectors=vectors)
    assert "strong" not in confidences(tracker.related("velo-x")).values()
    assert "strong" not in confidences(tracker.search("which sourdough starter does the bakery use")).values()


@pytest.mark.parametrize(("size", "matching"), [(0, 0), (1, 1), (2, 1), (2, 2), (4, 2), (4, 4)])
def test_in_a_tiny_tracker_a_match_beats_a_non_match(project, size, matching):
    records = [r | {"notes": "heron" * (n < matching)} for n, r in enumerate(fillers()[:size])]
    tracker = project.write(*records).open()
    assert sorted(ids(tracker.search("heron"))) == [r["id"] for r in records[:matching]]
    if records:
        assert sorted(ids(tracker.related("t-f0"))) == [r["id"] for r in records[1:matching]]
    assert project.json("index")["tickets"] == size
    assert sorted(ids(project.open(vectors=True).search("heron"))[:matching]) == [r["id"] for r in records[:matching]]


@pytest.mark.parametrize("vectors", [True, False])
@pytest.mark.parametrize(
    ("title", "confidence"), [("Add a retry policy to the uploader", "strong"), ("Add a new login page", "weak")]
)
def test_two_tickets_are_enough_to_tell_strong_from_weak(project, vectors, title, confidence):
    project.write(
        ticket("t-1", title, reason="Went with the simple way"), ticket("t-2", "Add new uploader retry on 429")
    )
    project.json("index")
    assert confidences(project.open(vectors=vectors).related("t-2")) == {"t-1": confidence}


@pytest.mark.parametrize(
    "closing",
    [
        {"reason": "", "links": [("supersedes", "t-new")]},
        {"reason": "", "links": [("duplicates", "t-new")]},
        {"reason": "Superseded by t-new"},
        {"reason": "Obsolete, superseded by the new design in T-NEW"},
        {"reason": "This is a duplicate of t-new."},
        {"reason": "验收不通过；由 t-new 接替。"},
        {"reason": "Closed as a duplicate of t-new."},
        {"reason": "", "links": [("supersedes", "t-mid")]},
    ],
)
def test_the_ticket_that_holds_leads_and_the_old_one_names_it(project, closing):
    old = ticket("t-old", "Uploader retry backoff is fixed", **closing)
    middle = ticket("t-mid", "Interim", reason="", links=[("supersedes", "t-new")])
    tracker = project.write(*fillers(), CLAIM, old, middle, ticket("t-new", "Use a queue", reason="Queue it")).open()
    for answer in (tracker.related("t-q"), tracker.search("backoff fixed")):
        assert [(r.id, r.superseded_by) for r in answer.results[:2]] == [("t-new", None), ("t-old", "t-new")]


@pytest.mark.parametrize(
    ("old", "new", "holds"),
    [
        ("Kept", "Cedar now. Supersedes t-old.", "t-new"),
        ("Not a duplicate of t-new", "Cedar", None),
        ("The tubs were replaced by bins, as in t-new", "Cedar", None),
        ("Removed duplicate rows in t-new", "Cedar", None),
    ],
)
def test_only_wording_about_the_ticket_itself_supersedes_it(project, old, new, holds):
    project.write(ticket("t-old", "Plastic", reason=old), ticket("t-new", "Wood", reason=new))
    assert project.open().search("plastic").results[-1].superseded_by == holds


def test_a_name_shaped_like_an_id_is_found_whole_and_by_its_last_part(project):
    project.write(
        *fillers(), ticket("t-1", "Invoices", "They move into t-auth."), ticket("t-2", "See t-abc"), ticket("t-abc")
    )
    tracker = project.open()
    for text in ("auth", "t-auth"):
        assert [result.excerpt.text for result in tracker.search(text).results] == ["They move into t-auth."]
    assert ids(tracker.search("abc")) == ["t-abc"]


def test_a_hundred_near_identical_tickets_take_one_place(project):
    copies = [ticket(f"t-c{n}", f"Uploader timeout in run {n}", f"Retry backoff failed at {n}a7f") for n in range(100)]
    others = ticket("t-a", "Uploader limits"), ticket("t-b", "Backoff jitter")
    answer = project.write(*fillers(), CLAIM, *copies, *others).open().related("t-q")
    assert sorted(id[:3] for id in ids(answer)) == ["t-a", "t-b", "t-c"]
    assert any("stands for 99 more like it" in result.why for result in answer.results)


def test_a_short_ranking_is_the_start_of_a_long_one(example):
    tracker = example.open(vectors=True)
    for record in example_records()[::4]:
        for n in (1, 3):
            assert tracker.related(record["id"], n).results
            assert scores(tracker.related(record["id"], n)) == scores(tracker.related(record["id"], 50))[:n]
            assert scores(tracker.search(record["title"], n)) == scores(tracker.search(record["title"], 50))[:n]


def test_ancestors_and_children_are_never_results_and_cycles_are_harmless(project):
    family = [
        CLAIM | ticket("t-q", CLAIM["title"], links=[("parent-child", "t-p"), ("blocks", "t-s")]),
        ticket("t-p", "Uploader", links=[("parent-child", "t-g")]),
        ticket("t-g", "Uploader backoff", links=[("parent-child", "t-p")]),
        ticket("t-k", "Uploader retry", links=[("parent-child", "t-q")]),
        ticket("t-s", "Backoff", reason="", links=[("parent-child", "t-p"), ("blocks", "t-q"), ("supersedes", "t-z")]),
        ticket("t-z", "Other", reason="", links=[("supersedes", "t-s"), ("blocks", "t-gone")]),
    ]
    results = project.write(*family).open().related("t-q").results
    assert [(result.id, result.superseded_by) for result in results] == [("t-s", None)]
    assert project.json("decisions", "--since", "2026-01-01")["groups"] == []


def test_the_best_unlinked_ticket_gets_a_place_and_unlinked_leaves_out_the_rest(project):
    claim = ticket(
        "t-q", CLAIM["title"], "After t-l0, for a timeout.", links=[("blocks", f"t-l{n}") for n in (1, 2, 3)], on=20
    )
    linked = [
        ticket(f"t-l{n}", f"Uploader retry backoff {word}", f"On timeout, {word} the {word}ger.", on=20)
        for n, word in enumerate(["cap", "log", "ui", "doc"])
    ]
    found = ticket("t-u", "Uploader backoff", "It doubles after a timeout, or whenever storage throttles.", on=9)
    tracker = project.write(*fillers(), claim, *linked, found).open()
    assert [result.linked for result in tracker.related("t-q").results] == [True, True, False]
    view = tracker.view()[0]
    unkept = rank(view, claim_candidates(view, claim_of(view, view.snapshot.row_of("t-q"))), 3, keep_place=False)
    assert "t-u" not in [view.snapshot.id(result.row) for result in unkept]
    assert ids(tracker.related("t-q", unlinked=True)) == ["t-u"]


def test_a_search_for_an_id_finds_the_ticket_and_then_those_that_name_it(project):
    naming = ticket("t-2", comments=["Unrelated remark here", "Caused by t-a1b and t-gone"])
    tracker = project.write(*fillers(), ticket("t-a1b", "Heron"), naming).open()
    assert ids(tracker.search("t-a1b")) == ["t-a1b", "t-2"]
    assert ids(tracker.search("T-A1B", 10**30)) == ["t-a1b", "t-2"]
    assert ids(tracker.search("a1b")) == ["t-a1b"]
    assert [result.excerpt.text for result in tracker.search("t-gone").results] == ["Caused by t-a1b and t-gone"]


@pytest.mark.parametrize(
    ("filters", "kept"),
    [
        ({"status": "closed"}, ["t-1"]),
        ({"status": "open,in-progress"}, ["t-2", "t-3"]),
        ({"type": "Bug"}, ["t-2"]),
        ({"label": ["db", "API"]}, ["t-3"]),
        ({"since": day(5)}, ["t-3"]),
    ],
)
def test_filters_say_how_many_matches_they_hid(project, filters, kept):
    third = ticket("t-3", "Heron food", status="in_progress", labels=["api", "db"], on=9)
    project.write(
        ticket("t-1", "Heron", reason="", labels=["db"]), ticket("t-2", "Heron nest", issue_type="bug"), third
    )
    answer = project.open().search("heron", **filters)
    assert (sorted(ids(answer)), answer.hidden) == (kept, 3 - len(kept))


def test_a_filter_that_no_ticket_meets_is_pointed_out(example):
    answer = example.open().search("docks", status="opne", since=timedelta(days=9999))
    assert answer.warnings == ["no ticket has the status 'opne'"]


def test_the_signals_account_for_the_whole_score_unless_a_rule_lifted_it(example):
    tracker = example.open(vectors=True)
    answers = tracker.related("velo-g5c", explain=True), tracker.search("how do docks talk to the server", explain=True)
    results = [result for answer in answers for result in answer.results]
    lifted = [any(reason.startswith("replaces") for reason in result.why) for result in results]
    assert ["replaces" in result.signals for result in results] == lifted
    assert False in lifted
    assert [sum(result.signals.values()) for result in results] == pytest.approx([1] * len(results), abs=0.01)


def test_a_signals_share_is_its_weight_times_its_value(project):
    records = ticket("t-1", "Heron"), ticket("t-2", "Heron nests and heron food", reason="Reeds")
    best = project.write(*fillers(), *records).open().search("heron", explain=True).results[0]
    weight = shipped_weights()["search_without_vectors"].signals["coverage"]  # its value is 1: no word is missing
    assert best.signals["coverage"] == pytest.approx(weight / best.score, abs=0.001)


@pytest.fixture
def lookalikes(project):
    return project.write(*map(ticket, ["My_app-a1b", "My_app-a1b.1", "My_app-a1c", "ops-x7z9"])).open()


@pytest.mark.parametrize(
    ("typed", "meant"),
    [("a1b", "My_app-a1b"), ("my_app-A1C", "My_app-a1c"), ("7z", "ops-x7z9"), ("ops-x7", "ops-x7z9")],
)
def test_a_partial_id_is_resolved(lookalikes, typed, meant):
    assert lookalikes.related(typed).query["id"] == meant


@pytest.mark.parametrize(
    ("typed", "message"),
    [("a1", "ambiguous: My_app-a1b, My_app-a1b.1, My_app-a1c"), ("ops-x7z8", "nearest ID is ops-x7z9")],
)
def test_an_unclear_id_lists_the_candidates(lookalikes, typed, message):
    with pytest.raises(UnknownTicketError, match=message):
        lookalikes.related(typed)


def test_a_search_says_which_short_words_matched_and_when_it_has_none_to_look_for(project):
    tracker = project.write(*fillers(), ticket("t-1", "Drop jj")).open()
    assert tracker.search("drop jj", status=None).results[0].why == ["shares: jj, drop"]
    assert "too common" in tracker.search("why not").warnings[0]


@pytest.mark.parametrize("pointer", ["COVERED: t-new", "See t-new", "Handled in t-new.", "Folded into t-new", "t-new"])
def test_a_bare_pointer_leads_to_its_target_and_is_not_quoted(project, pointer):
    old = ticket("t-old", CLAIM["title"], "The task.", reason=pointer)
    answer = project.write(*fillers(), CLAIM, old, ticket("t-new", "Queue", reason="Queue it")).open().related("t-q")
    assert ids(answer)[:2] == ["t-new", "t-old"]
    assert [quote.text for quote in answer.results[1].quotes] == ["The task."]


@pytest.mark.parametrize(
    "line",
    [
        "2026-03-01T10:00:{n:02}Z INFO worker-{n} request_id=4c73{n}b3 status=204 took {n}ms",
        "    at Pool.acquire{n} (/srv/node_modules/pool/index.js:{n}:7)",
        "test storage::blocks::case_{n} ... ok",
        '10.0.0.{n} - - "GET /health/{n} HTTP/1.1" 200 {n}',
    ],
)
def test_a_pasted_log_changes_no_ranking(project, line):
    right = ticket("t-1", "Uploader retry backoff cap", reason="Capped at a minute.")
    others = [*fillers(), CLAIM, ticket("t-2", "Uploader limits"), ticket("t-3", "Timeout of exports")]
    without = scores(project.write(right, *others).open().related("t-q"))
    logged = right | {"notes": "\n".join(line.format(n=n) for n in range(60))}
    assert scores(project.write(logged, *others).open().related("t-q")) == without


def test_of_a_crowd_the_latest_is_shown_and_the_others_are_listed(project):
    words = "Uploader retry backoff for shard {}"
    crowd = [ticket(f"t-{n}", words.format(n), reason=f"Took slot {n} for the shard.", on=n) for n in (13, 14, 11, 12)]
    tracker = project.write(*fillers(), CLAIM | {"created_at": day(11)}, *crowd).open()
    [result] = tracker.related("t-q").results
    assert (result.id, result.folded) == ("t-14", ["t-11", "t-12", "t-13"])
    assert ids(tracker.search("shard 12")) == ["t-12"]


TEMPLATE = "Steps to reproduce are attached below. Please run the whole regression checklist before closing."


@pytest.mark.parametrize("vectors", [True, False])
@pytest.mark.parametrize(
    ("claimed", "other"),
    [
        (["Build a basic login page"], ["Build basic uploader retry on 429"]),
        (["Einfache Anmeldeseite erstellen"], ["Einfache Wiederholung erstellen"]),
        (["Crear una página básica de acceso"], ["Crear una cola básica de reintentos"]),
        (["实现简单的登录页面"], ["实现简单的上传重试"]),
        (["[frontend] Login"], ["[frontend] Uploader"]),
        (["fix(webapp): login"], ["fix(webapp): uploader"]),
        (["Login 4711"], ["Uploader 4711"]),
        (["Login report"], ["Report of uploads"]),
        (["Login", TEMPLATE], ["Uploader", TEMPLATE]),
    ],
)
def test_a_template_a_tag_a_number_or_an_everyday_word_is_not_strong(project, vectors, claimed, other):
    project.write(ticket("t-1", *other, reason="Went with the simple way"), ticket("t-2", *claimed, on=1.6))
    project.open(vectors=vectors).index()
    assert confidences(project.open(vectors=vectors).related("t-2")) == {"t-1": "weak"}


def test_one_everyday_word_of_a_search_is_not_strong(example):
    vendor = ticket(
        "velo-v", "Choose a locker vendor", reason="Decided: the local one, because hinges arrive in a day."
    )
    example.write(*example_records(), vendor).json("index")
    assert confidences(example.open(vectors=True).search("why did we choose Haskell"))["velo-v"] == "weak"


@pytest.mark.parametrize(
    "reversal",
    ["Uploader retries no longer use exponential backoff; they wait ten seconds.", "Dropped the exponential backoff."],
)
def test_a_later_reversal_leads_without_an_edge(project, reversal):
    old = ticket(
        "t-old", CLAIM["title"], CLAIM["description"], reason="Uploader retries use exponential backoff.", on=8
    )
    new = ticket("t-new", "Slow uploader on Mondays", "The uploader idles after a timeout.", reason=reversal, on=10)
    tracker = project.write(*fillers(), CLAIM, old, new).open()
    for answer in (tracker.related("t-q"), tracker.search("uploader retry backoff", status="closed")):
        assert [(result.id, result.closed_at[:10]) for result in answer.results] == [
            ("t-new", "2026-01-11"),
            ("t-old", "2026-01-09"),
        ]
    assert "may reverse t-old" in tracker.related("t-q").results[0].why


@pytest.mark.parametrize(
    "reversal", ["We no longer use exponential backoff.", "Reverted t-old. It waits ten seconds between attempts."]
)
def test_a_reversal_on_a_ticket_about_something_else_leads(project, reversal):
    old = ticket(
        "t-old", CLAIM["title"], CLAIM["description"], reason="Uploader retries use exponential backoff.", on=8
    )
    new = ticket("t-new", "Cut hosting costs", "The uploader idles.", reason=reversal, on=10)
    answer = project.write(*fillers(), CLAIM, old, new).open().related("t-q")
    assert [result.id for result in answer.results[:2]] == ["t-new", "t-old"]
