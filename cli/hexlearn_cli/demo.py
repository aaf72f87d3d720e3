"""``hexlearn demo``."""

import csv
import shutil
from contextlib import chdir
from importlib import resources
from pathlib import Path

import click

from hexlearn.errors import HexlearnError, Note, file_error
from hexlearn.progress import Progress
from hexlearn_cli.build_hex import build_hex
from hexlearn_cli.console import Result, invoke, reporting
from hexlearn_cli.evaluate import evaluate
from hexlearn_cli.infer_relations import infer_relations
from hexlearn_cli.predict import predict
from hexlearn_cli.report import report
from hexlearn_cli.train import train

_STEPS = (
    (build_hex, "instruments.obo"),
    (train, "--data train.csv --epochs 100"),
    (evaluate, "test.csv"),
    (predict, "test.csv"),
    (infer_relations, "--top 20"),
    (report, "--test test.csv --sheet relations.tsv"),
    (train, "-o text-model"),
    (infer_relations, "--model text-model --top 20 -o text-relations.tsv"),
    (report, "--model text-model --sheet text-relations.tsv -o text-report.html"),
)
_LISTS = {"instances": "relations.tsv", "text": "text-relations.tsv"}


@click.command(short_help="Run the whole chain on a bundled example.")
@click.option(
    "-o", "--output", default="hexlearn-demo", show_default=True, metavar="DIR", help="The folder."
)
@reporting
def demo(output: str, progress: Progress) -> Result:
    """Run every step on a small ontology of musical instruments that lacks a few true relations.

    It looks for them twice: in a catalogue of instances, then in the ontology's text alone.

    \b
    Example:
        hexlearn demo
    """
    from hexlearn.io.outputs import Output, atomic_file, refuse_inside_model

    if output == "-":
        raise HexlearnError("The demo writes a folder, so -o cannot be standard output. Name one.")
    refuse_inside_model(output)
    folder = Path(output)
    if folder.exists() and any(folder.iterdir()) and not (folder / "left-out.tsv").exists():
        raise file_error(output, "this folder holds other files. Name a new or empty one with -o.")
    notes: list[Note] = []
    with resources.as_file(
        resources.files("hexlearn_ontologies") / "example" / "README.md"
    ) as file:
        for source in sorted(file.parent.iterdir()):
            target = Output(folder / source.name, "demo")
            with target.replacing(), atomic_file(target.path) as draft:
                shutil.copyfile(source, draft)
            notes += target.notes
    with chdir(folder):
        results = []
        for command, arguments in _STEPS:
            progress.say(f"\n$ hexlearn {command.name} {arguments}")
            results.append(invoke(command, arguments.split(), progress))
            progress.say(results[-1].text.rpartition("\nNext:")[0])
        found = _look_up()

    scores = results[2].data
    lines = [
        f"\nTest mAP is {100 * scores['map']:.1f}%, against {100 * scores['baseline']['map']:.1f}% "
        "for label frequencies.",
        "These true relations were left out. Their places in the two lists of 20:",
        f"{'':<58}{'from instances':>15}{'from text':>11}",
        *(
            f"  {row['relation']:<56}{row['instances'] or '-':>15}{row['text'] or '-':>11}"
            for row in found
        ),
        f"Next: open {folder / 'report.html'}, or run hexlearn build-hex on your own ontology",
    ]
    notes += [note for result in results for note in result.notes if note.code.endswith("_copy")]
    data = {"output": output, "map": scores["map"], "left_out": found}
    return Result("\n".join(lines), data, notes)


def _look_up() -> list[dict[str, object]]:
    """Return each relation that was left out, with its rank in each list or None."""
    from hexlearn.graph.hexgraph import HexGraph

    def edges(path: str) -> list[tuple[str, ...]]:
        with Path(path).open(encoding="utf-8", newline="") as stream:
            rows = csv.DictReader(stream, delimiter="\t")
            return [(row["kind"], row["source"], row["target"]) for row in rows]

    names = {term.id: term.name for term in HexGraph.load("hex.json").terms}
    ranks = {
        name: {edge: n for n, edge in enumerate(edges(path), 1)} for name, path in _LISTS.items()
    }
    verbs = {"implication": "implies", "exclusion": "excludes"}
    return [
        {"relation": f"{names[source]} {verbs[kind]} {names[target]}"}
        | {name: listed.get((kind, source, target)) for name, listed in ranks.items()}
        for kind, source, target in edges("left-out.tsv")
    ]
