"""``hexlearn evaluate``."""

import math
from collections.abc import Mapping
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

import click
from click.core import ParameterSource

from hexlearn import shell
from hexlearn.errors import HexlearnError, file_error, plural
from hexlearn.evaluation.wording import BASELINE, METRICS, NAMESPACE_METRICS, Wording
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
    from hexlearn.evaluation.measuring import Evaluation
    from hexlearn.model.trained import Model


@click.command(short_help="Measure a model on labelled data, beside a baseline.")
@click.argument("data", required=False)
@model_option
@labels_option
@evidence_option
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
    help="The graph for --predictions [default: hex.json], or a newer one for a model.",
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
    progress: Progress,
    **options: Any,
) -> Result:
    """Measure a model on DATA, beside a predictor that knows only label frequencies.

    A graph with namespaces, such as GO, adds CAFA's Fmax, weighted Fmax and Smin for each.

    \b
    Examples:
        hexlearn evaluate test.csv
        hexlearn evaluate proteins.fasta --labels annotations.gaf --ia IA.tsv
        hexlearn evaluate test.jsonl --hierarchy hierarchy.tsv
        hexlearn evaluate test.csv --predictions other-tool.tsv --hex hex.json
    """
    if predictions is not None:
        return _of_other_tool(predictions, graph or "hex.json", data, options, progress)
    if data is None and (hierarchy is None or options["labels"] or options["ia"]):
        raise click.UsageError("Missing argument 'DATA'. Only --hierarchy works without it.")
    with progress.task(f"Reading {model_path}"):
        from hexlearn.evaluation import measuring

        model, notes = load_for_graph(model_path, graph)
    parts = [_compare(model, hierarchy, progress)] if hierarchy is not None else []
    if data is not None:
        measured = measuring.evaluate(model, data, progress=progress, **options)
        parts.insert(0, _result(measured, "Model", options["raw"]))
    where = model_words(model_path)
    following = "report" if data is None else f"predict {shell.quote(data)}"
    return Result(
        "\n\n".join(part.text for part in parts) + f"\nNext: hexlearn {following}{where}",
        {name: value for part in parts for name, value in part.data.items()},
        [*notes, *(note for part in parts for note in part.notes)],
    )


def _of_other_tool(
    path: str, graph: str, data: str | None, options: dict[str, Any], progress: Progress
) -> Result:
    from hexlearn.evaluation.other_tools import evaluate_predictions
    from hexlearn.graph.hexgraph import HexGraph

    context = click.get_current_context()
    for name in ("model_path", "hierarchy", "hits", "features", "raw"):
        if context.get_parameter_source(name) == ParameterSource.COMMANDLINE:
            flag = name.removesuffix("_path")
            raise HexlearnError(f"--predictions uses no model, so leave out --{flag}.")
    if data is None and options["labels"] is None:
        raise click.UsageError("Missing argument 'DATA': the true labels to measure against.")
    given = {name: options[name] for name in ("labels", "evidence", "ia", "reading")}
    measured = evaluate_predictions(path, HexGraph.load(graph), data, progress=progress, **given)
    return _result(measured, "File", raw=False)


def _result(measured: "Evaluation", title: str, raw: bool) -> Result:
    figures = _nested(measured.model) | {
        "rows": measured.rows,
        "raw": raw,
        "baseline": _nested(measured.baseline),
        "reliability": [*map(asdict, measured.reliability)],
        "precisions": [*map(asdict, measured.precisions)],
    }
    tables = (_tabulate(measured, title), _reliability(measured), _precisions(measured))
    return Result("\n\n".join(filter(None, tables)), figures, measured.notes)


def _reliability(measured: "Evaluation") -> str:
    """Return the reliability diagram as three lines."""
    bins = measured.reliability[1:]
    lines = {
        "Labels with a score from": [f"{each.low:.1f}" for each in bins],
        "  how many": [f"{e.count:,}" if e.count < 1e5 else f"{e.count / 1e3:,.0f}k" for e in bins],
        "  right, in %": [_percent(each.accuracy, 0) for each in bins],
    }
    return "\n".join(
        f"{title:<24}" + "".join(f"{cell:>7}" for cell in cells) for title, cells in lines.items()
    )


def _precisions(measured: "Evaluation") -> str:
    rows = [
        (
            f"--precision {each.requested:g}{' --specific' * each.specific}",
            *(_percent(each.precision, 1), _percent(each.recall, 1), f"{each.calls:,}"),
        )
        for each in measured.precisions
    ]
    rows = [("With predict, in %", "Precision", "Recall", "Calls"), *rows] if rows else []
    return "\n".join("{:<28}{:>10}{:>10}{:>10}".format(*row) for row in rows)


def _percent(value: float, digits: int) -> str:
    return "-" if math.isnan(value) else f"{100 * value:.{digits}f}"


def _tabulate(measured: "Evaluation", title: str) -> str:
    """Return the metrics as a table, in percent, with a part for each namespace."""
    from hexlearn.evaluation.measuring import by_namespace

    lines = [f"{plural(measured.rows, '{} row[|s], in %'):<17}{title:>7}{'Baseline':>10}"]
    lines += _lines(METRICS, measured.model, measured.baseline)
    baselines = by_namespace(measured.baseline)
    for name, figures in by_namespace(measured.model).items():
        lines += ["", f"{name}, {plural(int(figures['rows']), '{} row[|s]')}"]
        lines += _lines(NAMESPACE_METRICS, figures, baselines[name])
    return "\n".join([*lines, BASELINE])


def _lines(
    metrics: Mapping[str, Wording], model: Mapping[str, float], baseline: Mapping[str, float]
) -> list[str]:
    def cell(name: str, value: float) -> str:
        return "-" if math.isnan(value) else f"{value * (1 if name == 'smin' else 100):.2f}"

    return [
        f"{title:<17}{cell(name, model[name]):>7}{cell(name, baseline[name]):>10}   {meaning}"
        for name, (title, meaning) in metrics.items()
    ]


def _nested(metrics: Mapping[str, float]) -> dict[str, Any]:
    from hexlearn.evaluation.measuring import by_namespace

    plain = {name: value for name, value in metrics.items() if "/" not in name}
    return {**plain, "namespaces": by_namespace(metrics)}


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
