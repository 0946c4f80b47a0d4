import time

import pytest

from bd_related import BdRelatedError
from bd_related.times import iso, parse_typed


@pytest.mark.parametrize(
    "text",
    [
        "2026-03-25",
        "2026/3/25",
        "25.03.2026",
        "25/03/2026",
        "3/25/2026",
        "25 Mar 2026",
        "March 25, 2026",
        "2026年3月25日",
    ],
)
def test_dates_are_read_in_common_spellings(text):
    assert iso(parse_typed(text)) == "2026-03-25T00:00:00Z"


@pytest.mark.parametrize(
    "text", ["2026-03-25T14:30Z", "2026-03-25 14:30:00 UTC", "2026-03-25T16:30:00+02:00", "3/25/2026 2:30 PM"]
)
def test_times_are_utc_unless_they_say_otherwise(text):
    assert iso(parse_typed(text)) == "2026-03-25T14:30:00Z"


@pytest.mark.parametrize(("text", "hours"), [("7d", 168), ("36h", 36), ("2 weeks ago", 336)])
def test_an_age_counts_back_from_now(text, hours):
    assert round((time.time() - parse_typed(text)) / 3600) == hours


@pytest.mark.parametrize(
    ("text", "message"), [("01/02/2026", "day first"), ("soon", "not a time"), ("2026-13-01", "not a time")]
)
def test_an_unclear_time_is_refused(text, message):
    with pytest.raises(BdRelatedError, match=message):
        parse_typed(text)
