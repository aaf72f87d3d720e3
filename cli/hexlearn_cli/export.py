"""``hexlearn export``."""

import shlex

import click

from hexlearn.progress import Progress
from hexlearn_cli.console import Result, reporting


@click.command(short_help="Write a HEX graph as TSV, GraphML, OBO or Turtle.")
@click.option(
    "--hex", "graph_path", default="hex.json", show_default=True, metavar="FILE", help="The graph."
)
@click.option(
    "-o",
    "--output",
    default="hex.tsv",
    show_default=True,
    metavar="FILE",
    help="Its ending picks the format: .tsv, .graphml, .obo or .ttl.",
)
@click.option(
    "--all", "asserted", is_flag=True, help="Write every asserted edge, not only the minimal ones."
)
@reporting
def export(graph_path: str, output: str, asserted: bool, progress: Progress) -> Result:
    """Write a HEX graph for other tools. build-hex reads each format back.

    OBO and Turtle hold only the declared exclusions, since a reasoner would take assumed ones
    for facts.

    \b
    Examples:
        hexlearn export -o edges.tsv
        hexlearn export --all -o graph.ttl
    """
    from hexlearn.graph.exporting import export_graph
    from hexlearn.graph.hexgraph import HexGraph

    graph = HexGraph.load(graph_path)
    with progress.task(f"Writing {output}"):
        written = export_graph(graph, output, asserted=asserted)
    return Result(
        f"Wrote {output}: {written.implications:,} implications and "
        f"{written.exclusions:,} exclusions.\n"
        f"Next: open it elsewhere, or edit it and run hexlearn build-hex {shlex.quote(output)}",
        {"output": output, "implications": written.implications, "exclusions": written.exclusions},
        written.notes,
    )
