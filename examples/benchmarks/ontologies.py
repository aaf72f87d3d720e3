"""The ontologies that the shipped rankers are fitted on, each read and trained only once."""

import gzip
import re
from dataclasses import replace

import numpy as np
import torch

from hexlearn import HexGraph, build_hex
from hexlearn.curation.ranking.context import RankingContext
from hexlearn.curation.ranking.graph_context import Need
from hexlearn.curation.text.term_text import TermText
from hexlearn.nn.network import LabelGeometry
from hexlearn.training.dataset import Dataset
from hexlearn.training.pipeline import fit

FILES = {
    "cl-2019": "releases/cl-2019.obo.gz",
    "eco-2024": "releases/eco-2024.obo.gz",
    "envo-2019": "releases/envo-2019.obo.gz",
    "pato-simple": "ontologies/pato-simple.obo.gz",
    "so-2024": "ontologies/so-2024.obo.gz",
    "to-2020": "releases/to-2020.obo.gz",
    "fypo-2016": "releases/fypo-2016.obo.gz",
    "po-2026": "ontologies/plant-ontology/plant-ontology.obo",
    "cl-edit": "ontologies/cl-edit.ofn.gz",
    "physh-skos": "ontologies/physh-skos.ttl.gz",
    "uberon-2010": "releases/uberon-2010.obo.gz",
    "hp-2025": "releases/hp-2025.obo.gz",
    "mondo-2026": "releases/mondo-2026.obo.gz",
    "go-2019": "go/go-2019.obo.gz",
}
EARLIER = {
    "cl-2012": "releases/cl-2012.obo.gz",
    "envo-2015": "releases/envo-2015.obo.gz",
    "so-2012": "ontologies/so-2012.obo.gz",
    "to-2016": "releases/to-2016.obo.gz",
    "hp-2019": "releases/hp-2019.obo.gz",
    "go-2013": "go/go-2013.obo.gz",
}
"""Wrong edges are rare, so these releases are searched for them too."""

HIDDEN_SHARE = 0.1


def family_of(name):
    """Two releases of one ontology are always left out of a fit together."""
    return name.partition("-")[0]


def graph_of(name, data, results):
    """Return the ontology's facts, as ``build-hex`` reads them by default."""
    path, source = results / "ontologies" / f"{name}.json", data / (FILES | EARLIER)[name]
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        catalog = source.with_name("catalog-v001.xml")
        if name == "uberon-2010":
            source = _without_loops(source, path.with_suffix(".obo"))
        build_hex(source, catalog=catalog if catalog.exists() else None).save(path)
    return HexGraph.load(path)


def _without_loops(source, target):
    """Copy an OBO file without each edge that makes a whole a kind of its own part."""
    stanzas = gzip.decompress(source.read_bytes()).decode().split("\n[")
    ids = [re.search(r"\nid: (\S+)|$", stanza)[1] for stanza in stanzas]
    parts = {
        (whole, part)
        for part, stanza in zip(ids, stanzas, strict=True)
        for whole in re.findall(r": part_of (\S+)", stanza)
    }
    for whole, part in parts:
        if whole in ids:
            at = ids.index(whole)
            stanzas[at] = re.sub(rf"\nis_a: {part}\b.*", "", stanzas[at])
    target.write_text("\n[".join(stanzas), encoding="utf-8")
    return target


def cut(graph):
    """Return the graph without a tenth of its edges, and those edges.

    A logical definition repeats a term's parents, so a term that loses an edge loses that too.
    """
    edges, minimal = graph.asserted_implications, graph.minimal_implications
    hidden = minimal[np.random.default_rng(0).random(len(minimal)) < HIDDEN_SHARE]
    gone = set(graph.spell(hidden.pairs))
    sources = {source for source, _ in gone}
    logic = replace(
        graph.logic,
        edges=tuple(edge for edge in graph.logic.edges if edge[:2] not in gone),
        definitions=tuple(each for each in graph.logic.definitions if each[0] not in sources),
    )
    kept = np.array([pair not in gone for pair in graph.spell(edges.pairs)])
    return replace(graph, asserted_implications=edges[kept], logic=logic), hidden


def context_of(graph, results, name, seed=0):
    """Return the graph with the balls that ``train`` gives it by default."""
    path = results / "ontologies" / f"{name}-{seed}.npz"
    if not path.exists():
        model = fit(Dataset(graph), {"seed": seed})
        balls = model.network.geometry
        arrays = {"directions": balls.directions, "offsets": balls.offsets, "points": model.points}
        np.savez(path, temperature=balls.temperature, **arrays)
    with np.load(path) as stored:
        directions, offsets, points = (
            torch.from_numpy(stored[each]) for each in ("directions", "offsets", "points")
        )
        balls = LabelGeometry(directions, offsets, float(stored["temperature"]), "distance")
    text = TermText(graph.terms, ids_are_names=True)
    return RankingContext(graph.facts, balls, points, text, None, Need.NESTING)
