"""Time build-hex on GO against obonet and networkx, which find no exclusions and save nothing.

Usage: python examples/benchmarks/graph_speed.py DATA_FOLDER [--repeats 3]
"""

import argparse
import json
import statistics
import sys
import tempfile
from pathlib import Path

from harness import BUILD_HEX, measure

BASELINE = """
import sys, networkx, obonet
edges = obonet.read_obo(sys.argv[1]).edges(keys=True)
graph = networkx.DiGraph((a, b) for a, b, relation in edges if relation in ("is_a", "part_of"))
networkx.transitive_reduction(graph)
"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    source = arguments.data / "go" / "go-2019.obo.gz"
    with tempfile.TemporaryDirectory() as folder:
        commands = {
            "hexlearn build-hex": (*BUILD_HEX, source, "-o", Path(folder) / "hex.json"),
            "obonet + networkx": (sys.executable, "-c", BASELINE, source),
        }
        # In turns, so that both meet the same load on the machine.
        rounds = [[measure(*one) for one in commands.values()] for _ in range(arguments.repeats)]
    counts = json.loads(rounds[0][0].output)
    print({key: counts[key] for key in ("labels", "implications", "exclusions")})
    print("| Tool | Wall s | CPU s | Peak MB |\n|---|---|---|---|")
    for name, costs in zip(commands, zip(*rounds, strict=True), strict=True):
        wall, cpu, peak = (statistics.median(cost[i] for cost in costs) for i in range(3))
        print(f"| {name} | {wall:.1f} | {cpu:.1f} | {peak:.0f} |")


if __name__ == "__main__":
    main()
