"""``hexlearn apply``."""

from pathlib import Path

import click

from hexlearn import shell
from hexlearn.errors import HexlearnError, file_error, plural
from hexlearn.progress import Progress
from hexlearn_cli.console import Result, reporting

_ROWS_SHOWN = 10


@click.command(short_help="Write the recorded decisions into an OBO or functional-syntax file.")
@click.argument("ontology", metavar="ONTOLOGY")
@click.option("-o", "--output", metavar="FILE", help="The edited copy.")
@click.option("--in-place", is_flag=True, help="Edit ONTOLOGY itself.")
@click.option(
    "--decisions",
    "decisions_path",
    default="decisions.tsv",
    show_default=True,
    metavar="FILE",
    help="What hexlearn decide recorded.",
)
@click.option(
    "--catalog",
    metavar="FILE",
    help="Maps the imports to local files, for the check. "
    "[default: catalog-v001.xml beside ONTOLOGY, if there is one]",
)
@click.option(
    "--source",
    "sources",
    multiple=True,
    metavar="FILE",
    help="A further ontology that build-hex was given. It is only read. Repeatable.",
)
@reporting
def apply(
    ontology: str,
    output: str | None,
    in_place: bool,
    decisions_path: str,
    catalog: str | None,
    sources: tuple[str, ...],
    progress: Progress,
) -> Result:
    """Add the accepted rows to the editors' file and remove the rejected edges, so that git diff
    shows just those lines. Nothing is written unless the result loads, differs by exactly those
    axioms, and makes no class unsatisfiable. It needs no model.

    \b
    Examples:
        hexlearn apply plant-ontology.obo --in-place
        hexlearn apply cl-edit.owl -o cl-new.owl
    """
    from hexlearn.curation.patches.apply import apply_decisions
    from hexlearn.io.outputs import Output, atomic_file, check_writable

    if bool(output) == in_place:
        raise HexlearnError("Give either -o FILE for an edited copy, or --in-place.")
    if output and Path(output).resolve() == Path(ontology).resolve():
        raise file_error(output, "the output would replace an input. To edit it, give --in-place.")
    inputs, ending = [ontology, decisions_path, catalog, *sources], Path(ontology).suffix.lower()
    # Either syntax may be named .owl, and the copy is in the syntax of the original.
    endings = (".obo",) if ending == ".obo" else (ending or ".obo", ".owl", ".ofn")
    target = Output(output, "apply", inputs=inputs, endings=endings) if output else None
    check_writable(output or ontology)
    done = apply_decisions(ontology, decisions_path, catalog, sources, progress)
    if target:
        with target.replacing(), atomic_file(target.path) as draft:
            draft.write_bytes(done.after)
    elif done.after != done.before:
        if Path(ontology).read_bytes() != done.before:
            raise file_error(
                ontology, "it was saved meanwhile, and is left as it is. Run this again."
            )
        with atomic_file(ontology) as draft:
            draft.write_bytes(done.after)

    changes = [f"  - {row.statement}" for row in done.removed]
    changes += [f"  + {row.statement}" for row in done.added]
    written = output or ontology
    if changes:
        lines = [
            f"Wrote {written}: {plural(len(done.added), '{} axiom[|s]')} added and "
            f"{len(done.removed):,} removed.",
            *changes[:_ROWS_SHOWN],
            *[f"  and {len(changes) - _ROWS_SHOWN:,} more"] * (len(changes) > _ROWS_SHOWN),
        ]
        words = ["--no-index", ontology, output] if output else [ontology]
        look = f"look at it with git diff {shell.join(words)}"
        lines += [f"Next: {look}, then run hexlearn build-hex again"] * (output != "-")
    else:
        copy = f" {output} is a copy of it." if output else ""
        lines = [f"Nothing to change in {ontology}.{copy}"]
        lines.append("Next: list more to decide on with hexlearn infer-relations")
    data = {
        "output": written,
        "added": len(done.added),
        "removed": len(done.removed),
        "changes": [
            {"change": change, "source": row.source, "relation": row.relation, "target": row.target}
            for change, rows in (("removed", done.removed), ("added", done.added))
            for row in rows
        ],
    }
    return Result("\n".join(lines), data, [*done.notes, *(target.notes if target else ())])
