"""Measure and draw all that a report says of a model."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from hexlearn.curation.missing import ListOptions, infer_relations
from hexlearn.curation.ranking.result import Ranking
from hexlearn.curation.ranking.store import RankingStore
from hexlearn.curation.review.decisions import Decisions
from hexlearn.errors import HexlearnError
from hexlearn.evaluation.measuring import evaluate
from hexlearn.evaluation.result import Evaluation
from hexlearn.evaluation.satisfaction import Satisfaction, satisfaction
from hexlearn.graph.hexgraph import HexGraph
from hexlearn.graph.lookup import LabelFinder
from hexlearn.io.files import StrPath
from hexlearn.io.options import NO_OPTIONS, ReadOptions
from hexlearn.model.classifier import Classifier
from hexlearn.model.trained import Model
from hexlearn.progress import SILENT, Progress
from hexlearn.report.disk import draw_disk
from hexlearn.report.figures import Image, draw_curves, draw_reliability
from hexlearn.report.metrics import MeasuredRows
from hexlearn.report.neighbourhood import neighbourhood_data
from hexlearn.report.picture import Picture, picture_of, shown_graph
from hexlearn.report.review import MOST_ROWS, read_list


@dataclass(frozen=True)
class ReportOptions:
    """What to show beside the model itself.

    Attributes:
        test: Labelled rows to measure, with their ``labels`` and ``evidence`` as for ``evaluate``.
        sheet: A list from ``infer-relations`` to show, in place of a new one.
        top: The rows of a new list: by default those that pay to read, and 0 for no list.
        root: The branch to draw, and to find a new list in.
        decisions: Earlier decisions; by default ``decisions.tsv``, if there is one.
    """

    test: StrPath | None = None
    labels: StrPath | None = None
    evidence: str = "experimental"
    sheet: StrPath | None = None
    top: int | None = None
    root: str | None = None
    decisions: StrPath | None = None
    reading: ReadOptions = NO_OPTIONS


@dataclass(frozen=True)
class ReportContents:
    """A report, before it is laid out.

    Attributes:
        parts: The validation rows and the test rows, as far as there are any.
        neighbours: What the page draws a label's neighbourhood from.
        figures: The ``disk`` and, if there is anything to plot, ``curves`` and ``calibration``.
        suggestions: None if none were asked for.
    """

    model: Model
    facts: HexGraph
    options: ReportOptions
    parts: Sequence[MeasuredRows]
    test: Evaluation | None
    neighbours: Mapping[str, Any]
    satisfaction: list[Satisfaction]
    picture: Picture
    figures: Mapping[str, Image]
    suggestions: Ranking | None
    decisions: Decisions


def build_report(
    store: RankingStore, options: ReportOptions, progress: Progress = SILENT
) -> ReportContents:
    """Return the contents. What can fail on the user's input comes before what is slow."""
    if (options.top or 0) > MOST_ROWS:
        raise HexlearnError(f"A page holds at most {MOST_ROWS:,} suggestions. Lower --top.")
    model, reading = store.model, options.reading
    decisions = Decisions() if options.top == 0 else Decisions.read(model.graph, options.decisions)
    sheet = (
        None if options.sheet is None else read_list(options.sheet, store.facts, decisions, reading)
    )
    with progress.task("Drawing"):
        picture = picture_of(model, options.root)
        start = None if options.root is None else LabelFinder(model.graph).find(options.root)
        neighbours = neighbourhood_data(model, shown_graph(model), start)
        figures = {"disk": draw_disk(picture)}
        if model.history:
            score = "mAP" if isinstance(model, Classifier) else "MRR"
            figures["curves"] = draw_curves(model.history, score)

    parts, test = [], None
    if isinstance(model, Classifier) and model.metrics:
        parts.append(MeasuredRows.of_validation(model))
    if options.test is not None:
        test = evaluate(
            model,
            options.test,
            labels=options.labels,
            evidence=options.evidence,
            reading=reading,
            progress=progress,
        )
        parts.append(MeasuredRows.of_test(test))
    reliability = {part.title: part.reliability for part in parts if part.reliability}
    if any(each.count for bins in reliability.values() for each in bins):
        figures["calibration"] = draw_reliability(reliability)
    with progress.task("Checking the constraints"):
        counts = satisfaction(model)

    found = None
    if sheet is not None:
        measured, rows = store.with_recovery(store.missing(progress=progress), progress), sheet[0]
        remarks = (*decisions.notes, *sheet[1], *store.notes)
        found = replace(measured, rows=rows, notes=remarks, duplicates=())
    elif options.top != 0:
        wanted = ListOptions(top=options.top, root=options.root, decisions=decisions, recovery=True)
        found = infer_relations(store, wanted, progress)
    return ReportContents(
        model,
        store.facts,
        options,
        parts,
        test,
        neighbours,
        counts,
        picture,
        figures,
        found,
        decisions,
    )
