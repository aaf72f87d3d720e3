"""``hexlearn evaluate``."""

from typing import TYPE_CHECKING

import click

from hexlearn.progress import Progress
from hexlearn_cli.console import Result, reporting
from hexlearn_cli.options import evidence_option, labels_option, model_option, raw_option

if TYPE_CHECKING:
    from hexlearn.training.evaluation import Evaluation

_TITLES = {
    "map": "mAP",
    "cmap": "CmAP",
    "micro_auprc": "Micro AU(PRC)",
    "micro_f1": "Micro F1",
    "macro_f1": "Macro F1",
    "hierarchical_f1": "Hierarchical F1",
    "exact_match": "Exact match",
    "hcv": "HCV (lower is better)",
    "ecv": "ECV (lower is better)",
}


@click.command(short_help="Measure a model on labelled data, beside a baseline.")
@click.argument("data")
@model_option
@labels_option
@evidence_option
@raw_option
@reporting
def evaluate(
    data: str, model_path: str, labels: str | None, evidence: str, raw: bool, progress: Progress
) -> Result:
    """Measure a model on DATA, beside a predictor that knows only label frequencies.

    \b
    Example:
        hexlearn evaluate test.arff
    """
    with progress.task(f"Evaluating on {data}"):
        from hexlearn.training import evaluation, storage

        model = storage.load_model(model_path)
        measured = evaluation.evaluate(model, data, labels=labels, evidence=evidence, raw=raw)
    where = "" if model_path == "model" else f" --model {model_path}"
    return Result(
        f"{tabulate(measured)}\nNext: hexlearn predict FILE{where}",
        {**measured.model, "rows": measured.rows, "raw": raw, "baseline": measured.baseline},
        measured.notes,
    )


def tabulate(measured: "Evaluation") -> str:
    """Return the metrics as a table, in percent."""
    lines = [f"{f'{measured.rows:,} rows, in %':<24}{'Model':>8}{'Label frequencies':>20}"]
    lines += [
        f"{title:<24}{100 * measured.model[name]:>8.2f}{100 * measured.baseline[name]:>20.2f}"
        for name, title in _TITLES.items()
    ]
    return "\n".join(lines)
