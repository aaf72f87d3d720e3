"""``hexlearn export``."""

from pathlib import Path

import click
from click.core import ParameterSource

from hexlearn import shell
from hexlearn.errors import HexlearnError, plural
from hexlearn.progress import Progress
from hexlearn_cli.console import Result, reporting
from hexlearn_cli.options import model_words


@click.command(short_help="Write a graph for other tools, or a model's labels as arrays.")
@click.option(
    "--hex", "graph_path", default="hex.json", show_default=True, metavar="FILE", help="The graph."
)
@click.option(
    "-o",
    "--output",
    default="hex.tsv",
    show_default=True,
    metavar="FILE",
    help="Its ending picks the format: .tsv, .graphml, .obo or .ttl; or .npz for --model.",
)
@click.option(
    "--all", "asserted", is_flag=True, help="Write every asserted edge, not only the minimal ones."
)
@click.option("--model", "model_path", metavar="DIR", help="Export this model's labels or graph.")
@reporting
def export(
    graph_path: str, model_path: str | None, output: str, asserted: bool, progress: Progress
) -> Result:
    """Write a HEX graph for other tools. build-hex reads each format back.

    OBO and Turtle hold only the declared exclusions, since a reasoner would take assumed ones
    for facts. An .npz holds the direction and the offset of each label of a model.

    \b
    Examples:
        hexlearn export -o edges.tsv
        hexlearn export --all -o graph.ttl
        hexlearn export --model model -o labels.npz
    """
    from hexlearn.graph.exporting import ENDINGS, export_graph
    from hexlearn.graph.hexgraph import HexGraph
    from hexlearn.io.outputs import Output

    hex_source = click.get_current_context().get_parameter_source("graph_path")
    has_hex = hex_source not in (None, ParameterSource.DEFAULT)
    as_arrays = Path(output).suffix.lower() == ".npz"
    if model_path and has_hex:
        raise HexlearnError("A model holds its own graph. Give --hex or --model.")
    if as_arrays and (has_hex or asserted):
        raise HexlearnError("An .npz holds a model's labels, and no edges. Give only --model.")
    target = Output(output, "export", inputs=[graph_path], endings=(*ENDINGS, ".npz"))
    if as_arrays or model_path:
        with progress.task("Reading the model"):
            from hexlearn.model.exporting import export_labels
            from hexlearn.model.storage import load_model

            model = load_model(model_path or "model")
    if as_arrays:
        with target.replacing():
            labels, dim = export_labels(model, output)
        return Result(
            f"Wrote {output}: the balls of {labels:,} labels, in {dim} dimensions.\n"
            "Next: open it with numpy.load, or see the labels drawn with hexlearn report"
            + model_words(model_path or "model"),
            {"output": output, "labels": labels, "dim": dim},
            target.notes,
        )
    graph = model.hierarchy if model_path else HexGraph.load(graph_path)
    with progress.task(f"Writing {output}"), target.replacing():
        written = export_graph(graph, output, asserted=asserted)
    return Result(
        f"Wrote {output}: "
        + plural(written.implications, "{} implication[|s] and ")
        + plural(written.exclusions, "{} exclusion[|s].\n")
        + f"Next: open it elsewhere, or edit it and run hexlearn build-hex {shell.quote(output)}",
        {"output": output, "implications": written.implications, "exclusions": written.exclusions},
        [*written.notes, *target.notes],
    )
