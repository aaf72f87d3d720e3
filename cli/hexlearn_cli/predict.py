"""``hexlearn predict``."""

import click

from hexlearn.errors import HexlearnError, Note
from hexlearn.progress import Progress
from hexlearn_cli.console import Result, reporting
from hexlearn_cli.options import device_option, model_option, model_words, raw_option


@click.command(short_help="Predict consistent labels for instances, or place new terms.")
@click.argument("source", metavar="INPUT")
@model_option
@click.option(
    "-o", "--output", metavar="FILE", help="The file to write. [default: predictions.tsv or .npz]"
)
@click.option(
    "--format",
    "format_",
    type=click.Choice(["tsv", "npz", "cafa"]),
    help="A table of the best labels, arrays of all scores, or a CAFA submission. "
    "[default: as -o ends, or tsv]",
)
@click.option(
    "--top-k",
    type=click.IntRange(1),
    metavar="K",
    help="Labels listed for each row. [default: 100; for cafa, 1500]",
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
    """Score every label for each row, text or sequence of INPUT, which needs no labels.

    For a model of an ontology's text, INPUT lists new terms in the columns name and, if you have
    them, id, definition and synonyms. The first line for each is its best parent.

    \b
    Examples:
        hexlearn predict test.csv --top-k 20
        hexlearn predict test.csv -o scores.npz
        hexlearn predict proteins.fasta --format cafa -o submission.tsv
    """
    with progress.task(f"Reading {model_path}"):
        from hexlearn import predicting
        from hexlearn.io.outputs import check_writable, choose_output
        from hexlearn.model.storage import load_model
        from hexlearn.model.submission import MOST_TERMS
        from hexlearn.nn.devices import choose_device

        cafa = format_ == "cafa"
        if cafa and top_k is not None and top_k > MOST_TERMS:
            raise HexlearnError(f"CAFA allows {MOST_TERMS:,} terms for a target. Lower --top-k.")
        if min_score != min_score:
            raise HexlearnError("--min-score must be a number from 0 to 1.")
        endings = {"cafa" if cafa else "tsv": ".tsv", "npz": ".npz"}
        output, format_ = choose_output(output, format_, "predictions", endings)
        check_writable(output, inputs=[source])
        where, model = choose_device(device), load_model(model_path)
    with progress.task(f"Reading {source}"):
        rows = model.inputs.read(source, where, progress)
    most = top_k or (MOST_TERMS if cafa else predicting.DEFAULT_TOP_K)
    request = predicting.PredictionOptions(raw, device, most, min_score or 0.0)
    written = predicting.WRITERS[format_](model, rows, output, request, progress)
    notes = rows.notes + written.notes
    if format_ == "npz" and (top_k is not None or min_score is not None):
        message = "An .npz file holds every score: --top-k and --min-score do not cut it."
        notes += (Note("npz_holds_all", 1, message),)

    each = (
        f"targets, with {written.listed / written.rows:,.1f} terms"
        if cafa
        else f"rows, with {written.predicted / written.rows:,.1f} predicted labels"
    )
    of_model = model_words(model_path)
    lines = [
        f"Wrote {output}: {written.rows:,} {each} each on average.",
        *(f"  {placement}" for placement in written.placements),
        f"Next: hexlearn infer-relations{of_model}",
    ]
    data = {
        "output": output,
        "format": format_,
        "rows": written.rows,
        "predicted": written.predicted,
        "listed": written.listed,
    }
    return Result("\n".join(lines), data, notes)
