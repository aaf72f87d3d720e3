"""Generated proteins with a learnable signal, in the files that a CAFA entry would have."""

import numpy as np
from scipy import sparse

from hexlearn import HexGraph
from hexlearn.graph.cooccurrence import label_counts
from hexlearn.graph.edges import Edges

ANNOTATIONS_PER_ROW = 4
BLOCK_ROWS = 10_000


def ancestors_first(graph):
    """Return the labels in a random order of which every start is closed under ancestors."""
    pairs, keys = graph.ancestors.tocoo(), np.ones(len(graph.labels))
    np.minimum.at(keys, pairs.col, np.random.default_rng(0).random(len(keys))[pairs.row])
    return np.lexsort((np.diff(graph.ancestors.indptr), keys))


def cut(graph, size):
    """Return a part of the graph with so many labels."""
    kept = np.sort(ancestors_first(graph)[:size])
    places = np.full(len(graph.labels), -1)
    places[kept] = np.arange(len(kept))

    def among(edges):
        groups = {origin: places[pairs] for origin, pairs in edges.by_origin().items()}
        return Edges.of({name: pairs[(pairs >= 0).all(axis=1)] for name, pairs in groups.items()})

    terms = [graph.terms[label] for label in kept]
    edges = among(graph.asserted_implications), among(graph.asserted_exclusions)
    return HexGraph.validated(terms, *edges)


def write_proteins(folder, name, graph, rows, features, labels, seed):
    """Write NAME_embeds.npy, NAME_ids.npy and NAME.tsv, and return the closed labels' counts.

    Half of the annotations follow Zipf's law, and half are spread evenly over the most specific
    labels, so that all are in use. Each label has a random vector. A row's features are the sum of
    its labels' vectors, scaled to unit variance, plus as much noise.
    """
    fixed, random = np.random.default_rng(0), np.random.default_rng([1, seed])
    used = fixed.permutation(ancestors_first(graph)[:labels])
    vectors = fixed.standard_normal((len(graph.labels), features), np.float32)
    leaves = label_counts(graph.ancestors[used])[used] == 1
    zipf = 1 / np.arange(1, len(used) + 1)
    chances = (zipf / zipf.sum() + leaves / leaves.sum()) / 2
    owners = np.repeat(np.arange(rows), 1 + random.poisson(ANNOTATIONS_PER_ROW - 1, rows))
    annotations = random.choice(used, len(owners), p=chances)
    entries = np.ones(len(owners), bool), (owners, annotations)
    closed = graph.close(sparse.csr_array(entries, (rows, len(graph.labels))))

    ids = np.array([f"P{seed}{row:07}" for row in range(rows)])
    np.save(folder / f"{name}_ids.npy", ids)
    with (folder / f"{name}.tsv").open("w", encoding="utf-8") as stream:
        stream.write("EntryID\tterm\n")
        pairs = zip(ids[owners], annotations, strict=True)
        stream.writelines(f"{protein}\t{graph.labels[label]}\n" for protein, label in pairs)
    matrix = np.lib.format.open_memmap(
        folder / f"{name}_embeds.npy", "w+", np.float32, (rows, features)
    )
    for start in range(0, rows, BLOCK_ROWS):
        block = closed[start : start + BLOCK_ROWS].astype(np.float32)
        signal = (block @ vectors) / np.sqrt(block.sum(axis=1))[:, None]
        matrix[start : start + BLOCK_ROWS] = signal + random.standard_normal(signal.shape)
    matrix.flush()
    return label_counts(closed)
