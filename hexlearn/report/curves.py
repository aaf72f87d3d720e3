"""Draw how the loss and the validation score went, stage by stage."""

from collections.abc import Sequence

from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from hexlearn.model.trained import Epoch
from hexlearn.report.figures import COLOURS, Image, styled
from hexlearn.report.names import printable

_DOTS_UP_TO = 30


def draw_curves(history: Sequence[Epoch], score: str) -> Image:
    """Return the curves. ``score`` names what validation measured."""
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
        figure = Figure(figsize=(9, 3.5), layout="constrained")
        row = figure.subplots(1, len(panels), squeeze=False)[0]
        for axes, (title, curves) in zip(row, panels.items(), strict=True):
            for number, points in enumerate(curves):
                if points:
                    marker = "o" if len(points) <= _DOTS_UP_TO else ""
                    colour = COLOURS[number % len(COLOURS)]
                    axes.plot(*zip(*points, strict=True), color=colour, marker=marker, ms=3.5)
            axes.set_title(title, loc="left", size=11)
            axes.set_xlabel("Epoch of the stage")
            axes.xaxis.set_major_locator(MaxNLocator(6, integer=True, min_n_ticks=1))
            axes.grid(axis="y")
        names = [printable(stage[0].stage) for stage in stages]
        figure.legend(row[0].lines, names, loc="outside lower center", ncols=3)
        return Image.of(figure)
