"""Read an earlier version of an ontology just as today's was read."""

from pathlib import Path

from hexlearn.building import build_hex
from hexlearn.errors import file_error
from hexlearn.graph.hexgraph import HexGraph
from hexlearn.graph.recipe import Recipe
from hexlearn.io.files import StrPath
from hexlearn.io.formats import FileFormat, sniff
from hexlearn.progress import SILENT, Progress
from hexlearn_ontologies.catalog import USUAL_NAME
from hexlearn_ontologies.reading import read_ontology


def read_earlier(path: StrPath, today: HexGraph, progress: Progress = SILENT) -> HexGraph:
    """Return the graph of ``path``, built with the options of ``today``.

    Where the catalogue, or a further source, has a namesake beside ``path``, that is read. So the
    file of another checkout comes with that checkout's imports.
    """
    if sniff(path) is FileFormat.HEX_JSON:
        return _saved_graph(path, today)
    recipe = today.recipe
    # A graph of format 2 does not record its catalogue.
    catalog = recipe.catalog or (USUAL_NAME if _has_imports(today) else None)
    sources = [_version_of(name, path) for name in recipe.sources]
    if sources and Path(path) not in sources:
        ids = _ids(path, recipe)
        overlaps = [len(ids & (own := _ids(one, recipe))) / len(ids | own) for one in sources]
        sources[overlaps.index(max(overlaps))] = Path(path)
    return build_hex(
        sources or path,
        relations=recipe.relations,
        namespace=recipe.namespace,
        root=recipe.root,
        exclusions="declared",
        cross_namespace=recipe.cross_namespace,
        catalog=_version_of(catalog, path) if catalog else None,
        reason=recipe.reason,
        reading=recipe.reading,
        progress=progress,
    )


def _saved_graph(path: StrPath, today: HexGraph) -> HexGraph:
    """Labels that only other options let in would all pass for new."""
    graph = HexGraph.load(path)
    differences = {
        "--namespace": graph.recipe.namespace not in ((), today.recipe.namespace),
        "--root": graph.recipe.root not in ((), today.recipe.root),
        "--catalog": _has_imports(graph) != _has_imports(today),
    }
    if differing := [flag for flag, differs in differences.items() if differs]:
        raise file_error(
            path,
            f"this graph was built with another {differing[0]} than the model's. Give "
            "--changed-since the earlier ontology itself, which is then read in the same way.",
        )
    return graph


def _has_imports(graph: HexGraph) -> bool:
    return any(note.code == "loaded_imports" for note in graph.notes)


def _version_of(name: str, earlier: StrPath) -> Path:
    for path in (Path(earlier).with_name(Path(name).name), Path(name)):
        if path.is_file():
            return path
    raise file_error(
        name,
        f"the graph was built with this file, so {earlier} needs it too, but it is not here. Run "
        f"this in the folder where you ran build-hex, or put the file beside {earlier}.",
    )


def _ids(path: StrPath, recipe: Recipe) -> set[str]:
    if sniff(path) is FileFormat.HEX_JSON:
        return set(HexGraph.load(path).labels)
    source = read_ontology(path, recipe.reading)
    return {term.id for term in source.terms} | {edge.source for edge in source.implications}
