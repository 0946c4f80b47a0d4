"""Markdown files as documents: one for a decision record, and one for each section of anything else."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path, PurePosixPath

from bd_related.document import RECORDED, SUPERSEDES, Comment, Document, Kind, Link
from bd_related.files import read_text
from bd_related.sources.sections import Section, sections_of, split_front_matter
from bd_related.times import days_in

_OPENING = 2000  # the characters in which a record states its date and status
_ANCHOR_CHARS, _MARK_CHARS = 80, 60
_NAMED_KEYS = (
    "title",
    "name",
    "date",
    "status",
    "deciders",
    "decider",
    "author",
    "authors",
    "tags",
    "layout",
    "parent",
    "nav_order",
)
_METADATA = re.compile(rf"\W{{0,6}}(?:{'|'.join(_NAMED_KEYS[2:])})\**:|\|.*(?:status|date|---|20\d\d-)", re.IGNORECASE)
_ONLY_STATUS = re.compile(
    r"(?:\W*(?:accepted|proposed|draft|super[sc]ede[ds]|deprecated|rejected)\b.*\s*)+", re.IGNORECASE
)
_WITHDRAWN = re.compile(
    r"^\W{0,6}(?:\w+~~\W*)?((?:super[sc]eded|deprecated|rejected|obsolete|withdrawn|replaced by"
    r"|abgelehnt|verworfen|ersetzt durch|veraltet|rechazad[oa]|obsolet[oa]|rejetée?|отклонено|устарело)\b.*"
    r"|已?废弃|廃止|却下)",
    re.IGNORECASE | re.MULTILINE,
)
_UNDECIDED = re.compile(r"^\W{0,6}(proposed|draft)\b", re.IGNORECASE | re.MULTILINE)
_SUCCESSION = re.compile(r"(?i:\b(super[sc]eded[ _-]by|replaced by|super[sc]edes|replaces))\W{1,6}(.{1,200})")
_OUTCOME = re.compile(
    r"[\W\d_]*(?:[ivx]{1,4}[.)] )?(?:(?:the|our|final|agreed|key|main|design|architectur\w+|technical|getroffene) )*"
    r"(?:decisions?(?: outcomes?| made| taken)?|outcomes?|resolutions?|entscheidung(?:en)?|beschluss|beschlüsse"
    r"|d[eé]cisi[oó]n(?:e?s)?|decisão|decisões|decision[ei]|beslissing(?:en)?|besluit(?:en)?|beslut(?:ning)?|päätös"
    r"|decyzj[ae]|rozhodnutí|döntés|karar(?:lar)?|keputusan|quyết định|απόφαση|решени[ея]|рішення|القرار|החלטה|निर्णय"
    r"|[决決]定(?:事[项項]|内容)?|[决決]策|[决決][议議]|결정(?: ?사항)?)\W*",
    re.IGNORECASE,
)
_GLOSS = re.compile(
    r"[/|(（\[]| [-–—·] |(?<=[^\0-\u2fff]) (?=[A-Z])|(?<=[a-z]) (?=[^\0-\u2fff])"
)  # between two languages
_AROUND_OUTCOME = re.compile(
    r"[ck]onte[xks]|status|stato|estado|problem|options|alternativ|conseq|konse[qk]|bağlam|bối cảnh|контекст|статус"
    r"|背景|コンテキスト|ステータス|状[态況]|배경|맥락",
    re.IGNORECASE,
)
_LINKS = re.compile(r"\W*(?:links|references|related|see also|more information)\b", re.IGNORECASE)
_PLACEHOLDER = re.compile(r"\{[^}\n]* [^}\n]*\}|\[(?:option \d|justification|describe)[^\]]*\]", re.IGNORECASE)
_TEMPLATE_NAME = re.compile(
    r"(?:[\W\d_]|m?adr|decisions?|record|nnn+|xxx+)*(?:template|vorlage|plantilla|шаблон|模板|テンプレート)"
    r"(?:[\W\d_]|m?adr|decision|record|minimal|bare|short|long|full)*",
    re.IGNORECASE,
)
_OPENS_WITH_A_DAY = re.compile(r"\W{0,4}20\d\d")
_BULLET = re.compile(r"\n(?=[-*+] )")


@dataclass(frozen=True)
class _File:
    name: str
    saved: float
    front: Mapping[str, str]


@dataclass(frozen=True)
class _Part:
    """A decision record or a whole other file: its documents, and the lines on its date and status."""

    documents: list[Document]
    standing: str


def read_markdown(root: Path, files: Sequence[Path]) -> list[Document]:
    parts: list[_Part] = []
    for path in files:
        front, text = split_front_matter(read_text(path))
        name = (path.relative_to(root) if path.is_relative_to(root) else path).as_posix()
        parts += _parts(_File(name, path.stat().st_mtime, front), sections_of(text))
    seen: Counter[str] = Counter()
    parts = [_Part([_with_own_id(d, seen) for d in part.documents], part.standing) for part in parts if part.documents]
    successors = dict(_successions(parts))
    return [_marked(d, part, successors.get(place)) for place, part in enumerate(parts) for d in part.documents]


def _parts(file: _File, sections: list[Section]) -> Iterator[_Part]:
    """A decision record is an outcome's section with those beside and above it, so one file can hold several."""
    if _TEMPLATE_NAME.fullmatch(PurePosixPath(file.name).stem) and any(map(_is_outcome, sections)):
        return
    outcomes = Counter(section.trail[:-1] for section in sections if _is_outcome(section))
    records = {trail for trail, count in outcomes.items() if count == 1 and _is_record(file, sections, trail)}

    def record_of(section: Section) -> tuple[str, ...] | None:
        above = (section.trail[:depth] for depth in range(len(section.trail), -1, -1))
        return next((trail for trail in above if trail in records), None)

    preamble = sections[0].body if len(records) == 1 else ""
    for record, group in groupby(sections[bool(preamble) :], record_of):
        own = list(group)
        if record is None and sum(bool(_stated("status", replace(file, front={}), s.body)) for s in own) > 1:
            for section in own:  # a log, whose entries each have their own status
                standing = _standing(file, [section], "")
                yield _Part(list(_section_documents(file, section, standing)), standing)
        elif record is None:
            standing = _standing(file, sections if not records else own, "")
            yield _Part([d for section in own for d in _section_documents(file, section, standing)], standing)
        elif any(_is_outcome(section) for section in own):
            yield _record(file, own, record, preamble)


