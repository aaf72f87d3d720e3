"""``hexlearn infer-relations``."""

import hashlib
import shlex
from collections import Counter
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from hexlearn.errors import HexlearnError, Note
from hexlearn.io.options import ReadOptions
from hexlearn.progress import Progress
from hexlearn_cli.console import Result, reporting
from hexlearn_cli.options import model_option, model_words
from hexlearn_cli.reading import reading_options

if TYPE_CHECKING:
    from hexlearn.curation.missing import Inference
    from hexlearn.curation.suggestions import Suggestion
    from hexlearn.graph.hexgraph import HexGraph

_ROWS_SHOWN = 3
_FOR_READING = ("tsv", "markdown")
_FLAGS = {"prefixes": "prefix"}

prefix_option = click.option(
    "--prefix",
    "prefixes",
    metavar="PREFIX",
    multiple=True,
    help="List only rows whose source has this prefix, such as CL. Repeatable.",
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
    help="The relations to look for. [default: both]",
)
@click.option(
    "--top",
    type=click.IntRange(1),
    metavar="N",
    help="Rows in the list. [default: all that pay to read, and at most 1000]",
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
    help="List only rows about terms that are new or changed since this ontology or graph.",
)
@click.option(
    "--fail-above",
    type=click.FloatRange(0, 1),
    metavar="P",
    help="Exit with status 1 if a row reaches this confidence.",
)
@click.option("--suspect", is_flag=True, default=None, help="List existing edges that look wrong.")
@click.option(
    "--accept",
    metavar="FILE",
    help="Export what a sheet, or decisions.tsv, accepts and the graph still lacks.",
)
@click.option(
    "--reject",
    metavar="FILE",
    multiple=True,
    help="Never list a sheet's rejected rows. Repeatable.",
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
@reading_options
def infer_relations(
    model_path: str,
    output: str | None,
    accept: str | None,
    reject: tuple[str, ...],
    decisions_path: str | None,
    format_: str | None,
    reading: ReadOptions,
    progress: Progress,
    **options: Any,
) -> Result:
    """Rank missing relations, with evidence. The whole list can be accepted safely. The ranking is
    kept beside the model, so only the first list takes long.

    \b
    Examples:
        hexlearn infer-relations
        hexlearn infer-relations --accept decisions.tsv --format robot
        hexlearn infer-relations --changed-since main.obo --format markdown --fail-above 0.8
    """
    options = {name: value for name, value in options.items() if value not in (None, ())}
    with progress.task(f"Reading {model_path}"):
        from hexlearn.curation import missing as inference
        from hexlearn.curation import scope
        from hexlearn.curation.patches import exports, lists
        from hexlearn.curation.ranking.store import RankingStore
        from hexlearn.curation.review.accepted import read_accepted
        from hexlearn.curation.review.decisions import DEFAULT_PATH, Decisions
        from hexlearn.io.outputs import Output, choose_output, with_copies

        output, format_ = choose_output(output, format_, "relations", lists.ENDINGS)
        _refuse_clashes(options, accept, format_)
        old, fail_above = options.pop("changed_since", None), options.pop("fail_above", None)
        log = decisions_path or DEFAULT_PATH
        target = Output(output, _author(accept, log), inputs=[log, old], copy_word="reviewed")
        store = RankingStore.open(model_path)
        graph = store.graph

    notes: list[Note] = []
    remarks = []
    if accept:
        rows, notes = read_accepted(reading.file(accept), store.facts)
        found = inference.Inference(rows)
    else:
        sheets = [reading.file(path) for path in with_copies(reject)]
        decisions = Decisions.read(graph, decisions_path, sheets)
        if old is not None:
            options["about"] = scope.changed_terms(_read_old(old, graph, progress), graph)
            remarks.append(f"{len(options['about']):,} term(s) are new or changed since {old}.")
        reaching = 1.0 if fail_above is None else fail_above
        wanted = inference.ListOptions(decisions=decisions, reaching=reaching, **options)
        found = inference.infer_relations(store, wanted, progress)
    failing = [row for row in found.rows if fail_above is not None and row.confidence >= fail_above]
    if failing:
        remarks.append(
            f"{len(failing):,} row(s) reach {fail_above:g}, which fails this check. Mend the "
            "ontology, or record your decision on them with hexlearn decide."
        )
    with progress.task(f"Writing {output}"), target.replacing():
        written, left_out = lists.write_list(found, graph, output, format_, remarks)
    duplicates = lists.write_duplicates(found, graph, output) if format_ == "tsv" else []

    counts = Counter(row.kind for row in found.rows)
    what = "accepted" if accept else "suspect" if "suspect" in options else "suggested"
    by_kind = f", {counts['implication']:,} implication(s) and {counts['exclusion']:,} exclusion(s)"
    removals = sum(row.existing for row in found.rows) if accept else 0
    lines = [
        f"Wrote {output}: {written:,} {what} relation(s){by_kind * (written == len(found.rows))}."
        + f" {removals:,} of the rows remove an edge." * bool(removals),
        *([] if accept else describe(found, "suspect" in options)),
        *remarks,
    ]
    command = None
    if format_ not in _FOR_READING and written:
        command = exports.apply_command(found.rows, output, format_, graph)
        lines += [f"Apply it with: {command}"] * bool(command)
    lines += _next_steps(model_path, output, format_, bool(accept), written)
    data = {
        "output": output,
        "rows": written,
        "implications": counts["implication"],
        "exclusions": counts["exclusion"],
        "withheld": found.withheld and asdict(found.withheld),
        "closure": found.closure,
        "recovery": {kind: asdict(report) for kind, report in found.reports.items()},
        "ending": found.ending,
        "removals": removals,
        "command": command,
        "changed_terms": None if old is None else len(options["about"]),
        "failing": len(failing),
        "duplicates": [
            {"source": graph.labels[first], "target": graph.labels[second], "reason": reason}
            for first, second, reason in found.duplicates
        ],
    }
    notes = [*notes, *found.notes, *left_out, *duplicates, *target.notes]
    return Result("\n".join(lines), data, notes, status=int(bool(failing)))


def _refuse_clashes(options: dict[str, Any], accept: str | None, format_: str) -> None:
    if "top" in options and "per_term" in options:
        raise HexlearnError("--top and --per-term are two different lists. Give one of them.")
    if accept and options:
        name = next(iter(options))
        raise HexlearnError(
            "--accept exports every accepted row and ranks nothing. "
            f"Leave out --{_FLAGS.get(name, name).replace('_', '-')}."
        )
    if format_ not in _FOR_READING and ("suspect" in options or "per_term" in options):
        raise HexlearnError(
            f"A {format_} file applies all its rows, and these are not safe to apply together. "
            "Write them as TSV, review them, then export with --accept."
        )
    if options.get("min_confidence", 0) > options.get("fail_above", 1):
        raise HexlearnError(
            "--min-confidence would hide rows that reach --fail-above. Lower it, or leave it out."
        )


def _author(accept: str | None, log: str) -> str:
    """Name what writes the output, so that one round's export never replaces another's unkept.

    An export of the log of decisions holds all that the last one did and is still to be applied.
    """
    if accept is None or not Path(accept).is_file():
        return "infer-relations"
    if Path(log).is_file() and Path(accept).samefile(log):
        return f"infer-relations --accept {Path(log).name}"
    digest = hashlib.sha256(Path(accept).read_bytes()).hexdigest()[:8]
    return f"infer-relations --accept from this sheet ({digest})"


def _read_old(path: str, graph: "HexGraph", progress: Progress) -> "HexGraph":
    from hexlearn.building import build_hex

    relations = ["is_a", "part_of"] if "part_of" in graph.asserted_implications.names else None
    return build_hex(path, relations=relations, exclusions="declared", progress=progress)


def _next_steps(model: str, output: str, format_: str, accept: bool, rows: int) -> list[str]:
    where, sheet = model_words(model), shlex.quote(output)
    if accept and not rows:
        return [
            f"Next: nothing is left to apply, so list more with hexlearn infer-relations{where}"
        ]
    if accept or format_ not in _FOR_READING:
        return ["Next: merge it into the ontology, then run hexlearn build-hex again"]
    if format_ == "markdown":
        return [f"Next: post it, or look into a row with hexlearn explain{where} TERM TERM"]
    if not rows:
        return [f"Next: see weaker rows with hexlearn infer-relations{where} --top 20"]
    if output == "-":
        return [f"Next: review it in a browser with hexlearn report{where}"]
    return [
        f"To review it in a browser: hexlearn report{where} --sheet {sheet}",
        f"Next: fill in the decision column, then hexlearn decide{where} {sheet}",
    ]


def describe(found: "Inference", suspect: bool = False) -> list[str]:
    """Return the best rows of each kind, where the list ends, and how far it can be trusted."""
    from hexlearn.curation import summary

    lines = []
    for kind in ("implication", "exclusion"):
        best = (row for row in found.rows if row.kind == kind)
        lines += [f"  {spell(row)}" for _, row in zip(range(_ROWS_SHOWN), best, strict=False)]
    lines += [found.ending, *(summary.DOUBTS if suspect else summary.meaning(found))]
    paragraphs = [summary.recovered(found.withheld)] if found.withheld else []
    for kind, report in found.reports.items():
        table = _tabulate(f"On {report.hidden:,} hidden {kind}s", summary.recovery_table(report))
        paragraphs.append(table + summary.fallback(kind, report))
    for paragraph in filter(None, [*paragraphs, summary.caveats(found)]):
        lines += ["", *paragraph]
    return lines


def spell(row: "Suggestion") -> str:
    """Return a row as one line."""
    source, target = row.source_name or row.source, row.target_name or row.target
    return f"{row.confidence:.2f}  {source}  {row.verb}  {target}"


def _tabulate(title: str, table: dict[str, dict[str, float]]) -> list[str]:
    if not table:
        return []
    lines = [f"{title:<32}" + "".join(f"{heading:>9}" for heading in next(iter(table.values())))]
    return lines + [
        f"  {name:<30}" + "".join(f"{figure:>9.2f}" for figure in row.values())
        for name, row in table.items()
    ]
