"""``hexlearn predict``."""

import click

from hexlearn.progress import Progress
from hexlearn_cli.console import Result, reporting
from hexlearn_cli.options import device_option, model_option, raw_option
from hexlearn_ontologies.records import Note


@click.command(short_help="Predict consistent labels for instances, or place new terms.")
@click.argument("source", metavar="INPUT")
@model_option
@click.option("-o", "--output", metavar="FILE", help="[default: predictions.tsv or .npz]")
@click.option(
    "--format", "format_", type=click.Choice(["tsv", "npz"]), help="[default: as -o ends, or tsv]"
)
@click.option(
    "--top-k",
    type=click.IntRange(1),
    metavar="K",
    help="Labels listed for each row. [default: 100]",
)
@click.option("--min-score", type=click.FloatRange(0, 1), help="List no label below this score.")
@raw_option
@device_option
@reporting
def predict(
    source: str,
    model_path: str,
    output: str | None,
    format_: str | None,
    top_k: int | None,
    min_score: float | None,
    raw: bool,
    device: str,
    progress: Progress,
) -> Result:
    """Score every label for each row of INPUT, which needs no labels.

    For a model of an ontology's text, INPUT lists new terms in the columns name and, if you have
    them, id, definition and synonyms. The first line for each is its best parent.

    \b
    Examples:
        hexlearn predict test.arff --top-k 20
        hexlearn predict test.arff -o scores.npz
    """
    with progress.task(f"Reading {model_path} and {source}"):
        from hexlearn import predicting
        from hexlearn.outputs import check_writable, choose_output
        from hexlearn.training.storage import load_model

        output, format_ = choose_output(output, format_, "predictions", predicting.ENDINGS)
        check_writable(output, inputs=[source])
        model = load_model(model_path)
        rows = model.inputs.read(source)
    notes, blocks = rows.notes, predicting.predict_blocks(model, rows, raw, device)
    if format_ == "npz":
        with progress.task("Predicting"):
            written = predicting.write_arrays(model, rows, blocks, output)
        if top_k is not None or min_score is not None:
            message = "An .npz file holds every score: --top-k and --min-score do not cut it."
            notes += (Note("npz_holds_all", 1, message),)
    else:
        top_k, min_score = top_k or predicting.DEFAULT_TOP_K, min_score or 0.0
        written = predicting.write_table(
            model, rows, blocks, output, top_k=top_k, min_score=min_score, progress=progress
        )
    where = "" if model_path == "model" else f" --model {model_path}"
    lines = [
        f"Wrote {output}: {written.rows:,} rows, with {written.predicted / written.rows:.1f} "
        "predicted labels each on average.",
        *(f"  {placement}" for placement in written.placements),
        f"Next: hexlearn infer-relations{where}",
    ]
    data = {"output": output, "rows": written.rows, "predicted": written.predicted}
    return Result("\n".join(lines), data, notes + written.notes)
