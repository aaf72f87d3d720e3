"""``hexlearn build-hex``."""

from collections import Counter
from typing import Any

import click

from hexlearn import shell
from hexlearn.errors import plural
from hexlearn.progress import Progress
from hexlearn_cli.console import Result, reporting
from hexlearn_cli.options import evidence_option
from hexlearn_cli.reading import reading_options

_ORIGINS = {
    "sibling": "assumed between siblings",
    "cooccurrence": "found in the data",
    "entailed": "added by the reasoner",
}


@click.command("build-hex", short_help="Build a HEX graph from ontologies or labelled data.")
@click.argument("sources", nargs=-1, metavar="SOURCE...")
@click.option(
    "-o", "--output", default="hex.json", show_default=True, metavar="FILE", help="The graph."
)
@click.option(
    "--relations",
    metavar="NAMES",
    help="The relations that count as implications.  [default: is_a,part_of]",
)
@click.option("--namespace", multiple=True, metavar="NAME", help="Keep this namespace. Repeatable.")
@click.option(
    "--root",
    multiple=True,
    metavar="TERM",
    help="Keep this term, by id or name, and all below it. Repeatable.",
)
@click.option(
    "--exclusions",
    type=click.Choice(["declared", "siblings", "cooccurrence", "none"]),
    help="siblings and cooccurrence add to the declared ones.  "
    "[default: siblings; with --from-cooccurrence, cooccurrence]",
)
@click.option("--cross-namespace", is_flag=True, help="Keep part_of edges between namespaces.")
@click.option("--strict", is_flag=True, help="Fail if an exclusion makes a label impossible.")
@click.option(
    "--from-cooccurrence", is_flag=True, help="The sources are labelled data: mine the graph."
)
@click.option(
    "--data",
    multiple=True,
    metavar="FILE",
    help="Labelled data. Exclusions that it contradicts are dropped. Repeatable.",
)
@click.option(
    "--labels",
    metavar="FILE",
    help="A separate file of labels, such as a GAF: with --data, or alone.",
)
@evidence_option
@click.option("--add-labels", is_flag=True, help="Add the data's labels that the sources lack.")
@click.option(
    "--min-support",
    type=int,
    metavar="N",
    help="The instances that a mined edge needs.  [default: 5]",
)
@click.option(
    "--min-confidence",
    type=float,
    metavar="P",
    help="The least P(parent | child) of a mined implication.  [default: 1]",
)
@click.option(
    "--catalog",
    metavar="FILE",
    help="Read the imports that this XML catalogue maps to local files.",
)
@click.option(
    "--reason", is_flag=True, help="Add the implications that the logical definitions entail."
)
@click.option(
    "--parent-column",
    "parent_columns",
    multiple=True,
    metavar="NAME",
    help="A column of parents. With --id-column, it settles any table. Repeatable.",
)
@reporting
@reading_options
def build_hex(sources: tuple[str, ...], output: str, progress: Progress, **options: Any) -> Result:
    """Build a HEX graph: labels, their implications and their exclusions.

    A SOURCE is an ontology (OBO, OWL, OBO Graphs JSON, SKOS, FunCat), a Clus ARFF file, a table
    with child and parent columns, or an earlier graph. Several sources are merged. With
    --label-column or --levels, it is a table whose labels are paths.

    \b
    Examples:
        hexlearn build-hex go.obo
        hexlearn build-hex go.obo --namespace molecular_function --exclusions declared
        hexlearn build-hex cl-edit.owl --catalog catalog-v001.xml --reason
        hexlearn build-hex --from-cooccurrence train.csv
    """
    from hexlearn import building
    from hexlearn.io.outputs import Output
    from hexlearn_ontologies.records import is_named

    inputs = [*sources, *options["data"], options["labels"], options["catalog"]]
    target = Output(output, "build-hex", inputs=inputs, endings=(".json",))
    graph = building.build_hex(sources, progress=progress, **options)
    with progress.task(f"Writing {output}"), target.replacing():
        edges = {"implications": graph.minimal_implications, "exclusions": graph.minimal_exclusions}
        graph.save(output)

    origins = {kind: dict(Counter(some.main_origins())) for kind, some in edges.items()}
    lines = [f"Wrote {output}: " + plural(len(graph.labels), "{} label[|s].")]
    for kind, counts in origins.items():
        parts = [f"{counts[name]:,} {_ORIGINS.get(name, name)}" for name in sorted(counts)]
        total = plural(len(edges[kind]), f"{{}} {kind[:-1]}[|s]")
        lines.append(f"  {total}: {', '.join(parts)}" if parts else f"  {total}")
    stated = len(graph.asserted_implications) + len(graph.asserted_exclusions)
    if implied := stated - sum(map(len, edges.values())):
        lines.append(plural(implied, "  {} more that follow[s|] from these"))
    train = "hexlearn train" + ("" if output == "hex.json" else f" --hex {shell.quote(output)}")
    reading = options["reading"]
    spelled = (reading.label_columns or reading.levels) and not (
        options["data"] or options["labels"]
    )
    data_words = [sources[-1], *reading.words()] if spelled else ["FILE"]
    lines.append(f"Next: {train} --data {shell.join(data_words)}")
    if is_named(graph.terms) and not spelled:
        lines[-1] += ", or without --data to look for missing parents"
    data = {
        "output": output,
        "labels": len(graph.labels),
        **{kind: len(some) for kind, some in edges.items()},
        "origins": origins,
    }
    return Result("\n".join(lines), data, [*graph.notes, *target.notes])
