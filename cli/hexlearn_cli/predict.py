"""``hexlearn predict``."""

from typing import TYPE_CHECKING, Any

import click

from hexlearn.errors import HexlearnError, Note, plural
from hexlearn.io.options import ReadOptions
from hexlearn.progress import Progress
from hexlearn_cli.console import Result, reporting
from hexlearn_cli.options import device_option, model_option, raw_option
from hexlearn_cli.reading import reading_options

if TYPE_CHECKING:
    from hexlearn.model.trained import Model
    from hexlearn.predicting.predictor import PredictionOptions, PredictionSummary

hits_option = click.option(
    "--hits",
    metavar="FILE",
    help="Your own search of these proteins against the training proteins, as BLAST's "
    "12-column table.",
)
features_option = click.option(
    "--features",
    multiple=True,
    metavar="FILE",
    help="More columns or vectors for the same instances, joined by id, as in training. "
    "Repeatable.",
)


@click.command(short_help="Predict consistent labels for instances, or place new terms.")
@click.argument("source", metavar="INPUT")
@model_option
@click.option(
    "-o",
    "--output",
    metavar="FILE",
    help="The file to write, or - for standard output. [default: predictions.tsv, .npz or .gaf]",
)
@click.option(
    "--format",
    "format_",
    type=click.Choice(["tsv", "wide", "npz", "cafa", "gaf", "obo"]),
    help="A line for each label, a line for each instance, arrays of all scores, a CAFA "
    "submission, GO annotations, or a stanza for each new term. [default: as -o ends, or tsv]",
)
@click.option("--specific", is_flag=True, help="Give only the most specific predicted labels.")
@click.option(
    "--best",
    is_flag=True,
    help="Give each row's likeliest leaf with its ancestors, however unsure.",
)
@click.option(
    "--precision",
    type=click.FloatRange(0, 1, min_open=True),
    metavar="P",
    help="Predict so that about this share of the calls are right, on rows like the validation "
    "rows. [default: the best F1]",
)
@click.option(
    "--explain",
    is_flag=True,
    help="Add each label's support, and the nearest training instances that carry it.",
)
@click.option(
    "--top-k",
    type=click.IntRange(1),
    metavar="K",
    help="The most labels listed for each row. [default: 100; for cafa, 1500; for wide, gaf, "
    "--best and --specific, all that are predicted]",
)
@click.option("--min-score", type=click.FloatRange(0, 1), help="List no label below this score.")
@click.option(
    "--include-unusual",
    is_flag=True,
    help="Predict labels also for rows that are empty or unlike the training rows.",
)
@click.option("--taxon", type=click.IntRange(1), metavar="ID", help="The NCBI taxon, for gaf.")
@click.option("--database", metavar="PREFIX", help="Where the ids come from, such as SGD, for gaf.")
@click.option("--reference", metavar="ID", help="The PMID, DOI or GO_REF of the method, for gaf.")
@click.option("--hex", "newer", metavar="FILE", help="Answer in the terms of this newer graph.")
@hits_option
@features_option
@raw_option
@device_option
@reporting
@reading_options
def predict(
    source: str,
    model_path: str,
    output: str | None,
    format_: str | None,
    newer: str | None,
    hits: str | None,
    features: tuple[str, ...],
    reading: ReadOptions,
    progress: Progress,
    **given: Any,
) -> Result:
    """Score every label for each row, text or sequence of INPUT, which needs no labels.

    For a model of an ontology's text, INPUT lists new terms in the columns name and, if you have
    them, id, definition and synonyms. Each gets its parents and the five nearest existing terms.

    \b
    Examples:
        hexlearn predict test.csv --specific --format wide
        hexlearn predict proteins.fasta --specific --precision 0.7 --explain
        hexlearn predict texts.csv --best --specific
        hexlearn predict test.csv -o scores.npz
        hexlearn predict requests.tsv --format obo
        hexlearn predict proteins.fasta --format cafa -o submission.tsv
    """
    with progress.task(f"Reading {model_path}"):
        from hexlearn.io.outputs import Output, choose_output
        from hexlearn.model.submission import MOST_TERMS
        from hexlearn.predicting import run
        from hexlearn.predicting.gaf import check_gaf
        from hexlearn.predicting.predictor import DEFAULT_TOP_K, PredictionOptions

        table = format_ if format_ in ("cafa", "wide") else "tsv"
        endings = {table: ".tsv", "npz": ".npz", "gaf": ".gaf", "obo": ".obo"}
        output, format_ = choose_output(output, format_, "predictions", endings)
        notes = _check(format_, given)
        target = Output(output, "predict", inputs=[source, hits, newer, *features])
        model, upgrade_notes = load_for_graph(model_path, newer)
    calls_only = given["specific"] or given["best"] or format_ in ("wide", "gaf")
    usual = len(model.graph.labels) if calls_only else DEFAULT_TOP_K
    given["top_k"] = given["top_k"] or (MOST_TERMS if format_ == "cafa" else usual)
    given["min_score"] = given["min_score"] or 0.0
    options = PredictionOptions(**given)
    # What cannot be done is refused before a long search.
    if options.precision is not None:
        model.at_precision(options.precision)
    if format_ == "obo" and model.kind != "terms":
        raise HexlearnError(
            "--format obo writes new terms, and this model predicts labels for rows. Train one "
            "on the ontology alone: hexlearn train, without --data."
        )
    if format_ == "gaf":
        check_gaf(model, options)
    with progress.task(f"Reading {source}"):
        rows = run.read_rows(
            model, source, options.device, progress, hits=hits, features=features, reading=reading
        )
    with target.replacing():
        written = run.write_predictions(model, rows, output, format_, options, progress)

    refused = 0 if options.include_unusual else len(rows.unusual)
    lines = _describe(output, format_, options, written, refused)
    if model.kind != "terms" and format_ == "tsv" and not calls_only:
        lines.append("Next: for a short table of the calls alone, add --specific --format wide.")
    elif format_ == "tsv" and "new_terms" in written.data:
        lines.append("Next: for stanzas to paste, add --format obo.")
    elif format_ == "obo" and written.listed:
        lines.append("Next: check each stanza, and paste it into the ontology.")
    data = {
        "output": output,
        "format": format_,
        "rows": written.rows,
        "predicted": written.predicted,
        "listed": written.listed,
        "precision": options.precision,
        "unusual": {rows.ids[row]: why for row, why in sorted(rows.unusual.items())},
        **written.data,
    }
    return Result("\n".join(lines), data, [*upgrade_notes, *written.notes, *notes, *target.notes])


