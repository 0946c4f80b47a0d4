import json
import random
import resource
import subprocess

import pytest
from factory import PROGRAM, cli, day, example_records, ids, jsonl, scores, ticket
from hypothesis import given, settings
from hypothesis import strategies as st

import bd_related
from bd_related import BdRelatedError, limits
from bd_related.document import Document
from bd_related.index.build import build_segment
from bd_related.sources.jsonl import BadRecordError, parse_record
from bd_related.text.mentions import Mentions, prefixes_of

RECORDS = [*example_records(), ticket("velo-u1u", "Größe\u2028der\x85Docks\u2029", "缓存 migration")]
CLEAN = jsonl(RECORDS)
OLDER = json.dumps(RECORDS[-2] | {"title": "An old title", "updated_at": day(0)})
FORMS = {
    "bom": CLEAN.encode("utf-8-sig"),
    "crlf": CLEAN.replace("\n", "\r\n").encode(),
    "cr": CLEAN.replace("\n", "\r").encode(),
    "utf-16": CLEAN.replace("\n", "\r\n").encode("utf-16"),
    "utf-16 without a mark": CLEAN.encode("utf-16-le"),
    "blank lines": ("\n" + CLEAN.replace("\n", "\n \n")).encode(),
    "no final newline": CLEAN.rstrip("\n").encode(),
    "array": json.dumps(RECORDS, indent=2).encode(),
    "array on one line": json.dumps(RECORDS).encode(),
    "envelope": json.dumps({"schema_version": 1, "data": RECORDS}, indent=2).encode("utf-16"),
    "envelope on one line": json.dumps({"data": RECORDS, "schema_version": 1}).encode(),
    "indented objects": "\n".join(json.dumps(record, indent=2) for record in RECORDS).encode(),
    "lines that are no tickets": (
        jsonl([{"_schema": "1"}, {"_type": "memory", "key": "k", "value": "migration"}])
        + jsonl(
            [ticket("velo-x1", "migration", status="tombstone"), ticket("velo-wisp-1", "migration", ephemeral=True)]
        )
        + jsonl([ticket("velo-x2", "migration", is_template=1)])
        + CLEAN
    ).encode(),
}
WARNED = {
    "cut off": (CLEAN + '{"id": "velo-zz1", "title": "Half', "line 62 was skipped: cut off"),
    "older twin last": (CLEAN + OLDER, "line 60: this ID occurs again"),
    "older twin first": (OLDER + "\n" + CLEAN, "line 1: this ID occurs again"),
    "conflict": (f"<<<<<<< HEAD\n{CLEAN}=======\n{OLDER}\n>>>>>>> other\n", "line 1: merge conflict"),
    "no object": ("42\n" + CLEAN, "line 1 was skipped: not a JSON object"),
    "too deep": (CLEAN + '{"a":' * 100_000, "line 62 was skipped: nested deeper than the limit"),
}


def answer_for(data, folder):
    path = folder / f"my tïckets {len(list(folder.iterdir()))}.jsonl"
    path.write_bytes(data)
    return bd_related.open(path, vectors=False).related("velo-p7t", 20)


@pytest.mark.parametrize("form", FORMS)
def test_every_saved_form_ranks_like_the_clean_file(form, tmp_path):
    assert answer_for(FORMS[form], tmp_path) == answer_for(CLEAN.encode(), tmp_path)


@pytest.mark.parametrize("form", WARNED)
def test_what_is_dropped_is_named_by_line(form, tmp_path):
    text, warning = WARNED[form]
    answer = answer_for(text.encode(), tmp_path)
    assert scores(answer) == scores(answer_for(CLEAN.encode(), tmp_path))
    assert [warning in said for said in answer.warnings] == [True]


@pytest.mark.parametrize("seed", range(5))
def test_the_order_of_lines_does_not_change_a_ranking(seed, tmp_path):
    shuffled = random.Random(seed).sample(RECORDS, len(RECORDS))
    assert answer_for(jsonl(shuffled).encode(), tmp_path) == answer_for(CLEAN.encode(), tmp_path)


