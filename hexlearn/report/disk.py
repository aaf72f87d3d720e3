"""Draw labels in the Poincaré disk, with their names round it."""

import textwrap
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Circle, Polygon
from numpy.typing import NDArray
from scipy.optimize import isotonic_regression

from hexlearn.graph.lookup import display_name
from hexlearn.report.figures import COLOURS, MUTED, Image, printable, styled
from hexlearn.report.picture import DiskBalls, Picture

_INCHES_PER_RADIUS, _REACH = 2.55, 1.25
_STEPS = 65
_NEARLY_ALL = np.radians(172)
_MARK_RADIUS, _CLEARANCE = 0.8, 0.07
_LINE_HEIGHT = 0.066  # in disk radii; the figure is sized so that a line of text fits in it
_WIDTH, _LINES = 28, 2
_BETWEEN, _ELBOW, _RING = 0.03, 1.05, 1.16


def draw_disk(picture: Picture) -> Image:
    """Return the picture, with its labels' names and a title that says whether it is exact."""
    with styled():
        return Image.of(disk_figure(picture))


def disk_figure(picture: Picture) -> Figure:
    """Return the figure. The region of the label at place 3 has the id ``ball-3``."""
    figure = Figure(figsize=(2 * _REACH * _INCHES_PER_RADIUS,) * 2)
    axes = figure.add_axes((0, 0, 1, 1), xlim=(-_REACH, _REACH), ylim=(-_REACH, _REACH))
    axes.set_axis_off()
    axes.add_patch(Circle((0, 0), 1, fill=False, color=MUTED, lw=1.2, zorder=3))
    colours, shapes = _colours(picture), picture.shapes
    names = [display_name(term) for term in picture.terms]
    if isinstance(shapes, DiskBalls):
        marks = _draw_balls(axes, shapes, colours)
        names = [
            f"{name} (nearly the whole disk)" if span > _NEARLY_ALL else name
            for name, span in zip(names, shapes.spans, strict=True)
        ]
    else:
        marks = shapes
        for child, parent in picture.edges:
            line = _as_columns(_segment(marks[child], marks[parent])).T
            axes.plot(*line, color=colours[child], lw=1.8, alpha=0.55)
    for place, mark in enumerate(marks):
        size = 5 if isinstance(shapes, DiskBalls) else 8
        look: dict[str, Any] = {"color": colours[place], "ms": size, "mew": 0, "zorder": 4}
        axes.plot(mark.real, mark.imag, "o", **look)
    _write_names(axes, names, marks, colours)
    top = max(1.1, *(text.get_position()[1] + 0.05 for text in axes.texts))
    title = "\n".join(textwrap.wrap(printable(picture.title), 80, max_lines=2, placeholder="…"))
    axes.text(0, top + 0.08, title, ha="center", va="bottom", color=MUTED, size=11)
    return figure


def outline(centre: float, span: float) -> NDArray[np.complex128]:
    """Return a half-space's outline: its boundary, then the part of the rim that it covers.

    The boundary is a diameter, moved by a Möbius map. Unlike a circle's centre and radius, that
    has no pole where the offset is zero, and no other case where it is negative.
    """
    nearest, diameter = np.tan(np.pi / 4 - span / 2), 1j * np.linspace(-1, 1, _STEPS)
    boundary = (diameter + nearest) / (1 + nearest * diameter)
    rim = np.exp(1j * np.linspace(span, -span, 2 + int(span * _STEPS)))
    return np.exp(1j * centre) * np.concatenate([boundary, rim])


def _draw_balls(axes: Axes, balls: DiskBalls, colours: list[str]) -> NDArray[np.complex128]:
    """Draw the largest first, and return a point on each one's boundary."""
    outlines = [outline(*arc) for arc in zip(balls.centres, balls.spans, strict=True)]
    # Where many overlap, their tints must not add up to a blot.
    turns = np.linspace(0, 2 * np.pi, 360)[:, None]
    layers = (np.cos(turns - balls.centres) > np.cos(balls.spans)).sum(axis=1).max()
    for place in np.argsort(-balls.spans, kind="stable"):
        points, colour = outlines[place], colours[place]
        edge = _as_columns(points[:_STEPS]).T
        region = Polygon(_as_columns(points), fc=colour, alpha=min(0.13, 0.6 / max(layers, 1)))
        region.set_gid(f"ball-{place}")
        axes.add_patch(region)
        # A band along the inner side tells a ball from its outside.
        (band,) = axes.plot(*edge, color=colour, lw=9, alpha=0.2)
        band.set_clip_path(region)
        style = "--" if balls.leaking[place] else "-"
        axes.plot(*edge, color=colour, solid_capstyle="butt", lw=1.4, ls=style)
    return _marks(np.array([points[:_STEPS] for points in outlines]))


def _marks(boundaries: NDArray[np.complex128]) -> NDArray[np.complex128]:
    """Choose points that are clear of the other boundaries, and near the rim, where names go."""
    marks = np.empty(len(boundaries), complex)
    for place, own in enumerate(boundaries):
        others = np.delete(boundaries, place, axis=0).ravel()
        clearance = np.abs(own[:, None] - others).min(axis=1, initial=_CLEARANCE)
        marks[place] = own[np.argmax(clearance - 0.1 * np.abs(np.abs(own) - _MARK_RADIUS))]
    return marks


def _segment(start: complex, end: complex) -> NDArray[np.complex128]:
    """Return the geodesic between two points."""
    straight = np.linspace(0, 1, _STEPS) * (end - start) / (1 - start.conjugate() * end)
    return (straight + start) / (1 + start.conjugate() * straight)


def _colours(picture: Picture) -> list[str]:
    """Give each family under the first fork one colour or, if there are enough, each label."""
    if len(picture.terms) <= len(COLOURS):
        return list(COLOURS[: len(picture.terms)])
    size, parents = len(picture.terms), dict(sorted(picture.edges.tolist(), reverse=True))
    colours, heads = {}, [place for place in range(size) if place not in parents]
    while len(heads) == 1:
        colours[heads[0]] = MUTED
        heads = sorted(child for child, parent in parents.items() if parent == heads[0])
    colours |= {head: COLOURS[number % len(COLOURS)] for number, head in enumerate(heads)}
    for place in range(size):
        if place not in colours:  # a label comes after the parent that brought it in
            colours[place] = colours[parents[place]]
    return [colours[place] for place in range(size)]


def _as_columns(points: NDArray) -> NDArray[np.float64]:
    return np.column_stack([points.real, points.imag])


def _write_names(axes: Axes, names: Sequence[str], marks: NDArray, colours: Sequence[str]) -> None:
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
            axes.plot(path.real, path.imag, lw=0.6, clip_on=False, **look)
            axes.text(
                across + side * 0.03,
                level,
                "\n".join(lines[place]),
                ha=alignment,
                va="center",
            )


def _spread(wanted: NDArray, heights: NDArray) -> NDArray:
    """Return the levels nearest to those wanted at which boxes in this order do not overlap."""
    if not len(wanted):
        return wanted
    stacked = np.cumsum(heights) - heights / 2
    return isotonic_regression(wanted - stacked).x + stacked
