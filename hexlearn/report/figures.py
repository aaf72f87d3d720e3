"""The figures' shared style, their rendering as PNG and SVG, and the two plots."""

import io
import math
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from matplotlib import style
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from hexlearn.model.calibration import Bin
from hexlearn.model.trained import Epoch

# The page swaps these for its own, so that one drawing serves light and dark.
INK, MUTED, GRID, PAPER = "#1c2330", "#5d6878", "#dde2ea", "#fefeff"
COLOURS = (
    "#2b7bd6",
    "#dd6b20",
    "#1f9d6b",
    "#b452c9",
    "#d6455d",
    "#0f9bb0",
    "#a88a08",
    "#7a6ff0",
    "#6a9a23",
)

_STYLE = {
    "font.size": 10,
    "font.sans-serif": ["DejaVu Sans", "Verdana", "Arial"],
    "text.color": INK,
    "text.parse_math": False,  # a name may hold dollar signs
    "svg.fonttype": "none",
    "svg.hashsalt": "hexlearn",
    "figure.facecolor": PAPER,
    "axes.facecolor": "none",
    "axes.edgecolor": GRID,
    "axes.labelcolor": MUTED,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "grid.color": GRID,
    "xtick.color": MUTED,
    "ytick.color": MUTED,
    "legend.frameon": False,
}
_DOTS_PER_INCH = 130
_MARKERS_UP_TO = 30


@dataclass(frozen=True)
class Image:
    """A figure in both formats."""

    png: bytes
    svg: bytes

    @classmethod
    def of(cls, figure: Figure) -> "Image":
        """Render a figure, within :func:`styled`. The same figure gives the same bytes."""
        png, svg = io.BytesIO(), io.BytesIO()
        figure.savefig(png, format="png", dpi=_DOTS_PER_INCH, bbox_inches="tight")
        unsigned = dict.fromkeys(("Date", "Creator", "Format", "Type"))
        figure.savefig(svg, format="svg", bbox_inches="tight", metadata=unsigned)
        return cls(png.getvalue(), svg.getvalue())


@contextmanager
def styled() -> Iterator[None]:
    """Draw in the report's style, whatever the user's matplotlibrc says."""
    with style.context(["default", _STYLE]), warnings.catch_warnings():
        # The SVG keeps such letters as text, for the browser's fonts to show.
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        yield


def printable(text: str) -> str:
    """Return one line without the control characters that XML cannot hold."""
    return "".join(filter(str.isprintable, " ".join(text.split())))


def draw_curves(history: Sequence[Epoch], score: str) -> Image:
    """Plot each stage's loss and validation score. ``score`` names that score."""
    stages: list[list[Epoch]] = []
    for epoch in history:
        if not stages or epoch.epoch <= stages[-1][-1].epoch or epoch.stage != stages[-1][-1].stage:
            stages.append([])
        stages[-1].append(epoch)
    panels = {"Training loss": [[(e.epoch, e.loss) for e in stage] for stage in stages]}
    if any(epoch.validation is not None for epoch in history):
        panels[f"Validation {score}, in %"] = [
            [(e.epoch, 100 * e.validation) for e in stage if e.validation is not None]
            for stage in stages
        ]
    with styled():
        figure = Figure(figsize=(4.4, 0.8 + 2.1 * len(panels)), layout="constrained")
        row = figure.subplots(len(panels), squeeze=False)[:, 0]
        for axes, (title, curves) in zip(row, panels.items(), strict=True):
            for number, points in enumerate(curves):
                if points:
                    marker = "o" if len(points) <= _MARKERS_UP_TO else ""
                    colour = COLOURS[number % len(COLOURS)]
                    axes.plot(*zip(*points, strict=True), color=colour, marker=marker, ms=3.5)
            axes.set_title(title, loc="left", size=11)
            axes.set_xlabel("Epoch of the stage")
            axes.xaxis.set_major_locator(MaxNLocator(6, integer=True, min_n_ticks=1))
            axes.grid(axis="y")
        names = [printable(stage[0].stage) for stage in stages]
        figure.legend(row[0].lines, names, loc="outside lower center", ncols=1)
        return Image.of(figure)


def draw_reliability(parts: Mapping[str, Sequence[Bin]]) -> Image:
    """Plot a reliability diagram, with a line for each set of rows."""
    with styled():
        figure = Figure(figsize=(4.4, 4), layout="constrained")
        axes = figure.add_subplot(xlim=(-0.03, 1.03), ylim=(-0.03, 1.03))
        axes.plot([0, 1], [0, 1], color=MUTED, lw=0.8, ls="--")
        for colour, (name, bins) in zip(COLOURS, parts.items(), strict=False):
            filled = [each for each in bins if each.count]
            points = [each.mean_score for each in filled], [each.accuracy for each in filled]
            axes.plot(*points, color=colour, lw=1.2, label=name)
            sizes = [6 + 14 * math.log10(each.count) for each in filled]
            axes.scatter(*points, sizes, color=colour, linewidths=0)
        axes.set(xlabel="Mean score", ylabel="Share that is true")
        axes.grid()
        axes.legend(loc="upper left")
        return Image.of(figure)
