"""Measure and draw all that a report says of a model."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from hexlearn.errors import HexlearnError, Note, file_error, tally
from hexlearn.evaluation.measuring import evaluate
from hexlearn.evaluation.satisfaction import Satisfaction, count_satisfied
from hexlearn.graph.edges import as_pairs
from hexlearn.io.files import StrPath
from hexlearn.model.trained import Model
from hexlearn.progress import SILENT, Progress
from hexlearn.relations import inference
from hexlearn.relations.context import facts_of
from hexlearn.relations.inference import Inference
from hexlearn.relations.kinds import KINDS
from hexlearn.relations.sheet import read_sheet
from hexlearn.report.disk import draw_disk
from hexlearn.report.figures import Image, draw_curves
from hexlearn.report.picture import Picture, picture_of

MOST_ROWS = 50_000
"""The page holds every row that it lets a curator download."""


@dataclass(frozen=True)
class ReportOptions:
    """What to show beside the model itself.

    Attributes:
        test: Labelled rows to measure, with their ``labels`` and ``evidence`` as for ``evaluate``.
        sheet: A list from ``infer-relations`` to show, in place of a new one of ``top`` rows.
        root: The branch to draw, and to find a new list in.
    """

    test: StrPath | None = None
    labels: StrPath | None = None
    evidence: str = "experimental"
    sheet: StrPath | None = None
    top: int = inference.DEFAULT_TOP
    root: str | None = None


@dataclass(frozen=True)
class ReportContents:
    """A report, before it is laid out.

    Attributes:
        metrics: For ``validation`` and ``test`` rows, those of the ``model`` and the ``baseline``.
        figures: The ``disk`` and the ``curves``.
        suggestions: None if none were asked for.
    """

    model: Model
    options: ReportOptions
    metrics: Mapping[str, Mapping[str, Mapping[str, float]]]
    satisfaction: list[Satisfaction]
    picture: Picture
    figures: Mapping[str, Image]
    suggestions: Inference | None
    notes: tuple[Note, ...]


def build_report(
    model: Model, options: ReportOptions, progress: Progress = SILENT
) -> ReportContents:
    """Return the contents. What can fail on the user's input comes before what is slow."""
    if options.top > MOST_ROWS:
        raise HexlearnError(f"A page holds at most {MOST_ROWS:,} suggestions. Lower --top.")
    listed = None if options.sheet is None else _read_list(model, options.sheet)
    with progress.task("Drawing"):
        picture = picture_of(model, options.root)
        score = "MRR" if model.trained_on_ontology else "mAP"
        figures = {"disk": draw_disk(picture), "curves": draw_curves(model.history, score)}
    metrics = {"validation": model.metrics} if model.metrics else {}
    notes: tuple[Note, ...] = ()
    if options.test is not None:
        test = evaluate(
            model, options.test, labels=options.labels, evidence=options.evidence, progress=progress
        )
        metrics["test"], notes = {"model": test.model, "baseline": test.baseline}, test.notes
    with progress.task("Checking the constraints"):
        satisfaction = count_satisfied(model)

    found = None
    if listed is not None:
        measured = inference.measure_recovery(model, progress)
        found = replace(measured, rows=listed.rows, notes=listed.notes)
    elif options.top:
        wanted = inference.ListOptions(top=options.top, root=options.root)
        found = inference.infer_relations(model, wanted, progress)
    notes += found.notes if found else ()
    return ReportContents(model, options, metrics, satisfaction, picture, figures, found, notes)


def _read_list(model: Model, path: StrPath) -> Inference:
    entries, notes = read_sheet(path, model.graph)
    if len(entries) > MOST_ROWS:
        raise file_error(
            path,
            f"it has {len(entries):,} rows, and a page holds at most {MOST_ROWS:,}. "
            "List fewer, with infer-relations --top or --root.",
        )
    facts, known = facts_of(model.graph), []
    for name, kind in KINDS.items():
        some = [entry for entry in entries if entry.row.kind == name]
        pairs = as_pairs([(facts.index[e.row.source], facts.index[e.row.target]) for e in some])
        known += [e.line for e, held in zip(some, kind.entailed(facts, pairs), strict=True) if held]
    message = "{} row(s) of the sheet are not missing: the graph holds them already."
    notes += tally("known_rows", message, [f"line {line}" for line in sorted(known)])
    return Inference([entry.row for entry in entries], notes=tuple(notes))
