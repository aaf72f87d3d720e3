"""``hexlearn decide``."""

from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING

import click
from click.core import ParameterSource

from hexlearn import shell
from hexlearn.progress import Progress
from hexlearn_cli.console import Result, reporting
from hexlearn_cli.options import model_words

if TYPE_CHECKING:
    from hexlearn.curation.suggestions import Suggestion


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
    "--model",
    "model_path",
    default="model",
    metavar="DIR",
    help="The model whose labels the sheets name. [default: model, if there is one]",
)
@reporting
def decide(
    sheets: tuple[str, ...], path: str, by: str, model_path: str, progress: Progress
) -> Result:
    """Merge the accepted, rejected and unsure rows of reviewed sheets into one file, which is
    sorted to keep in git. A later decision replaces an earlier one. infer-relations, report and
    explain read decisions.tsv where it exists.

    \b
    Examples:
        hexlearn decide pato-reviewed.tsv
        hexlearn decide relations.tsv suspects.tsv --by orcid:0000-0000-0000-0000
    """
    from hexlearn.curation.ranking.store import RankingStore
    from hexlearn.curation.review.decisions import DEFAULT_PATH, record_decisions

    context = click.get_current_context()
    named = context.get_parameter_source("model_path") is not ParameterSource.DEFAULT
    graph = None
    if named or Path(model_path, "model.json").is_file():
        with progress.task(f"Reading {model_path}"):
            graph = RankingStore.open(model_path).graph
    done = record_decisions(sheets, path, graph, by)

    counts = Counter(row.decision for row in done.rows)
    lines = [
        f"Wrote {path}: {len(done.added):,} new decision(s) and {len(done.changed):,} changed. "
        f"It holds {counts['accept']:,} accepted, {counts['reject']:,} rejected and "
        f"{counts['unsure']:,} unsure.",
        *(
            f"  Changed: {new.statement}: {_spell(old)} -> {_spell(new)}"
            for old, new in done.changed
        ),
    ]
    command = f"hexlearn infer-relations{model_words(model_path)}"
    if any(row.decision == ("reject" if row.existing else "accept") for row in done.rows):
        lines.append(f"Next: {command} --accept {shell.quote(path)} --format robot")
    else:
        option = "" if path == DEFAULT_PATH else f" --decisions {shell.quote(path)}"
        lines.append(f"Next: {command}{option}")
    data = {
        "output": path,
        "decisions": len(done.rows),
        "added": len(done.added),
        "changed": len(done.changed),
        "changes": [
            {"kind": new.kind, "source": new.source, "target": new.target}
            | {"before": old.decision, "after": new.decision}
            | {"relation_before": old.relation, "relation": new.relation}
            for old, new in done.changed
        ],
        "accepted": counts["accept"],
        "rejected": counts["reject"],
        "unsure": counts["unsure"],
    }
    return Result("\n".join(lines), data, done.notes)


def _spell(row: "Suggestion") -> str:
    details = [
        row.relation * (row.decision == "accept"),
        row.date,
        row.by,
        row.note and repr(row.note),
    ]
    return f"{row.decision} ({', '.join(filter(None, details))})"
