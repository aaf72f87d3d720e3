"""``hexlearn infer-relations``."""

from typing import Any

import click

from hexlearn.errors import HexlearnError
from hexlearn.io.options import ReadOptions
from hexlearn.progress import Progress
from hexlearn_cli.console import Result, reporting
from hexlearn_cli.options import model_option
from hexlearn_cli.reading import sheet_options

_FLAGS = {"prefixes": "prefix"}

prefix_option = click.option(
    "--prefix",
    "prefixes",
    metavar="PREFIX",
    multiple=True,
    help="List only rows whose source has this prefix, such as CL. Repeatable. "
    "[default: the ontology's own terms]",
)
decisions_option = click.option(
    "--decisions",
    "decisions_path",
    metavar="FILE",
    help="What was decided in earlier rounds. [default: decisions.tsv, if there is one]",
)


@click.command(short_help="List the implications and exclusions that the graph lacks.")
@model_option
@click.option(
    "-o", "--output", metavar="FILE", help="The list. [default: relations.tsv, or as --format ends]"
)
@click.option(
    "--kind",
    type=click.Choice(["implication", "exclusion", "both"]),
    help="The relations to look for. [default: both; with --changed-since, implication]",
)
@click.option(
    "--top",
    type=click.IntRange(1),
    metavar="N",
    help="Rows in the list. [default: all from confidence 0.5 up, and at most 1000]",
)
@click.option(
    "--min-confidence",
    type=click.FloatRange(0, 1),
    metavar="P",
    help="End the list at this confidence.",
)
@click.option(
    "--per-term", type=click.IntRange(1), metavar="K", help="List each term's K best instead."
)
@click.option("--root", metavar="TERM", help="List only pairs within this term's branch.")
@prefix_option
@click.option(
    "--changed-since",
    metavar="FILE",
    help="Check what has changed since this ontology or graph: unsatisfiable classes, suspect "
    "edges, duplicates and missing parents.",
)
@click.option(
    "--fail-above",
    type=click.FloatRange(0, 1),
    metavar="P",
    help="Exit with status 1 if a row reaches this confidence, or if the change makes a class "
    "unsatisfiable or repeats a name.",
)
@click.option("--suspect", is_flag=True, default=None, help="List existing edges that look wrong.")
@click.option(
    "--accept",
    metavar="FILE",
    help="Export what a sheet, or decisions.tsv, accepts and the graph still lacks.",
)
@click.option(
    "--hex",
    "graph_path",
    metavar="FILE",
    help="The graph that --accept checks against. [default: hex.json if it was built after "
    "training, or else the model's]",
)
@decisions_option
@click.option(
    "--format",
    "format_",
    type=click.Choice(["tsv", "robot", "kgcl", "obo", "ttl", "markdown"]),
    help="A sheet to review, a file that ontology tools apply, or a comment on a pull request. "
    "[default: as -o ends, or tsv]",
)
@reporting
@sheet_options
def infer_relations(
    model_path: str,
    output: str | None,
    accept: str | None,
    graph_path: str | None,
    decisions_path: str | None,
    format_: str | None,
    reading: ReadOptions,
    progress: Progress,
    **options: Any,
) -> Result:
    """Rank missing relations, with evidence. No set of the rows breaks an axiom that the reasoner
    can use. The ranking is kept beside the model, so only the first list takes long.

    \b
    Examples:
        hexlearn infer-relations
        hexlearn infer-relations --accept decisions.tsv --format robot
        hexlearn infer-relations --changed-since main.obo --format markdown --fail-above 0.8
    """
    options = {name: value for name, value in options.items() if value not in (None, ())}
    with progress.task(f"Reading {model_path}"):
        from hexlearn.curation import missing
        from hexlearn.curation.patches.lists import ENDINGS, FOR_READING
        from hexlearn.curation.ranking.store import RankingStore
        from hexlearn.curation.review.decisions import DEFAULT_PATH, Decisions
        from hexlearn.io.outputs import Output, choose_output
        from hexlearn_cli.list_accepted import author_of, export_accepted
        from hexlearn_cli.list_changes import check_changes
        from hexlearn_cli.list_summary import describe
        from hexlearn_cli.list_writing import Destination, write_result

        output, format_ = choose_output(output, format_, "relations", ENDINGS)
        _refuse_clashes(options, accept, None if format_ in FOR_READING else format_)
        old, fail_above = options.pop("changed_since", None), options.pop("fail_above", None)
        log = decisions_path or DEFAULT_PATH
        target = Output(output, author_of(accept, log), inputs=[log, old], copy_word="reviewed")
        to = Destination(target, format_, model_path)

    if accept:
        return export_accepted(accept, decisions_path, graph_path, reading, to, progress)
    if graph_path:
        raise HexlearnError("A list comes from the model's own graph. --hex goes with --accept.")
    if old is not None:
        options.setdefault("kind", "implication")
    store = RankingStore.open(model_path)
    wanted = missing.ListOptions(
        decisions=Decisions.read(store.graph, decisions_path),
        reaching=1.0 if fail_above is None else fail_above,
        recovery=old is None and click.get_current_context().params.get("as_json", False),
        **options,
    )
    if old is not None:
        return check_changes(store, old, wanted, fail_above, to, progress)
    found = missing.infer_relations(store, wanted, progress)
    return write_result(
        found,
        store.graph,
        to,
        progress,
        what="suspect" if wanted.suspect else "suggested",
        summary=describe(found, wanted.suspect),
        fail_above=fail_above,
    )


def _refuse_clashes(options: dict[str, Any], accept: str | None, patch: str | None) -> None:
    if "top" in options and "per_term" in options:
        raise HexlearnError("--top and --per-term are two different lists. Give one of them.")
    if accept and options:
        name = next(iter(options))
        raise HexlearnError(
            "--accept exports every accepted row and ranks nothing. "
            f"Leave out --{_FLAGS.get(name, name).replace('_', '-')}."
        )
    if patch and ("suspect" in options or "per_term" in options):
        raise HexlearnError(
            f"A {patch} file applies all its rows, and these are not safe to apply together. "
            "Write them as TSV, review them, then export with --accept."
        )
    if options.get("min_confidence", 0) > options.get("fail_above", 1):
        raise HexlearnError(
            "--min-confidence would hide rows that reach --fail-above. Lower it, or leave it out."
        )
