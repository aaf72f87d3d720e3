"""``hexlearn infer-relations``."""

import shlex
from collections import Counter
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

import click

from hexlearn.errors import HexlearnError
from hexlearn.progress import Progress
from hexlearn_cli.console import Result, reporting
from hexlearn_cli.options import model_option, model_words

if TYPE_CHECKING:
    from hexlearn.relations.inference import Inference
    from hexlearn.relations.suggestions import Suggestion

_ROWS_SHOWN = 3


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
    "--top", type=click.IntRange(1), metavar="N", help="Rows in the list. [default: 1000]"
)
@click.option(
    "--per-term", type=click.IntRange(1), metavar="K", help="List each term's K best instead."
)
@click.option("--root", metavar="TERM", help="List only pairs within this term's branch.")
@click.option("--suspect", is_flag=True, default=None, help="List existing edges that look wrong.")
@click.option("--accept", metavar="FILE", help="Export the accepted rows of a reviewed sheet.")
@click.option(
    "--reject",
    metavar="FILE",
    multiple=True,
    help="Never list a sheet's rejected rows. Repeatable.",
)
@click.option(
    "--format",
    "format_",
    type=click.Choice(["tsv", "robot", "kgcl", "obo", "ttl"]),
    help="A sheet to review, or a file that ontology tools apply. [default: as -o ends, or tsv]",
)
@reporting
def infer_relations(
    model_path: str,
    output: str | None,
    accept: str | None,
    reject: tuple[str, ...],
    format_: str | None,
    progress: Progress,
    **options: Any,
) -> Result:
    """Rank missing relations, with evidence. The whole --top list can be accepted safely.

    \b
    Examples:
        hexlearn infer-relations --top 100
        hexlearn infer-relations --accept reviewed.tsv --format robot
        hexlearn infer-relations --reject reviewed.tsv
    """
    options = {name: value for name, value in options.items() if value is not None}
    if "top" in options and "per_term" in options:
        raise HexlearnError("--top and --per-term are two different lists. Give one of them.")
    if accept and options:
        option = next(iter(options)).replace("_", "-")
        raise HexlearnError(
            f"--accept exports every accepted row and ranks nothing. Leave out --{option}."
        )
    with progress.task(f"Reading {model_path}"):
        from hexlearn.io.outputs import check_writable, choose_output
        from hexlearn.model.storage import load_model
        from hexlearn.relations import context, earlier, exports, inference, sheet

        output, format_ = choose_output(output, format_, "relations", exports.ENDINGS)
        if format_ != "tsv" and ("suspect" in options or "per_term" in options):
            raise HexlearnError(
                f"A {format_} file applies all its rows, and these are not safe to apply together. "
                "Write them as TSV, review them, then export with --accept."
            )
        check_writable(output)
        earlier.refuse_ontology(output, format_)
        model = load_model(model_path)

    if accept:
        rows, notes = sheet.read_accepted(accept, context.facts_of(model.graph))
        found = inference.Inference(rows)
    else:
        sheets = [
            sheet.read_sheet(path, model.graph, "reject") for path in earlier.with_copies(reject)
        ]
        notes = [note for _, sheet_notes in sheets for note in sheet_notes]
        rejected = [entry.row for entries, _ in sheets for entry in entries]
        found = inference.infer_relations(
            model, inference.ListOptions(rejected=rejected, **options), progress
        )
    with progress.task(f"Writing {output}"):
        written, left_out = exports.write_relations(found.rows, output, format_)

    where = model_words(model_path)
    counts = Counter(row.kind for row in found.rows)
    what = "accepted" if accept else "suspect" if "suspect" in options else "suggested"
    lines = [
        f"Wrote {output}: {written:,} {what} relation(s)"
        + (
            f", {counts['implication']:,} implication(s) and {counts['exclusion']:,} exclusion(s)."
            if written == len(found.rows)
            else "."
        ),
        *([] if accept else describe(found)),
    ]
    if "suspect" in options:
        lines.append("Here confidence only orders the edges by doubt. Most of them will be right.")
        lines.append("Next: check these edges in the source, then run hexlearn build-hex again")
    elif format_ == "tsv" and not accept:
        sheet_path = shlex.quote(output)
        lines += [
            f"To review it in a browser: hexlearn report{where} --sheet {sheet_path}",
            "Next: fill in the decision column, then "
            f"hexlearn infer-relations{where} --accept {sheet_path} --format robot",
        ]
    else:
        lines.append("Next: merge it into the ontology, then run hexlearn build-hex again")
    data = {
        "output": output,
        "rows": written,
        "implications": counts["implication"],
        "exclusions": counts["exclusion"],
        "withheld": found.withheld and asdict(found.withheld),
        "closure": found.closure,
        "recovery": {kind: asdict(report) for kind, report in found.reports.items()},
    }
    return Result("\n".join(lines), data, [*notes, *found.notes, *left_out])


def describe(found: "Inference") -> list[str]:
    """Return the best rows of each kind, and how far the ranking can be trusted."""
    from hexlearn.relations import summary

    lines = []
    for kind in ("implication", "exclusion"):
        best = (row for row in found.rows if row.kind == kind)
        lines += [f"  {spell(row)}" for _, row in zip(range(_ROWS_SHOWN), best, strict=False)]
    paragraphs = [summary.recovered(found.withheld)] if found.withheld else []
    for kind, report in found.reports.items():
        table = _tabulate(f"On {report.hidden:,} hidden {kind}s", summary.recovery_table(report))
        paragraphs.append(table + summary.fallback(kind, report))
    for paragraph in filter(None, [*paragraphs, summary.caveats(found)]):
        lines += ["", *paragraph]
    return lines


def spell(row: "Suggestion") -> str:
    """Return a row as one line."""
    relation = row.relation or ("implies" if row.kind == "implication" else "excludes")
    source, target = row.source_name or row.source, row.target_name or row.target
    return f"{row.confidence:.2f}  {source}  {relation}  {target}"


def _tabulate(title: str, table: dict[str, dict[str, float]]) -> list[str]:
    if not table:
        return []
    lines = [f"{title:<32}" + "".join(f"{heading:>9}" for heading in next(iter(table.values())))]
    return lines + [
        f"  {name:<30}" + "".join(f"{figure:>9.2f}" for figure in row.values())
        for name, row in table.items()
    ]
