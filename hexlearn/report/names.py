"""Write names round the disk so that no two collide."""

import textwrap
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import NDArray
from scipy.optimize import isotonic_regression

from hexlearn_ontologies.identifiers import local_name
from hexlearn_ontologies.records import Term

_LINE_HEIGHT = 0.066  # in disk radii; the figure is sized so that a line of text fits in it
_WIDTH, _LINES = 28, 2
_BETWEEN, _ELBOW, _RING = 0.03, 1.05, 1.16


def name_of(term: Term) -> str:
    """Return the name, or else the id: whole if it is a path such as ``01/02``, but not an IRI."""
    return term.name or (local_name(term.id) if "://" in term.id else term.id)


def printable(text: str) -> str:
    """Return one line without the control characters that XML cannot hold."""
    return "".join(filter(str.isprintable, " ".join(text.split())))


def write_names(axes: Axes, names: Sequence[str], marks: NDArray, colours: Sequence[str]) -> None:
    """Put each name beside the disk, with a line to its mark, a complex point within it."""
    lines = [
        textwrap.wrap(printable(name), _WIDTH, max_lines=_LINES, placeholder="…") or [""]
        for name in names
    ]
    heights = np.array([len(each) * _LINE_HEIGHT + _BETWEEN for each in lines])
    elbows = _ELBOW * np.exp(1j * np.angle(marks))
    for side, alignment in ((1, "left"), (-1, "right")):
        column = np.flatnonzero((elbows.real >= 0) == (side > 0))
        column = column[np.argsort(elbows.imag[column], kind="stable")]
        levels = _spread(elbows.imag[column] * _RING / _ELBOW, heights[column])
        for place, level in zip(column.tolist(), levels, strict=True):
            # The nearest corner of the text stays outside the ring, and clear of its own line.
            nearest = max(abs(level) - heights[place] / 2, 0)
            across = np.sqrt(max(_RING**2 - nearest**2, 0))
            across = side * max(across, abs(elbows[place].real) + 0.08)
            path = np.array([marks[place], elbows[place], across + 1j * level])
            look: dict[str, Any] = {
                "color": colours[place],
                "marker": "o",
                "markevery": [2],
                "ms": 4.5,
                "mew": 0,
            }
            axes.plot(path.real, path.imag, lw=0.6, clip_on=False, gid=f"line-{place}", **look)
            axes.text(
                across + side * 0.03,
                level,
                "\n".join(lines[place]),
                ha=alignment,
                va="center",
                gid=f"name-{place}",
            )


def _spread(wanted: NDArray, heights: NDArray) -> NDArray:
    """Return the levels nearest to those wanted at which boxes in this order do not overlap."""
    if not len(wanted):
        return wanted
    stacked = np.cumsum(heights) - heights / 2
    return isotonic_regression(wanted - stacked).x + stacked
