from dataclasses import replace

import pytest

from bd_related import BdRelatedError
from bd_related.eval.goldset import GoldQuery, load_goldset

EXPECTED = (
    GoldQuery("a", "claim", "t-1", "", 1774396800.0, {"t-2": 2, "t-3": 1}, ("t-4",), True),
    GoldQuery("b", "search", "", 'Größe; "big", or not', None, {}),
)
JSONL = (
    '{"id": "a", "ticket": "t-1", "as_of": "2026-03-25T00:00:00Z", "relevant": {"t-2": 2, "t-3": 1}, '
    '"exclude": ["t-4"], "mask": true}\n'
    '{"id": "b", "text": "Größe; \\"big\\", or not", "relevant": [], "style": "none"}\n'
)
TEXT = '"Größe; ""big"", or not"'
HEADER = "id,ticket,text,as_of,relevant,exclude,mask\n"
CSV = f"{HEADER}a,t-1,,2026-03-25,t-2:2 t-3,t-4,true\nb,,{TEXT},,,,\n"
FORMS = {
    "jsonl": JSONL.encode(),
    "jsonl in utf-16": JSONL.replace("\n", "\r\n\r\n").encode("utf-16"),
    "commented": f"# My queries\n```json\n{JSONL}```\n".encode(),
    "array": ("[" + JSONL.replace("\n", ",\n", 1) + "]").encode(),
    "csv": CSV.encode(),
    "csv from Excel": CSV.replace("\n", "\r\n")
    .replace("true", "TRUE")
    .replace("2026-03-25", "3/25/2026")
    .encode("cp1252"),
    "title and blank rows": (
        "My queries,,,\n\n" + CSV.replace("as_of", "As Of").replace("id,", " ID,") + ",,,,,,\n"
    ).encode("utf-8-sig"),
    "semicolons": f'sep=;\n{HEADER.replace(",", ";")}a;t-1;;25.03.2026;"t-2=2; t-3";t-4;WAHR\nb;;{TEXT};;;;'.encode(),
    "tsv": f"{HEADER.upper()}a,t-1,,46106,t-2: 2 t-3,t-4,1\nb,,TEXT,,".replace(",", "\t")
    .replace("\tTEXT\t\t", f"\t{TEXT}\t\t")
    .encode("utf-16"),
    "a judgement a row": (
        f"grade,{HEADER}2,a,t-1,,2026-03-25,t-2,t-4,yes\n1.0,a,t-1,,2026-03-25,t-3,t-4,yes\n,b,,{TEXT},,,,"
    ).encode(),
}


@pytest.mark.parametrize("form", FORMS)
def test_a_goldset_loads_however_it_was_saved(form, tmp_path):
    (tmp_path / "gold").write_bytes(FORMS[form])
    loaded = load_goldset(tmp_path / "gold")
    queries = tuple(replace(query, style="") for query in loaded.queries)  # only the JSON forms have one
    assert (queries, loaded.warnings) == (EXPECTED, ())


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (JSONL + '{"ticket": "t-1", "rel', "line 3: cut off"),
        (JSONL + '\n{"relevant": []}', "line 4: a query needs either"),
        (JSONL + '{"ticket": "t-1"}', "line 3: `relevant` is missing"),
        (JSONL + JSONL, "line 3: the id a is used twice"),
        ('{"ticket": "t-1", "relevant": {"t-2": "high"}}', "line 1: the grade of t-2"),
        (CSV + "c,t-1,,01/02/2026,t-2,,", "line 4: .* day first"),
        (CSV + "c,t-1,,,t-2:-1,,", "line 4: the grade of t-2"),
        (CSV + "c d,t-1,,,t-2,,", "line 4: .* has a space"),
        ("ticket,relevant\nt-1,t-2,t-3", "line 2: more cells"),
        ('text,relevant\n"open quote,t-2\nnext,t-3', "line 2: the row ends"),
        ("query,answer\nx,y", "no header row"),
        ("", "holds no queries"),
    ],
)
def test_a_bad_row_is_named_by_line(text, message, tmp_path):
    (tmp_path / "gold").write_text(text)
    with pytest.raises(BdRelatedError, match=message):
        load_goldset(tmp_path / "gold")


def test_the_rows_of_one_query_add_up(tmp_path):
    (tmp_path / "gold").write_text("ticket,relevant,grade,exclude,mask\nt-1,t-2,2,,\nt-1,t-3,1,t-4,yes")
    [query] = load_goldset(tmp_path / "gold").queries
    assert (query.relevant, query.exclude, query.hide_links) == ({"t-2": 2, "t-3": 1}, ("t-4",), True)


def test_a_kind_is_the_same_in_any_case(tmp_path):
    (tmp_path / "gold").write_text("kind,ticket,relevant\nMine,t-1,t-2\nMINE,t-2,t-1")
    assert [query.kind for query in load_goldset(tmp_path / "gold").queries] == ["Mine", "Mine"]


def test_an_unknown_column_is_warned_of(tmp_path):
    (tmp_path / "gold").write_text("ticket,relevant,asked_on\nt-1,t-2,today")
    assert "'asked_on'" in load_goldset(tmp_path / "gold").warnings[0]
