"""Measure and draw all that a report says of a model."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from hexlearn.curation.missing import ListOptions, infer_relations
from hexlearn.curation.ranking.result import Ranking
from hexlearn.curation.ranking.store import RankingStore
from hexlearn.curation.review.decisions import Decisions
from hexlearn.errors import HexlearnError, Note
from hexlearn.evaluation.satisfaction import Satisfaction, satisfaction
from hexlearn.graph.hexgraph import HexGraph
from hexlearn.io.files import StrPath
from hexlearn.io.options import NO_OPTIONS, ReadOptions
from hexlearn.model.calibration import Bin, StatedPrecision
from hexlearn.model.classifier import Classifier
from hexlearn.model.trained import Model
from hexlearn.progress import SILENT, Progress
from hexlearn.report.disk import draw_disk
from hexlearn.report.figures import Image, draw_curves, draw_reliability
from hexlearn.report.picture import Picture, picture_of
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
        metrics: For ``validation`` and ``test`` rows, those of the ``model`` and the ``baseline``.
        precisions: What requests for a precision gave on the test rows.
        figures: The ``disk``, the ``curves`` and, if it was measured, the ``calibration``.
        suggestions: None if none were asked for.
    """

    model: Model
    facts: HexGraph
    options: ReportOptions
    metrics: Mapping[str, Mapping[str, Mapping[str, float]]]
    precisions: Sequence[StatedPrecision]
    satisfaction: list[Satisfaction]
    picture: Picture
    figures: Mapping[str, Image]
    suggestions: Ranking | None
    decisions: Decisions
    notes: tuple[Note, ...]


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
        score = "mAP" if isinstance(model, Classifier) else "MRR"
        figures = {"disk": draw_disk(picture), "curves": draw_curves(model.history, score)}

    metrics = (
        {"validation": model.metrics} if isinstance(model, Classifier) and model.metrics else {}
    )
    reliability: dict[str, Sequence[Bin]] = {}
    if isinstance(model, Classifier) and model.calibration is not None:
        reliability["Validation rows"] = model.calibration.reliability
    precisions: Sequence[StatedPrecision] = ()
    notes: tuple[Note, ...] = ()
    if options.test is not None:
        from hexlearn.evaluation.measuring import evaluate

        test = evaluate(
            model,
            options.test,
            labels=options.labels,
            evidence=options.evidence,
            reading=reading,
            progress=progress,
        )
        metrics["test"], notes = {"model": test.model, "baseline": test.baseline}, test.notes
        reliability["Test rows"], precisions = test.reliability, test.precisions
    if any(each.count for bins in reliability.values() for each in bins):
        figures["calibration"] = draw_reliability(reliability)
    with progress.task("Checking the constraints"):
        counts = satisfaction(model)

    found = None
    if sheet is not None:
        measured, rows = store.missing(progress=progress), sheet[0]
        remarks = (*decisions.notes, *sheet[1], *store.notes)
        found = replace(measured, rows=rows, notes=remarks, duplicates=())
    elif options.top != 0:
        wanted = ListOptions(top=options.top, root=options.root, decisions=decisions)
        found = infer_relations(store, wanted, progress)
    return ReportContents(
        model,
        store.facts,
        options,
        metrics,
        precisions,
        counts,
        picture,
        figures,
        found,
        decisions,
        notes,
    )
