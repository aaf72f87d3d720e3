"""``hexlearn train``."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import click

from hexlearn import shell
from hexlearn.errors import plural
from hexlearn.progress import Progress
from hexlearn_cli.console import Result, reporting
from hexlearn_cli.options import label_words, model_words, read_training_options, training_options
from hexlearn_cli.reading import reading_options

if TYPE_CHECKING:
    from hexlearn.model.classifier import Classifier
    from hexlearn.model.trained import Model

MAP_EXPLAINED = (
    "mAP (mean average precision) is 100% when each row's true labels score above all its others."
)


@click.command(short_help="Learn label balls and an instance encoder under the graph.")
@training_options
@click.option(
    "--classify",
    is_flag=True,
    help="With no --data, learn to classify texts from the labels' own names, synonyms and "
    "definitions.",
)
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
        hexlearn train --classify --encoder hf:sentence-transformers/all-MiniLM-L6-v2
        hexlearn train --data train_embeds.npy --labels terms.tsv --resume
        torchrun --nproc-per-node 2 -m hexlearn_cli train --data train.arff
    """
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
    """Say what a model learned from and how well, what it obeys, and what to run next."""
    from hexlearn.evaluation.satisfaction import summary_counts
    from hexlearn.model.classifier import Classifier

    labels, counts, where = len(model.graph.labels), summary_counts(model), model_words(output)
    if not isinstance(model, Classifier):
        rows, trained, metric = labels, labels, "mrr"
        lines = [f"Wrote {output}: learned from the text of {plural(labels, '{} term[|s]')}."]
        lines += _of_terms(counts)
        following = f"hexlearn infer-relations{where}"
    else:
        rows, metric = model.targets.shape[0], "map"
        scored = model.consistency.scored
        trained = int((model.support[scored] > 0).sum()) if rows else len(scored)
        learned = f"{trained:,} of {plural(labels, '{} label[|s]')}"
        source = plural(rows, "{} row[|s]") if rows else "their own text, with no rows"
        lines = [f"Wrote {output}: learned {learned} from {source}."]
        lines += _accuracy(model) + _guarantees(model, counts) + _recovery(counts)
        if model.holds_sequences:
            lines.append(f"{output} holds the training sequences. Share it only where they may go.")
        words = ["evaluate", "FILE", *label_options] if rows else ["predict", "FILE", "--best"]
        following = shell.join(["hexlearn", *words]) + where
    data = {
        "output": output,
        "rows": rows,
        "labels": labels,
        "trained_labels": trained,
        "scored_labels": len(model.consistency.scored),
        f"validation_{metric}": model.validation,
        "epochs": len(model.history),
        "threshold": model.threshold if isinstance(model.threshold, float) else None,
        "metrics": model.metrics if isinstance(model, Classifier) else {},
        "validation_overlap": model.validation_overlap if isinstance(model, Classifier) else 0,
        **counts,
        "settings": model.used_settings,
    }
    return Result("\n".join([*lines, f"Next: {following}"]), data, model.notes)


def _accuracy(model: "Classifier") -> list[str]:
    if model.metrics:
        own, baseline = (model.metrics[who]["map"] for who in ("model", "baseline"))
        line = f"Validation mAP: {own:.1%}, against {baseline:.1%} for label frequencies alone."
        if model.validation_overlap:
            words = " That may be too high: {} validation row[|s] repeat[s|] a training row."
            line += plural(model.validation_overlap, words)
        if model.settings.refit and model.settings.solver == "network":
            line += " That was measured before --refit trained on the validation rows too."
        return [line, MAP_EXPLAINED]
    if model.validation is None:
        return []
    return [f"Validation mAP: {model.validation:.1%}.", MAP_EXPLAINED]


def _guarantees(model: "Model", counts: Mapping[str, Any]) -> list[str]:
    """Say what no prediction breaks, and why that is less than a user may expect."""
    kept, mined = counts["kept_implications"], counts["mined_implications"]
    enforced = counts["enforced_exclusions"]
    kinds = (
        (kept, "{} implication[|s] of the graph"),
        (mined, "{} implication[|s] found in the rows"),
        (enforced, "{} exclusion[|s]"),
    )
    parts = [plural(count, words) for count, words in kinds if count]
    lines = [f"Predictions obey {_listed(parts) or 'no constraint'}."]
    if model.settings.nested and kept + enforced:
        holding = (
            (counts["holding_implications"], kept, "implication[|s]"),
            (counts["holding_enforced_exclusions"], enforced, "exclusion[|s]"),
        )
        parts = [plural(whole, f"{n:,} of the {{}} {what}") for n, whole, what in holding if whole]
        lines.append(f"The balls themselves, and so the --raw scores, obey {_listed(parts)}.")
    if (assumed := counts["kept_exclusions"] - enforced) > 0:
        words = "Left out {} assumed exclusion[|s] that the rows do not bear out."
        lines.append(plural(assumed, words))
    if not (len(model.graph.asserted_implications) or mined) and model.settings.mine_implications:
        lines.append("Found no hierarchy. One shows only where rows list their general labels too.")
    return lines


def _recovery(counts: Mapping[str, Any]) -> list[str]:
    """Say how many of the implications that --sample-ratio withheld came back."""
    if not (withheld := counts["withheld_implications"]):
        return []
    line = plural(withheld, "Of the {} withheld implication[|s], the rows give back ")
    line += f"{counts['withheld_mined_back']:,}"
    if nested := counts["withheld_recovered_by_geometry"]:
        line += f", and the balls {nested:,} more"
    return [f"{line}."]


def _of_terms(counts: Mapping[str, Any]) -> list[str]:
    """Say how often a term's text puts it inside its parent's ball."""
    groups = (
        ("points_inside_parents", "kept_implications", "that training saw"),
        ("withheld_recovered_by_geometry", "withheld_implications", "that it did not see"),
    )
    parts = [
        plural(counts[whole], f"{counts[part]:,} of the {{}} implication[|s] {which}")
        for part, whole, which in groups
        if counts[whole]
    ]
    return [f"A term's text puts it under its parent for {_listed(parts)}."] if parts else []


def _listed(parts: list[str]) -> str:
    return " and ".join([", ".join(parts[:-1]), parts[-1]] if len(parts) > 1 else parts)
