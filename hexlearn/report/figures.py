"""The look that the figures share, and their way into PNG and SVG."""

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from matplotlib import style
from matplotlib.figure import Figure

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