def _is_outcome(section: Section) -> bool:
    """Its heading may be numbered, or stand beside a translation or a gloss. But a file's title is none."""
    parts = _GLOSS.split(section.heading) if section.leaf or len(section.trail) > 1 else [section.heading]
    return len(parts) <= 2 and any(map(_OUTCOME.fullmatch, parts))


def _is_record(file: _File, sections: list[Section], trail: tuple[str, ...]) -> bool:
    beside = [section for section in sections if section.trail[:-1] == trail and section.trail]
    opening = "\n".join(section.body for section in sections if section.trail in ((), trail))
    others = [section.heading for section in beside if not _is_outcome(section)]
    around = [heading for heading in others if _AROUND_OUTCOME.search(heading) or _LINKS.match(heading)]
    # "Decisions" also stands in files of notes, whose other sections deserve their own quotes.
    is_one_of_many = len(around) < len(others) and any(_is_outcome(s) and s.heading.endswith("s") for s in beside)
    has_context = any(map(_AROUND_OUTCOME.search, others)) and not is_one_of_many
    return has_context or bool(_stated("status", file, opening))


def _record(file: _File, sections: list[Section], trail: tuple[str, ...], preamble: str) -> _Part:
    """Its context and options are found, but only its outcome is ever quoted."""
    outcome = next(s for s in sections if s.trail[:-1] == trail and _is_outcome(s))
    below = [s for s in sections if s.trail[: len(outcome.trail)] == outcome.trail]
    parts = [s for place, s in enumerate(below[1:]) if place == 0 or not _AROUND_OUTCOME.search(s.heading)]
    text = outcome.body or "\n\n".join(f"{s.heading}\n\n{s.body}".strip() for s in parts)
    if _is_form(text):
        return _Part([], "")
    standing = _standing(file, sections, preamble)
    rest = [s for s in sections if s is not outcome and not _LINKS.match(s.heading) and s.heading.lower() != "status"]
    background = "\n\n".join(filter(None, (_without_metadata(s.body) for s in rest)))
    document = _document(file, outcome, _written(file, outcome.trail, standing))
    return _Part([replace(document, design=text, description=background)], standing)


def _is_form(outcome: str) -> bool:
    """Mostly blanks to fill in, as in a template."""
    return 2 * sum(map(len, _PLACEHOLDER.findall(outcome))) > len(outcome)


def _section_documents(file: _File, section: Section, standing: str) -> Iterator[Document]:
    """A heading without text counts, unless it has headings below it. Lines such as `Date:` alone are no text."""
    extra = "" if section.trail else "\n".join(v for key, v in file.front.items() if key not in _NAMED_KEYS)
    only_status = section.heading.lower() == "status" and _ONLY_STATUS.fullmatch(section.body[:_OPENING])
    if only_status or not (_without_metadata(section.body) or section.leaf or extra):
        return
    document = _document(file, section, _written(file, section.trail, standing))
    items = [
        (item, next(days_in(item.partition("\n")[0], file.saved), None)) for item in _BULLET.split(f"\n{section.body}")
    ]
    dated = tuple(Comment(item[2:].strip(), "", day) for item, day in items[1:] if day)
    if len(dated) > 1:  # a log: each entry is visible from its own day
        undated = "\n".join([items[0][0], *(item for item, day in items[1:] if not day)]).strip()
        comments = tuple(sorted(dated, key=lambda comment: comment.created))
        yield replace(document, design=undated, comments=comments, created=comments[0].created, description=extra)
    elif dated and len(items) == 2 and _OPENS_WITH_A_DAY.match(dated[0].text):  # a log with a heading for each entry
        yield replace(
            document, design=section.body, description=extra, created=dated[0].created, updated=dated[0].created
        )
    else:
        yield replace(document, design=section.body, description=extra)


