"""``hexlearn evaluate``."""

import math
import os
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import click
from click.core import ParameterSource

from hexlearn import shell
from hexlearn.errors import HexlearnError, file_error, plural
from hexlearn.progress import Progress
from hexlearn_cli.console import Result, reporting
from hexlearn_cli.options import (
    device_option,
    evidence_option,
    labels_option,
    model_option,
    model_words,
    raw_option,
)
from hexlearn_cli.predict import features_option, hits_option, load_for_graph
from hexlearn_cli.reading import reading_options

if TYPE_CHECKING:
    from hexlearn.evaluation.result import Evaluation
    from hexlearn.io.outputs import Output
    from hexlearn.model.trained import Model

_OF_A_MODEL = ("model_path", "hierarchy", "hits", "features", "raw", "device")


@click.command(short_help="Measure a model on labelled data, beside a baseline.")
@click.argument("data", required=False)
@model_option
@labels_option
@evidence_option
@click.option(
    "--per-label", metavar="TABLE", help="Write each label's precision, recall and F1, worst first."
)
@click.option(
    "--errors",
    metavar="TABLE",
    help="Write the rows whose labels the model most surely disagrees with, to check them.",
)
@click.option(
    "--ia",
    metavar="FILE",
    help="Information accretion for weighted Fmax and Smin. [default: from the training data]",
)
@click.option(
    "--hierarchy",
    metavar="FILE",
    help="A true hierarchy, to correlate the learned label distances with. It needs no DATA.",
)
@click.option(
    "--predictions",
    metavar="FILE",
    help="Measure another tool's ids, labels and scores, with --hex and no model.",
)
@click.option(
    "--hex",
    "graph",
    metavar="FILE",
    help="A newer graph for a model, or the graph for --predictions, where it is hex.json.",
)
@hits_option
@features_option
@raw_option
@device_option
@reporting
@reading_options
def evaluate(
    data: str | None,
    model_path: str,
    hierarchy: str | None,
    predictions: str | None,
    graph: str | None,
    per_label: str | None,
    errors: str | None,
    progress: Progress,
    **options: Any,
) -> Result:
    """Measure a model on DATA, beside a predictor that knows only label frequencies.

    A graph with namespaces, such as GO, adds CAFA's Fmax, weighted Fmax and Smin for each.

    \b
    Examples:
        hexlearn evaluate test.csv
        hexlearn evaluate test.csv --per-label labels.tsv --errors errors.tsv
        hexlearn evaluate proteins.fasta --labels annotations.gaf --ia IA.tsv
        hexlearn evaluate test.jsonl --hierarchy hierarchy.tsv
        hexlearn evaluate test.csv --predictions other-tool.tsv --hex hex.json
    """
    sheets = {"--per-label": per_label, "--errors": errors}
    if predictions is not None:
        _refuse("--predictions uses no model", *_OF_A_MODEL)
        if data is None and options["labels"] is None:
            raise click.UsageError("Missing argument 'DATA': the true labels to measure against.")
    elif data is None:
        if hierarchy is None or options["labels"] or options["ia"] or any(sheets.values()):
            raise click.UsageError("Missing argument 'DATA'. Only --hierarchy works without it.")
        _refuse("--hierarchy alone reads no rows", "evidence", "hits", "features", "raw")
    inputs = [data, predictions, hierarchy, graph, *map(options.get, ("labels", "ia", "hits"))]
    outputs = _outputs(sheets, [*inputs, *options["features"]])

    if predictions is not None:
        from hexlearn.evaluation.other_tools import evaluate_predictions
        from hexlearn.graph.hexgraph import HexGraph

        given = {name: options[name] for name in ("labels", "evidence", "ia", "reading")}
        labels = HexGraph.load(graph or "hex.json")
        measured = evaluate_predictions(predictions, labels, data, progress=progress, **given)
        return _joined(_results(measured, "File", False, outputs))

    with progress.task(f"Reading {model_path}"):
        from hexlearn.evaluation import measuring

        model, notes = load_for_graph(model_path, graph)
    parts = [_compare(model, hierarchy, progress)] if hierarchy is not None else []
    following = f"report{model_words(model_path)}"
    if data is not None:
        measured = measuring.evaluate(model, data, progress=progress, **options)
        parts[:0] = _results(measured, "Model", options["raw"], outputs)
        following = f"predict {shell.quote(data)}{model_words(model_path)}"
    result = _joined(parts)
    return Result(
        f"{result.text}\nNext: hexlearn {following}", result.data, [*notes, *result.notes]
    )


