"""Time build-hex on generated ontologies of up to 450,000 terms.

At full size, one parent has 20,000 children and one chain is 5,000 deep. Both shrink with the size.

Usage: python examples/benchmarks/graph_scaling.py [--terms 56250 112500 225000 450000]
"""

import argparse
import json
import random
import tempfile
from collections.abc import Iterator
from pathlib import Path

from harness import BUILD_HEX, measure

FULL_SIZE = 450_000


def parents(terms: int) -> Iterator[set[int]]:
    """Yield each term's parents: a bushy DAG, then the wide family, then the chain."""
    wide, deep = 20_000 * terms // FULL_SIZE, 5_000 * terms // FULL_SIZE
    bushy = terms - wide - deep
    draw = random.Random(0)
    yield set()
    for term in range(1, bushy):
        first = (term - 1) // 8
        yield {first, draw.randint(first // 2, first)} if draw.random() < 0.3 else {first}
    yield from ({bushy - 1} for _ in range(wide))
    yield {0}
    yield from ({term - 1} for term in range(terms - deep + 1, terms))


def write_ontology(path: Path, terms: int) -> None:
    with path.open("w") as stream:
        stream.write("format-version: 1.4\n")
        for term, above in enumerate(parents(terms)):
            stream.write(f"\n[Term]\nid: GEN:{term:07}\nname: generated term {term}\n")
            stream.write(f'def: "The term at place {term} of a generated ontology." []\n')
            stream.writelines(f"is_a: GEN:{parent:07}\n" for parent in sorted(above))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    sizes = [FULL_SIZE // share for share in (8, 4, 2, 1)]
    parser.add_argument("--terms", type=int, nargs="+", default=sizes)
    print("| Terms | Implications | Exclusions | CPU s | Peak MB | File MB |\n" + "|---" * 6 + "|")
    for terms in parser.parse_args().terms:
        with tempfile.TemporaryDirectory() as folder:
            source, output = Path(folder) / "generated.obo", Path(folder) / "hex.json"
            write_ontology(source, terms)
            cost = measure(*BUILD_HEX, source, "-o", output)
            counts = json.loads(cost.output)
            print(
                f"| {terms:,} | {counts['implications']:,} | {counts['exclusions']:,} "
                f"| {cost.cpu_seconds:.1f} | {cost.megabytes:.0f} "
                f"| {output.stat().st_size / 1e6:.0f} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
