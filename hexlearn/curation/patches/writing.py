"""Write rows in a format that a tool applies, and give the command that applies them."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from hexlearn import shell
from hexlearn.curation.patches import kgcl, obo, robot, sparql, turtle
from hexlearn.curation.patches.patch import Patch
from hexlearn.curation.suggestions import Suggestion
from hexlearn.errors import Note, tally
from hexlearn.graph.hexgraph import HexGraph
from hexlearn.io.outputs import STANDARD_OUTPUT, Output, atomic_text


class Format(NamedTuple):
    """How a patch is written and applied.

    Attributes:
        command: Takes the patch, its file, and the file of its removals if there is one.
        fit: Leaves out, or warns of, what the format cannot state.
        removes: Whether it can remove an edge itself.
    """

    ending: str
    text: Callable[[Patch], str]
    command: Callable[[Patch, str, str | None], list[str]]
    fit: Callable[[Patch], Patch] = lambda patch: patch
    removes: bool = False


FORMATS = {
    "robot": Format(".robot.tsv", robot.text, robot.template_command),
    "kgcl": Format(".kgcl", kgcl.text, kgcl.command, kgcl.fit, removes=True),
    "obo": Format(".obo", obo.text, robot.merge_command, obo.fit),
    "ttl": Format(".ttl", turtle.text, robot.merge_command),
}


class Written(NamedTuple):
    """How many rows a file holds, what was left out, and the command that applies it, if any."""

    rows: int
    notes: list[Note]
    command: str | None = None


def write_patch(
    rows: Sequence[Suggestion], path: str, format_: str, graph: HexGraph | None = None
) -> Written:
    """Write the rows that the format can hold.

    A rejected row about an existing edge is a removal. Beside a format that cannot state one, the
    removals go into a SPARQL update, ``NAME.remove.ru``.
    """
    form = FORMATS[format_]
    patch = form.fit(Patch.of(rows, graph))
    if path == STANDARD_OUTPUT and not form.removes:
        patch = patch.without(
            lambda row: row.existing,
            "unwritten_removals",
            "Left out {} removal[|s], which need[s|] a second file. Name a file with -o.",
        )
    with atomic_text(path) as stream:
        stream.write(form.text(patch))
    notes, update = list(patch.notes), None
    if patch.removals and not form.removes:
        update = str(Path(path).with_name(f"{Path(path).stem.removesuffix('.robot')}.remove.ru"))
        output = Output(update, "infer-relations", copy_word="reviewed")
        with output.replacing(), atomic_text(update) as stream:
            stream.write(sparql.text(patch))
        message = f"Wrote {{}} removal[|s] to {update}, since {format_} can only add."
        notes += tally("removals", message, [row.statement for row in patch.removals])
        notes += output.notes
    file = f"relations{form.ending}" if path == STANDARD_OUTPUT else path
    command = shell.join(form.command(patch, file, update)) if patch.rows else None
    return Written(len(patch.rows), notes, command)