def _refuse(reason: str, *names: str) -> None:
    for name in names:
        if click.get_current_context().get_parameter_source(name) == ParameterSource.COMMANDLINE:
            raise HexlearnError(f"{reason}, so leave out --{name.removesuffix('_path')}.")


def _outputs(sheets: Mapping[str, str | None], inputs: list[str | None]) -> dict[str, "Output"]:
    """Check the files to write before the work is done."""
    from hexlearn.io.outputs import Output

    paths = {flag: path for flag, path in sheets.items() if path is not None}
    for flag, path in paths.items():
        if path == "-":
            raise HexlearnError(f"The figures go to standard output, so {flag} needs a file.")
    if len({os.path.realpath(path) for path in paths.values()}) < len(paths):
        raise HexlearnError("--per-label and --errors name the same file. Give each its own.")
    return {
        flag: Output(path, "evaluate", inputs=inputs, endings=(".tsv", ".csv"))
        for flag, path in paths.items()
    }


def _results(
    measured: "Evaluation", title: str, raw: bool, outputs: Mapping[str, "Output"]
) -> list[Result]:
    """Return the figures, and write the tables that were asked for."""
    from hexlearn.evaluation import sheets
    from hexlearn_cli.evaluate_summary import summarise

    parts = [summarise(measured, title, raw)]
    if output := outputs.get("--per-label"):
        labels = measured.per_label
        with output.replacing():
            sheets.write_per_label(labels, output.path)
        text = f"Wrote {output.path}: {plural(len(labels), '{} label[|s]')}, worst first. "
        text += f"Their F1 runs from {100 * labels[0].f1:.0f}% to {100 * labels[-1].f1:.0f}%."
        parts.append(Result(text, {"per_label": output.path}, output.notes))
    if output := outputs.get("--errors"):
        with output.replacing():
            sheets.write_errors(measured.errors, measured.graph, output.path)
        rows = plural(len(measured.errors), "{} row[|s] whose labels are not the predicted ones")
        text = f"Wrote {output.path}: {rows}, the surest first."
        if measured.trained_on:
            text += (
                "\nA model learns the wrong labels of rows that it was trained on, so it finds "
                "few of them. The column trained_on marks those rows."
            )
        parts.append(Result(text, {"errors": output.path}, output.notes))
    return parts


def _joined(parts: list[Result]) -> Result:
    return Result(
        "\n\n".join(part.text for part in parts),
        {name: value for part in parts for name, value in part.data.items()},
        [note for part in parts for note in part.notes],
    )


def _compare(model: "Model", path: str, progress: Progress) -> Result:
    from hexlearn.building import build_hex
    from hexlearn.evaluation.true_hierarchy import correlate

    hierarchy = build_hex(path, exclusions="none", progress=progress)
    with progress.task("Comparing label distances"):
        try:
            found = correlate(model, hierarchy)
        except HexlearnError as error:
            raise file_error(path, str(error)) from None
    figures = (
        "not defined, since all pairs are equally far apart"
        if math.isnan(found.spearman)
        else f"{found.spearman:.3f}, and {found.shuffled:z.3f} with the labels shuffled"
    )
    data = {
        "spearman": found.spearman,
        "spearman_shuffled": found.shuffled,
        "spearman_labels": found.labels,
    }
    text = f"Spearman correlation with {path}, over {found.labels:,} labels:\n  {figures}"
    return Result(text, data, (*hierarchy.notes, *found.notes))
