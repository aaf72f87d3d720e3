"""``hexlearn train``."""

import shlex
from typing import TYPE_CHECKING, Any

import click

from hexlearn.progress import Progress
from hexlearn_cli.console import Result, reporting
from hexlearn_cli.options import label_words, model_words, read_training_options, training_options
from hexlearn_cli.reading import reading_options

if TYPE_CHECKING:
    from hexlearn.model.trained import Model


@click.command(short_help="Learn label balls and an instance encoder under the graph.")
@training_options
@click.option(
    "-o", "--output", default="model", show_default=True, metavar="DIR", help="The model."
)
@click.option(
    "--resume", is_flag=True, help="Go on from the checkpoint of a stopped run, if there is one."
)
@reporting
@reading_options
def train(output: str, resume: bool, progress: Progress, **options: Any) -> Result:
    """Train a model on labelled instances or, with no --data, on the ontology's own text.

    An earlier model stays usable until the new one is complete. Meanwhile the run saves a
    checkpoint beside it, so that a stopped run can go on.

    \b
    Examples:
        hexlearn train --data train.arff --valid valid.arff --refit
        hexlearn train --sample-ratio 0.3
        hexlearn train --data train_embeds.npy --labels terms.tsv --resume
        torchrun --nproc-per-node 2 -m hexlearn_cli train --data train.arff
    """
    with progress.task("Loading torch"):
        from hexlearn.training import run
        from hexlearn.training.distributed import ShownElsewhereError

    sources, overrides = read_training_options(options)
    try:
        model = run.train(sources, overrides, output, options["device"], resume, progress)
    except ShownElsewhereError:
        raise click.exceptions.Exit(1) from None
    if model is None:
        raise click.exceptions.Exit(0)
    return _summarise(model, output, label_words(sources))


def _summarise(model: "Model", output: str, label_options: list[str]) -> Result:
    """Say what a model learned from, and how well."""
    from hexlearn.evaluation.satisfaction import satisfaction, summary_counts

    labels = len(model.graph.labels)
    where = model_words(output)
    if model.targets is None:
        rows, trained, metric = labels, labels, "MRR"
        lines = [f"Wrote {output}: learned from the text of {labels:,} terms."]
        following = f"hexlearn infer-relations{where}"
    else:
        rows, metric = model.targets.shape[0], "mAP"
        trained = int((model.support[model.consistency.scored] > 0).sum())
        lines = [f"Wrote {output}: learned {trained:,} of {labels:,} labels from {rows:,} rows."]
        following = shlex.join(["hexlearn", "evaluate", "FILE", *label_options]) + where
    if model.metrics:
        own, baseline = (model.metrics[who]["map"] for who in ("model", "baseline"))
        lines.append(f"Validation mAP: {own:.1%}, against {baseline:.1%} for label frequencies.")
    elif model.validation is not None:
        lines.append(f"Validation {metric}: {model.validation:.1%}.")
    lines += map(str, satisfaction(model))
    if not model.trained_on_ontology:
        lines += _guarantees(model)
    data = {
        "output": output,
        "rows": rows,
        "labels": labels,
        "trained_labels": trained,
        "scored_labels": len(model.consistency.scored),
        f"validation_{metric.lower()}": model.validation,
        "epochs": len(model.history),
        "threshold": model.threshold if isinstance(model.threshold, float) else None,
        "metrics": model.metrics,
        **summary_counts(model),
        "settings": model.settings.record(model.trained_on_ontology),
    }
    return Result("\n".join([*lines, f"Next: {following}"]), data, model.notes)


def _guarantees(model: "Model") -> list[str]:
    """Say what no prediction breaks, and why that is less than a user may expect."""
    constraints = model.constraints
    given, exclusions = constraints.kept.asserted_implications, constraints.kept.asserted_exclusions
    parts = [
        f"{len(edges):,} {what}"
        for edges, what in (
            (given, "kept implication(s)"),
            (constraints.mined, "implication(s) found in the rows"),
            (constraints.enforced, "exclusion(s)"),
        )
        if len(edges)
    ]
    lines = [f"Predictions obey {', '.join(parts) or 'no constraint'}."]
    if len(constraints.enforced) < len(exclusions):
        lines.append("An assumed exclusion is enforced only where enough rows bear it out.")
    no_hierarchy = not (len(model.graph.asserted_implications) or len(constraints.mined))
    if no_hierarchy and model.settings.mine_implications:
        lines.append("Found no hierarchy. One shows only where rows list their general labels too.")
    return lines