def test_standard_input_is_read(tmp_path):
    done = cli("velo-p7t", "-n", 20, "--tracker", "-", "--no-vectors", "--json", input=CLEAN)
    assert json.loads(done.stdout) == answer_for(CLEAN.encode(), tmp_path).to_dict()


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (json.dumps(RECORDS, indent=1)[:200].encode(), r"line \d+: cut off"),
        (b"\x89PNG\r\n\x1a\n\0\0", "no tickets found"),
        (b'{"id": "int-1", "kind": "field_change"}', "line 1: not a ticket"),
        (b"[" + b'{"a":' * 100_000, "nested deeper"),
        (CLEAN.encode() + b"x" * (limits.LINE_BYTES + 1), "line 62 is longer than the limit"),
    ],
    ids=["cut array", "binary", "audit log", "deep array", "long line"],
)
def test_an_unusable_file_gets_one_message(data, message, tmp_path):
    with pytest.raises(BdRelatedError, match=message):
        answer_for(data, tmp_path)


@pytest.mark.parametrize(
    ("size", "message"), [(limits.FILE_BYTES + 1, "larger than"), (limits.FILE_BYTES, "longer than")]
)
def test_a_huge_file_is_refused_under_a_memory_cap(size, message, tmp_path):
    with (tmp_path / "huge").open("wb") as file:
        file.truncate(size)

    def cap():
        resource.setrlimit(resource.RLIMIT_AS, (500 * 2**20,) * 2)

    command = [PROGRAM, "t-1", "--tracker", tmp_path / "huge"]
    done = subprocess.run(command, preexec_fn=cap, capture_output=True, text=True, check=False)
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
    assert f"{message} the limit" in done.stderr


def test_an_overlong_search_is_refused(project):
    with pytest.raises(BdRelatedError, match="longer than the limit"):
        project.write(ticket("t-1")).open().search("x " * limits.QUERY_CHARS)


def test_a_newer_tombstone_deletes_its_ticket(project):
    project.write(ticket("t-1", "Heron", status="tombstone", deleted_at=day(9)), ticket("t-1", "Heron"))
    assert ids(project.open().search("heron")) == []


def parsed(**fields):
    return parse_record(json.dumps({"id": "t-1", "title": "T"} | fields).encode())


@pytest.mark.parametrize("status", ["closed", "done", "Completed"])
def test_a_finished_ticket_without_closed_at_closed_at_its_last_update(status):
    found = parsed(status=status, updated_at="2026-01-01T02:00:00.123456789+02:00").document
    assert (found.status, found.closed) == ("closed", 1767225600.123456)


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        *((name, "parent-child") for name in ("parent_child", "parent", "child", "child-of")),
        *((name, "blocks") for name in ("blocked-by", "blocks-on", "depends-on", "waits-for")),
        *((name, "related") for name in ("relates-to", "related-to")),
        ("extends", "extends"),
    ],
)
def test_edge_types_are_read_in_every_spelling_and_year_one_is_no_date(written, meant):
    edge = {"depends_on_id": "external:x", "type": written, "created_at": "0001-01-01T00:00:00Z"}
    found = parsed(created_at=day(1), dependencies=[edge]).document
    assert [(link.type, link.created) for link in found.links] == [(meant, found.created)]


def test_a_raw_table_dump_is_read():
    record = parsed(description=None, ephemeral=0, labels=None, closed_at=None, metadata="{}", comment_count=3)
    assert (record.document, record.problems) == (Document("t-1", "T"), ())


def test_a_field_that_cannot_be_read_is_reported():
    assert len(parsed(created_at="last tuesday", comments="none").problems) == 2


JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(st.characters()) | st.datetimes().map(str),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.sampled_from(["text", "created_at", "depends_on_id", "type", "id"]), inner)
    ),
    max_leaves=8,
)
KEYS = [*ticket("t-1", reason=""), "design", "notes", "labels", "priority", "started_at", "_type", "key", "value"]
ODD_RECORDS = st.dictionaries(st.sampled_from(KEYS), JSON).map(lambda odd: json.dumps(ticket("t-1") | odd).encode())


@settings(max_examples=300)
@given(st.binary() | ODD_RECORDS)
def test_no_line_crashes_the_reader_or_the_index(line):
    try:
        record = parse_record(line, memories=True)
    except BadRecordError:
        return
    if record and record.document:
        segment = build_segment([record.document], Mentions(prefixes_of([record.document])))
        assert Document.unpack(segment.records.tobytes()) == record.document
