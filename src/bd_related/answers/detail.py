"""One ticket as the page shows it: its text as safe HTML, and its declared links."""

import re
from dataclasses import dataclass, replace

import numpy as np
from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline

from bd_related.answers.results import fate_of
from bd_related.answers.shown import Section, sections_of
from bd_related.answers.types import Fate, Report, Summary
from bd_related.document import PARENT, Document
from bd_related.index.segment import Edge
from bd_related.index.view import View
from bd_related.sources.beads.write import Field
from bd_related.text.harmless import harmless

_NO_EMPHASIS = re.compile(r"_+|(?<=[\w)])\*++(?=[\w(])|(?<=/)\*+|\*++(?=/)|(?<![\w`)])\*++(?=\.\w)", re.ASCII)
_LONGEST_MARKDOWN = 100_000
# What the other ticket is to this one, when the edge leaves this one and when it arrives. The first that fits is used.
_RELATIONS = {
    Edge.PARENT: ("parent", "child"),
    Edge.SUPERSEDES: ("replaced by", "replaces"),
    Edge.DUPLICATES: ("duplicate of", "duplicated by"),
    Edge.COVERED: ("covered by", "covers"),
    Edge.BLOCKS: ("depends on", "needed by"),
    Edge.DISCOVERED: ("discovered from", "led to"),
    Edge.OTHER: ("linked", "linked"),
    Edge.MENTION: ("names", "named by"),
}


class _Markdown(MarkdownIt):
    def validateLink(self, url: str) -> bool:
        return url.lower().startswith(("https://", "http://", "mailto:"))


def _literal_stars(state: StateInline, silent: bool) -> bool:
    """In `2**20`, `src/**/*.png` and `__name__` nobody means emphasis."""
    found = _NO_EMPHASIS.match(state.src, state.pos)
    if found and not silent:
        state.pending += found[0]
    state.pos = found.end() if found else state.pos
    return found is not None


# HTML is escaped, an image would tell its host who is reading, and a backslash is part of a path or a pattern.
_MARKDOWN = _Markdown("js-default", {"html": False, "breaks": True}).disable(["image", "escape", "entity"])
_MARKDOWN.inline.ruler.before("emphasis", "literal_stars", _literal_stars)


@dataclass(frozen=True, kw_only=True)
class Rendered(Section):
    html: str


@dataclass(frozen=True)
class Neighbour(Summary):
    relation: str


@dataclass(frozen=True, kw_only=True)
class Detail(Fate, Report):
    ticket: Summary
    priority: int | None
    labels: list[str]
    superseded_by: str | None
    sections: list[Rendered]
    links: list[Neighbour]
    editable: dict[Field, str]


def detail_of(view: View, row: int, warnings: list[str]) -> Detail:
    ticket = view.document(row)
    sections = [replace(section, text=harmless(section.text, keep_tags=True)) for section in sections_of(ticket)]
    relations: dict[int, str] = {}
    for edge, names in _RELATIONS.items():
        graph = view.graph.of(edge)
        for side, name in zip((graph, graph.reversed()), names, strict=True):
            others = np.flatnonzero(side.step(view.only(row)))
            for other in others[np.argsort(view.created[others])].tolist():
                relations.setdefault(other, name)
    shown = relations.items()
    return Detail(
        ticket=Summary.of(ticket),
        priority=ticket.priority,
        labels=list(ticket.labels),
        superseded_by=view.successor(row),
        **vars(fate_of(view, row)),
        sections=[Rendered(**vars(section), html=_html(section.text)) for section in sections],
        links=[Neighbour(**vars(Summary.of(view.document(other))), relation=name) for other, name in shown],
        editable=editable_of(ticket),
        warnings=warnings,
    )


def editable_of(ticket: Document) -> dict[Field, str]:
    """As stored, and so not masked: what is saved again must not lose anything."""
    written = ticket.as_written
    return {
        "title": written.title,
        "description": written.description,
        "priority": "" if ticket.priority is None else str(ticket.priority),
        "status": ticket.status,
        "assignee": ticket.assignee,
        "parent": next((link.target for link in ticket.links if link.type == PARENT), ""),
        "close_reason": written.close_reason,
    }


def _html(text: str) -> str:
    if "\n" not in text and text.count("\\n") > 1:
        text = text.replace("\\n", "\n")
    cut = "\n\n*The rest is too long to show here.*" if len(text) > _LONGEST_MARKDOWN else ""
    return str(_MARKDOWN.render(text[:_LONGEST_MARKDOWN] + cut))
