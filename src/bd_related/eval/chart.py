"""A comparison as a picture (the `plot` extra)."""

from importlib.util import find_spec
from pathlib import Path

from bd_related.errors import BdRelatedError
from bd_related.eval.baselines import BASELINES
from bd_related.eval.report import QUIET, Comparison


def check_chart(path: Path) -> None:
    """Before the run, which may take minutes."""
    if path.suffix.lower() not in (".png", ".svg", ".pdf"):
        raise BdRelatedError(f"the chart {path} must end in .png, .svg or .pdf")
    if not path.parent.is_dir():
        raise BdRelatedError(f"cannot write {path}: its folder does not exist")
    if not find_spec("matplotlib"):
        raise BdRelatedError("--chart needs the `plot` extra: in a clone, run `pip install '.[plot]'`")


def draw_chart(table: Comparison, path: Path) -> None:
    from matplotlib.figure import Figure

    ours = next(iter(table.rankers.values()))
    kinds = [kind for kind, cell in ours.items() if cell.metric != QUIET] or list(ours)
    figure = Figure(figsize=(1.4 + 2.2 * len(kinds), 1.2 + 0.27 * len(table.rankers)), layout="constrained")
    for axes, kind in zip(figure.subplots(1, len(kinds), sharey=True, squeeze=False)[0], kinds, strict=True):
        for place, (name, cells) in enumerate(table.rankers.items()):
            if cell := cells.get(kind):
                colour = "#1f5fbf" if name == "ours" else "#b0b6bf" if name in BASELINES else "#9dbdec"
                axes.barh(place, cell.value, color=colour)
                axes.plot(cell.interval, (place, place), color="#22262c", linewidth=1)
                axes.text(cell.interval[1] + 0.02, place, f"{cell.value:.2f}", va="center", fontsize=8)
        axes.set_title(f"{kind} (n={table.queries[kind]})\n{ours[kind].metric}", fontsize=10, parse_math=False)
        axes.set_yticks(range(len(table.rankers)), list(table.rankers))
        axes.set(xlim=(0, 1), ylim=(len(table.rankers) - 0.4, -0.6))
        axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(path, dpi=120)
