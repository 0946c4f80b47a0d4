"""Evaluation reports as text."""

from collections.abc import Sequence

from bd_related.eval.metrics import CUTOFFS, MEASURES
from bd_related.eval.report import DELIVERY, QUIET, Comparison, Kind, RunReport
from bd_related.text.harmless import single_line

SIGNIFICANT = 0.05
_BAR, _LISTED_CHARS = 30, 400
_DELIVERY_NAMES = {name: name.replace("ask_", "hook and ask ").replace("_", " ") for name in DELIVERY}
_CONFIDENCE = {
    "strong_but_not_relevant": "strong results graded 0 or unjudged",
    "top_grade_strong": "top-grade results that are strong",
    "successes_strong": "successes that are strong",
    "found_strong": "must-read tickets found that the hook shows too",
}


def render_run(report: RunReport) -> str:
    kinds = (_kind(single_line(name), kind) for name, kind in report.kinds.items())
    title = f"Ranker: {report.ranker}. Brackets hold 95% bootstrap intervals."
    return "\n\n".join([title, *kinds, *_unknown(report.unknown_ids)])


def render_comparison(table: Comparison, *, with_queries: bool = False) -> str:
    """`with_queries` names those that were won and lost."""
    first, ours = next(iter(table.rankers.items()))
    rows = [["", *map(single_line, ours)], ["", *(cell.metric for cell in ours.values())]]
    rows.append(["", *(f"n={table.queries[kind]:,}" for kind in ours)])
    charts = {kind: [f"{single_line(kind)}, {cell.metric}"] for kind, cell in ours.items()}
    for name, cells in table.rankers.items():
        rows.append([name := single_line(name)])
        for kind in ours:
            cell = cells.get(kind)
            mark = "*" if cell and cell.p_value is not None and cell.p_value < SIGNIFICANT else ""
            rows[-1].append(f"{cell.value:.3f}{mark}" if cell else "-")
            if cell:
                test = (
                    ""
                    if cell.p_value is None
                    else f"  p={cell.p_value:.3f}  won {len(cell.won)}, lost {len(cell.lost)}"
                )
                charts[kind].append(f"  {name:14} {'#' * round(cell.value * _BAR):{_BAR}} {cell.value:.3f}{test}")
                for verb, ids in (("won", cell.won), ("lost", cell.lost)) if with_queries else ():
                    charts[kind] += [f"    {verb}: {single_line(', '.join(ids), _LISTED_CHARS)}"] * bool(ids)
    note = f"A * marks a difference from {single_line(first)} at p < {SIGNIFICANT} (paired randomisation test)."
    note += " no-X is ours without X." * ("no-words" in table.rankers)
    return "\n\n".join([_aligned(rows), note, *map("\n".join, charts.values()), *_unknown(table.unknown_ids)])


def _kind(name: str, kind: Kind) -> str:
    def figure(metric: str) -> str:
        return "{:.3f} [{:.2f}, {:.2f}]".format(kind.metrics[metric], *kind.intervals[metric])

    lines = [f"{name}: {kind.queries:,} {'query' if kind.queries == 1 else 'queries'}"]
    if kind.headline in kind.metrics:
        lines[0] += f", {kind.headline.replace('_', ' ')} {figure(kind.headline)}"
    lines += (f"  {_DELIVERY_NAMES[name]}: {figure(name)}" for name in DELIVERY if name in kind.metrics)
    if kind.hook_chars:
        lines.append(f"  characters that the hook says, on average: {kind.hook_chars:,.0f}")
    if kind.needless_also_lines is not None:
        lines.append(f'  "Also" lines that the hook adds where nothing must be read: {kind.needless_also_lines:.2f}')
    if kind.headline != QUIET:
        rows = [[f"  {measure}", *(figure(f"{measure}@{k}") for k in CUTOFFS)] for measure in MEASURES]
        lines.append(_aligned([["", *(f"@{k}" for k in CUTOFFS)], *rows]))
        shares = {"unjudged among the three": kind.unjudged} | {_CONFIDENCE[k]: v for k, v in kind.confidence.items()}
        lines += (f"  {label}: {share:.0%}" for label, share in shares.items() if share is not None)
    if kind.misses:
        lines.append("  queries that missed a wanted ticket, the worst first:")
    for miss in kind.misses:
        wanted = (f"{id} (rank {miss.ranks[id]})" if miss.ranks[id] else id for id in miss.wanted)
        lines.append(f"    {single_line(miss.id)}  {single_line(miss.query, 80)}")
        lines.append(
            "      "
            + single_line(f"wanted {', '.join(wanted) or 'nothing strong'}; got {', '.join(miss.got) or 'nothing'}")
        )
    return "\n".join(lines)


def _unknown(ids: Sequence[str]) -> list[str]:
    return [single_line(f"Not in the tracker, and so never found: {', '.join(ids)}")] if ids else []


def _aligned(rows: Sequence[Sequence[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