def _document(file: _File, section: Section, written: float) -> Document:
    title = file.front.get("title") or file.front.get("name", "")
    headings = section.trail if not title or section.trail[:1] == (title,) else (title, *section.trail)
    anchor = re.sub(r"\W+", "-", section.heading.lower()).strip("-")[:_ANCHOR_CHARS]
    return Document(
        id=f"{file.name}#{anchor}",
        title=" › ".join(headings) or PurePosixPath(file.name).stem,
        file=file.name,
        status=RECORDED,
        type="document",
        created=written,
        updated=written,
        kind=Kind.MARKDOWN,
    )


def _without_metadata(body: str) -> str:
    return "\n".join(line for line in body.split("\n") if not _METADATA.match(line)).strip()


def _standing(file: _File, sections: Sequence[Section], preamble: str) -> str:
    """The date, the status and the links of a record, a line each, however they are written."""
    opening = "\n".join([preamble, *(section.body for section in sections)])[:_OPENING]
    lines = [f"date {_stated('date', file, opening)}", _stated("status", file, opening)]
    lines += (section.body[:_OPENING] for section in sections if section.heading.lower() == "status")
    lines += (f"{key} {value}" for key, value in file.front.items() if key.startswith(("supers", "replace")) and value)
    links = (section.body for section in sections if _LINKS.match(section.heading))
    lines += (
        line for text in (opening, *links) for line in text.split("\n") if _SUCCESSION.match(line.lstrip("-*_> "))
    )
    return "\n".join(lines)


def _stated(key: str, file: _File, opening: str) -> str:
    """From the front matter, a line such as `Status: accepted`, or a row or a column of a table."""
    if key in file.front:
        return file.front[key]
    rows = [
        [cell.strip(" *") for cell in line.strip("| ").split("|")] for line in opening.split("\n") if line[:1] == "|"
    ]
    if len(rows) > 2 and key in (header := [cell.lower() for cell in rows[0]]) and {"date", "status"} <= set(header):
        return "".join(rows[2][header.index(key) :][:1])
    found = re.search(
        rf"^[^\w\n]{{0,6}}{key}\**(?::| *\|)[^\w\[]{{0,10}}([^|\n]*)", opening, re.IGNORECASE | re.MULTILINE
    )
    return found[1] if found else ""


def _written(file: _File, trail: tuple[str, ...], standing: str) -> float:
    """The date in a heading, the stated one, or that in the file's name; else the last save."""
    places = " ".join((*trail, standing.partition("\n")[0], PurePosixPath(file.name).name))
    return next(days_in(places, file.saved), file.saved)


def _successions(parts: Sequence[_Part]) -> Iterator[tuple[int, Document]]:
    """The place of each part that was replaced, and its successor. Either of the two may say so."""
    for place, part in enumerate(parts):
        for wording, target in _SUCCESSION.findall(part.standing):
            other = _named_part(parts, part, target)
            if other is not None and wording.lower().endswith("by"):
                yield place, parts[other].documents[0]
            elif other is not None:
                yield other, part.documents[0]


def _named_part(parts: Sequence[_Part], asking: _Part, target: str) -> int | None:
    """By a link to its file, or by the number that its file's name or its title begins with, in the same folder."""
    folder, number = PurePosixPath(asking.documents[0].file).parent, re.search(r"\d+", target)
    for place, part in enumerate(parts):
        document = part.documents[0]
        path = PurePosixPath(document.file)
        own = re.match(r"\D{0,5}(\d+)", path.name) or re.search(r"(?:^|› )\D{0,5}(\d+)", document.title)
        same_number = bool(number and own and int(number[0][:20]) == int(own[1][:20]) and path.parent == folder)
        if part is not asking and (re.search(rf"[(/]{re.escape(path.name)}\b", target) or same_number):
            return place
    return None


def _marked(document: Document, part: _Part, successor: Document | None) -> Document:
    withdrawn = _WITHDRAWN.search(part.standing)
    mark = re.sub(r"[][*\"']|\(.*?\)", "", withdrawn[1]).strip() if withdrawn else ""
    if successor:
        mark = mark or f"superseded by {PurePosixPath(successor.file).stem}"
        document = replace(document, links=(Link(successor.id, SUPERSEDES, max(successor.created, document.created)),))
    if not mark and "accepted" not in part.standing.lower() and (undecided := _UNDECIDED.search(part.standing)):
        mark = undecided[1]
    return replace(document, title=f"[{mark[:_MARK_CHARS]}] {document.title}") if mark else document


def _with_own_id(document: Document, seen: Counter[str]) -> Document:
    """A heading that occurs again in its file gets a number."""
    seen[document.id] += 1
    return replace(document, id=f"{document.id}~{seen[document.id]}") if seen[document.id] > 1 else document
