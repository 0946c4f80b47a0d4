"""Times as trackers store them and as people type them."""

import contextlib
import re
import time
from collections.abc import Iterator
from datetime import UTC, date, datetime, timedelta

from bd_related.errors import BdRelatedError

When = str | date | timedelta | None

HOUR = 3600.0
DAY = 24 * HOUR
_LAST = datetime(9999, 1, 1, tzinfo=UTC).timestamp()
_UNITS = {"m": 60.0, "h": HOUR, "d": DAY, "w": 7 * DAY}
_AGO = re.compile(r"(\d{1,6}(?:\.\d+)?)\s*(mins?|minutes?|h|hours?|d|days?|w|weeks?)(?: ago)?", re.IGNORECASE)
_CLOCK = re.compile(
    r"(?:,?\s+|T)(\d{1,2})(:\d\d(?::\d\d(?:[.,]\d+)?)?)\s*([AP]M)?\s*(?:Z|UTC|GMT)?\s*([+-]\d\d(?::?\d\d)?)?$", re.I
)
_YEAR_FIRST = re.compile(r"(\d{4})[-/.年]\s*(\d{1,2})[-/.月]\s*(\d{1,2})日?")
_YEAR_LAST = re.compile(r"(\d{1,2})([-/.])(\d{1,2})\2(\d{4})")
_AS_TYPED = dict.fromkeys(map(ord, "‐‑‒–—−"), "-") | dict.fromkeys(map(ord, "\xa0\u202f"), " ")  # by a word processor
_DAY_IN_TEXT = re.compile(
    r"(?<!\d)(?:20\d\d(?:\d{4}|-\d\d-\d\d|/\d\d?/\d\d?|年\d\d?月\d\d?日)|\d\d?[./]\d\d?[./]20\d\d"
    r"|(?:\d\d?(?:st|nd|rd|th)? [A-Z][a-z]{2,8}|[A-Z][a-z]{2,8}\.? \d\d?(?:st|nd|rd|th)?),? 20\d\d)(?!\d\d?(?!\d))"
)
_NAMED_MONTHS = [form.replace("%b", month) for form in ("%d %b %Y", "%b %d %Y") for month in ("%b", "%B")]


def parse_stored(value: object) -> float | None:
    """A time from a ticket record: ISO 8601, UTC unless it says otherwise. Go's year 1 means unset."""
    if not isinstance(value, str) or not value:
        return None
    moment = datetime.fromisoformat(value.strip().upper())
    seconds = (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()
    return seconds if 0 < seconds < _LAST else None


def parse_typed(text: str, now: float | None = None) -> float:
    """A date (its midnight), a time or an age such as `7d`, counted back from `now`. UTC unless an offset is given."""
    text = text.strip()
    if ago := _AGO.fullmatch(text):
        return max((now or time.time()) - float(ago[1]) * _UNITS[ago[2][0].lower()], 1.0)
    day, clock = text, ""
    if found := _CLOCK.search(text):
        hour, rest, half, offset = found.groups()
        hours = int(hour) % 12 + 12 * (half.upper() == "PM") if half else int(hour)
        day, clock = text[: found.start()], f"T{hours:02}{rest}{offset or ''}"
    try:
        seconds = parse_stored(_iso_day(day) + clock)
    except ValueError:
        seconds = None
    if seconds is None:
        raise BdRelatedError(f"{text[:60]!r} is not a time; write 2026-03-02, 2026-03-02T14:30Z or 7d")
    return seconds


def days_in(text: str, saved: float) -> Iterator[float]:
    """The dates in a line of a file. Nothing was written after the file was `saved`: a later one is a deadline."""
    for found in _DAY_IN_TEXT.findall(text.translate(_AS_TYPED)):
        with contextlib.suppress(BdRelatedError):
            if (time := parse_typed(re.sub(r"(?<=\d)(?:st|nd|rd|th)\b", "", found))) < saved + DAY:
                yield time


def to_seconds(when: When, now: float | None = None) -> float | None:
    if isinstance(when, timedelta):
        return (now or time.time()) - when.total_seconds()
    return None if when is None else parse_typed(str(when), now)


def _iso_day(text: str) -> str:
    if found := _YEAR_FIRST.fullmatch(text):
        return "{}-{:0>2}-{:0>2}".format(*found.groups())
    if found := _YEAR_LAST.fullmatch(text):
        day, month = int(found[1]), int(found[3])
        if found[2] != "." and day != month and max(day, month) <= 12:
            raise BdRelatedError(f"{text!r} can be read day first or month first; write it as YYYY-MM-DD")
        if month > 12:
            day, month = month, day
        return f"{found[4]}-{month:02}-{day:02}"
    for form in _NAMED_MONTHS:
        try:
            return datetime.strptime(re.sub(r"[-,. ]+", " ", text), form).date().isoformat()
        except ValueError:
            continue
    return text


def iso(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat().replace("+00:00", "Z")


def iso_or_none(seconds: float | None) -> str | None:
    """To the second, for output; None for an unknown time."""
    return iso(int(seconds)) if seconds else None


def age(seconds: float) -> str:
    for name, size in (("day", DAY), ("hour", HOUR), ("minute", 60.0)):
        if seconds >= 2 * size:
            return f"{int(seconds // size)} {name}s"
    return f"{max(int(seconds), 0)} s"
