"""The graph that decisions are held against. The ontology changes more often than a model does."""

from pathlib import Path

from hexlearn.curation.ranking.store import RankingStore
from hexlearn.errors import Note
from hexlearn.graph.hexgraph import HexGraph

BUILT = "hex.json"


def graph_today(model_path: str, named: str | None = None) -> tuple[HexGraph, list[Note]]:
    """Return the ``named`` graph; else a ``hex.json`` built since training; else the model's.

    A ``hex.json`` that lacks half of the model's labels is another ontology, and does not count.
    """
    manifest = Path(model_path, "model.json")
    if named or (Path(BUILT).is_file() and model_path == "model" and not manifest.is_file()):
        return HexGraph.load(named or BUILT), []
    trained = RankingStore.open(model_path).graph
    built = HexGraph.load(BUILT) if Path(BUILT).is_file() else None
    if built is None or 2 * len(built.index.keys() & trained.index.keys()) <= len(trained.labels):
        return trained, []
    if Path(BUILT).stat().st_mtime >= manifest.stat().st_mtime:
        return built, []
    message = f"Used the graph of {model_path}, since {BUILT} is older. --hex {BUILT} uses that."
    return trained, [] if built == trained else [Note("older_graph", 1, message)]
