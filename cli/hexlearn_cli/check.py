"""``hexlearn check``."""

import shlex
from dataclasses import asdict

import click

from hexlearn.progress import Progress
from hexlearn_cli.console import Result, reporting
from hexlearn_cli.options import evidence_option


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
@click.option("-o", "--output", metavar="FILE", help="Write the closed labels as id, label rows.")
@reporting
def check(
    hex_path: str,
    data: tuple[str, ...],
    labels: str | None,
    evidence: str,
    output: str | None,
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
    from hexlearn.io.outputs import check_writable

    if output:
        check_writable(output, inputs=[*data, hex_path, *filter(None, [labels])])
    with progress.task("Checking the data"):
        report = check_data(data, HexGraph.load(hex_path), labels=labels, evidence=evidence)
    lines = [str(report), ""]
    if output and report.refusal:
        raise HexlearnError(report.refusal)
    if output:
        report.write_labels(output)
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
        lines.append(f"Next: hexlearn train {shlex.join(options)}")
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
            "refusal": report.refusal,
            "contradicted": {
                "implications": asdict(report.implications),
                "declared_exclusions": asdict(report.declared_exclusions),
                "assumed_exclusions": asdict(report.assumed_exclusions),
            },
        },
        report.notes if as_json else (),
    )
