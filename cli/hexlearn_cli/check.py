"""``hexlearn check``."""

from dataclasses import asdict

import click

from hexlearn import shell
from hexlearn.io.options import ReadOptions
from hexlearn.progress import Progress
from hexlearn_cli.console import Result, reporting
from hexlearn_cli.options import evidence_option
from hexlearn_cli.reading import reading_options


@click.command(short_help="Show what labelled data match in the graph, and what they contradict.")
@click.option(
    "--hex",
    "hex_path",
    default="hex.json",
    show_default=True,
    metavar="FILE",
    help="The HEX graph.",
)
@click.option("--data", multiple=True, metavar="FILE", help="Instances. Repeat it to join files.")
@click.option(
    "--labels", metavar="FILE", help="Labels by id: GAF, GPAD or a table. Or a Mulan XML file."
)
@evidence_option
@click.option(
    "--features", multiple=True, metavar="FILE", help="More columns or vectors, joined by id."
)
@click.option("-o", "--output", metavar="FILE", help="Write the closed labels as id, label rows.")
@reporting
@reading_options
def check(
    hex_path: str,
    data: tuple[str, ...],
    labels: str | None,
    evidence: str,
    output: str | None,
    features: tuple[str, ...],
    reading: ReadOptions,
    progress: Progress,
) -> Result:
    """Show how labelled data fit the graph.

    It reads the files as train does, and lists what matched, what was dropped and why, and which
    constraints the data contradict.

    \b
    Examples:
        hexlearn check --data train.csv
        hexlearn check --labels yeast.gaf.gz --evidence all -o closed.tsv
    """
    if not data and labels is None:
        raise click.UsageError("Give the file to check with --data, --labels or both.")

    from hexlearn.data.checking import check_data
    from hexlearn.errors import HexlearnError
    from hexlearn.graph.hexgraph import HexGraph
    from hexlearn.io.outputs import Output

    inputs = [*data, *features, hex_path, labels]
    target = Output(output, "check", inputs=inputs, endings=(".tsv",)) if output else None
    with progress.task("Checking the data"):
        report = check_data(
            data,
            HexGraph.load(hex_path),
            labels=labels,
            evidence=evidence,
            reading=reading,
            extra=features,
        )
    lines = [str(report), ""]
    if output and report.refusal:
        raise HexlearnError(report.refusal)
    if target:
        with target.replacing():
            report.write_labels(target.path)
        lines += map(str, target.notes)
        lines.append(f"Wrote the closed labels to {output}.")
    if report.refusal:
        lines.append(f"Training would refuse {report.refusal}")
    else:
        files = data if report.trainable else ["FEATURES"]
        labels = labels if report.trainable else labels or data[0]
        options = [] if hex_path == "hex.json" else ["--hex", hex_path]
        options += [word for path in files for word in ("--data", path)]
        options += ["--labels", labels] if labels else []
        options += [] if evidence == "experimental" else ["--evidence", evidence]
        options += [word for path in features for word in ("--features", path)]
        lines.append(f"Next: hexlearn train {shell.join([*options, *reading.words()])}")
    # The notes are this command's result, so as text they are not repeated as warnings.
    as_json = click.get_current_context().params["as_json"]
    return Result(
        "\n".join(lines),
        {
            "instances": len(report.ids),
            "annotations": report.annotations,
            "closed_annotations": report.closed.nnz,
            "negatives": report.negatives,
            "labels": report.labels_used,
            "columns": report.columns,
            "refusal": report.refusal,
            "contradicted": {
                "implications": asdict(report.implications),
                "declared_exclusions": asdict(report.declared_exclusions),
                "assumed_exclusions": asdict(report.assumed_exclusions),
            },
        },
        (*report.notes, *(target.notes if target else ())) if as_json else (),
    )
