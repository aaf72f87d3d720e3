"""Time the whole check of a pull request on the Plant Ontology's editors' file.

python examples/benchmarks/pull_request.py DATA
"""

import shutil
import sys
import tempfile
from pathlib import Path

from harness import print_table, run

ADDED = Path(__file__).parents[2] / "tests" / "cases" / "faults" / "plant" / "added-terms.obo"
COMMANDS = (
    "build-hex edited.obo --catalog catalog-v001.xml --reason",
    "train",
    "infer-relations --changed-since plant-ontology.obo",
)


def main():
    source = Path(sys.argv[1], "ontologies", "plant-ontology")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "imports").mkdir()
        for file in (each for each in source.rglob("*") if each.is_file()):
            shutil.copyfile(file, folder / file.relative_to(source))
        edited = (source / "plant-ontology.obo").read_bytes() + ADDED.read_bytes()
        (folder / "edited.obo").write_bytes(edited)
        costs = {command: run(folder, *command.split()) for command in COMMANDS}
    print(costs[COMMANDS[-1]].output)
    print_table(
        ("Command", "Seconds", "CPU seconds", "Peak MB"),
        ([command, *(f"{x:.1f}" for x in cost[:3])] for command, cost in costs.items()),
    )


if __name__ == "__main__":
    main()