def _describe(
    output: str,
    format_: str,
    options: "PredictionOptions",
    written: "PredictionSummary",
    refused: int,
) -> list[str]:
    kind = "most specific" if options.specific else "predicted"
    what, count = f"{kind} label", written.predicted
    if format_ in ("cafa", "gaf"):
        what, count = "scored term" if format_ == "cafa" else "annotation", written.listed
    elif format_ == "obo":
        what, count = "stanza", written.listed
    found, rows = plural(count, f"{{}} {what}[|s]"), plural(written.rows, "{} row[|s]")
    lines = [f"Wrote {output}: {found} for {rows}.", *(f"  {line}" for line in written.preview)]
    if options.precision is not None and written.predicted:
        lines.append(
            f"About {100 * options.precision:g}% of the {kind} labels below the roots should be "
            "right, if these rows are like the validation rows."
        )
    if refused:
        words = "{} unusual row[|s] got no label. To label [it|them] anyway, add --include-unusual."
        lines.append(plural(refused, words))
    return lines


def load_for_graph(path: str, newer: str | None) -> tuple["Model", list[Note]]:
    """Read a model, and move it to the terms of a newer graph if one is named."""
    from hexlearn.graph.hexgraph import HexGraph
    from hexlearn.model.storage import load_model

    model = load_model(path)
    if newer is None:
        return model, []
    from hexlearn.model.upgrade import for_graph

    return for_graph(model, HexGraph.load(newer))


def _check(format_: str, given: dict[str, Any]) -> list[Note]:
    """Refuse options that the format cannot follow."""
    from hexlearn.model.submission import MOST_TERMS

    for name in ("min_score", "precision"):
        if given[name] != given[name]:
            raise HexlearnError(f"--{name.replace('_', '-')} must be a number from 0 to 1.")
    if given["explain"] and format_ != "tsv":
        raise HexlearnError("--explain adds columns to --format tsv. Use that, or leave it out.")
    for name in ("taxon", "database", "reference"):
        if given[name] is not None and format_ != "gaf":
            raise HexlearnError(f"--{name} is for --format gaf. Use that, or leave it out.")
    for name in ("specific", "raw", "top_k", "min_score"):
        if given[name] and format_ == "obo":
            flag = name.replace("_", "-")
            raise HexlearnError(f"A stanza holds a term's direct parents. Leave out --{flag}.")
    if format_ == "cafa" and (given["specific"] or given["precision"] or given["best"]):
        raise HexlearnError(
            "A CAFA submission lists the scores of terms with all their ancestors, and no "
            "predicted set. Leave out --specific, --best and --precision, or use another --format."
        )
    if format_ == "cafa" and (given["top_k"] or 0) > MOST_TERMS:
        raise HexlearnError(f"CAFA allows {MOST_TERMS:,} terms for a target. Lower --top-k.")
    if format_ == "npz" and (given["top_k"] is not None or given["min_score"] is not None):
        message = "An .npz file holds every score: --top-k and --min-score do not cut it."
        return [Note("npz_holds_all", 1, message)]
    return []
