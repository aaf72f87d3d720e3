"""``hexlearn decide``."""

from collections import Counter
from pathlib import Path
from typing import Literal

import click
from click.core import ParameterSource

from hexlearn import shell
from hexlearn.errors import plural
from hexlearn.io.options import ReadOptions
from hexlearn.progress import Progress
from hexlearn_cli.console import Result, reporting
from hexlearn_cli.options import model_words
from hexlearn_cli.reading import sheet_options


@click.command(short_help="Record the decisions of reviewed sheets, for every later list.")
@click.argument("sheets", metavar="SHEET...", nargs=-1, required=True)
@click.option(
    "--decisions",
    "path",
    default="decisions.tsv",
    show_default=True,
    metavar="FILE",
    help="The file to merge them into.",
)
@click.option("--by", default="", metavar="NAME", help="Who decided, for rows that do not say.")
@click.option(
    "--conflicts",
    type=click.Choice(["stop", "keep", "replace"]),
    default="stop",
    show_default=True,
    help="If someone has decided a row otherwise since the sheet was listed: stop, keep their "
    "decision, or replace it.",
)
@click.option(
    "--model",
    "model_path",
    default="model",
    metavar="DIR",
    help="The model whose labels the sheets name. [default: model, if there is one]",
)
@reporting
@sheet_options
def decide(
    sheets: tuple[str, ...],
    path: str,
    by: str,
    conflicts: Literal["stop", "keep", "replace"],
    model_path: str,
    reading: ReadOptions,
    progress: Progress,
) -> Result:
    """Merge the decisions of reviewed sheets (accept, reject, unsure, or clear to take one back)
    into one file, to keep in git. An old sheet never undoes a later decision. infer-relations,
    report, explain and apply read decisions.tsv.

    \b
    Examples:
        hexlearn decide pato-reviewed.tsv
        hexlearn decide relations.tsv suspects.tsv --by orcid:0000-0000-0000-0000
    """
    from hexlearn.curation.review.log import DEFAULT_PATH
    from hexlearn.curation.review.merging import record_decisions, spell_decision
    from hexlearn_cli.graph_today import BUILT, graph_today

    context = click.get_current_context()
    named = context.get_parameter_source("model_path") is not ParameterSource.DEFAULT
    has_graph = named or Path(model_path, "model.json").is_file() or Path(BUILT).is_file()
    graph = graph_today(model_path)[0] if has_graph else None
    done = record_decisions(sheets, path, graph, by, conflicts=conflicts, reading=reading)

    counts = Counter(row.decision for row in done.rows)
    lines = [
        f"Wrote {path}: {plural(len(done.added), '{} new decision[|s]')} and "
        f"{len(done.changed):,} changed. It holds {counts['accept']:,} accepted, "
        f"{counts['reject']:,} rejected and {counts['unsure']:,} unsure.",
        *(
            f"  Changed: {new.statement}: {spell_decision(old)} -> {spell_decision(new)}"
            for old, new in done.changed
        ),
    ]
    log = "" if path == DEFAULT_PATH else f" --decisions {shell.quote(path)}"
    listing = f"hexlearn infer-relations{model_words(model_path)}"
    if any(row.decision == ("reject" if row.existing else "accept") for row in done.rows):
        lines += [
            f"For a ROBOT template: {listing}{log} --accept {shell.quote(path)} --format robot",
            f"Next: write them into the editors' file with hexlearn apply ONTOLOGY{log} --in-place",
        ]
    else:
        lines.append(f"Next: {listing}{log}")
    data = {
        "output": path,
        "decisions": len(done.rows),
        "added": len(done.added),
        "changed": len(done.changed),
        "changes": [
            {"kind": new.kind, "source": new.source, "target": new.target}
            | {"before": old.decision, "after": new.decision or "clear"}
            | {"relation_before": old.relation, "relation": new.relation}
            for old, new in done.changed
        ],
        "accepted": counts["accept"],
        "rejected": counts["reject"],
        "unsure": counts["unsure"],
    }
    return Result("\n".join(lines), data, done.notes)
