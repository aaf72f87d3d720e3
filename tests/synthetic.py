"""Small generated problems for the tests of training and of relations."""

import itertools
from dataclasses import replace

import numpy as np
import torch
from hypothesis import strategies as st
from scipy import sparse

from hexlearn import HexGraph
from hexlearn.data.instances import Features, LabelledInstances
from hexlearn.data.labels import Labels
from hexlearn.settings import Settings
from hexlearn.training.dataset import Dataset
from hexlearn_ontologies.records import Term

CPU = torch.device("cpu")
SMALL = {
    "dim": 8,
    "hidden_width": 32,
    "members": 1,
    "epochs": 5,
    "batch_size": 32,
}


def tree(width=3):
    """Two levels under ``top``, with exclusive siblings."""
    groups = {f"g{i}": [f"g{i}{j}" for j in range(width)] for i in range(width)}
    implications = [(group, "top") for group in groups]
    implications += [(leaf, group) for group, leaves in groups.items() for leaf in leaves]
    families = [list(groups), *groups.values()]
    exclusions = [pair for family in families for pair in itertools.combinations(family, 2)]
    return HexGraph.from_edges(implications, exclusions)


def named_tree():
    graph = tree()
    terms = [Term(label, " ".join(label)) for label in graph.labels]
    return graph.validated(terms, graph.asserted_implications, graph.asserted_exclusions)


def instances(features, targets):
    targets = sparse.csr_array(targets, dtype=bool)
    ids = tuple(map(str, range(targets.shape[0])))
    return LabelledInstances(ids, Features(features), Labels.of(targets))


def clusters(graph, rows=180, seed=0):
    """One Gaussian for each leaf, and rows that are annotated with their leaf alone."""
    leaves = np.flatnonzero(graph.ancestors.sum(axis=0) == 1)
    centres = 3 * np.random.default_rng(0).normal(size=(len(graph.labels), 6))
    random = np.random.default_rng(seed + 1)
    chosen = random.choice(leaves, rows)
    features = centres[chosen] + 0.5 * random.normal(size=(rows, 6))
    return instances(features, np.eye(len(graph.labels))[chosen])


def dataset(graph=None, **options):
    graph = graph or tree()
    return Dataset(graph, clusters(graph, **options))


def namespaced_dataset():
    """Each group is a namespace, so every row leaves two of them unknown."""
    graph = tree()
    terms = [Term(label, namespace=label[:2] * (label != "top")) for label in graph.labels]
    edges = graph.asserted_implications, graph.asserted_exclusions
    return dataset(graph.validated(terms, *edges), rows=60)


def text_dataset():
    """Each row is a sentence of its leaf's name among filler."""
    graph = tree()
    data = clusters(graph, rows=60)
    texts = [
        f"this one is a {graph.labels[leaf]} " + "indeed " * leaf
        for leaf in data.labels.true.indices
    ]
    features = Features(np.zeros((60, 0)), texts={"text": np.array(texts, object)})
    return Dataset(graph, replace(data, features=features))


def splits(graph=None, **options):
    return dataset(graph, **options).split(Settings())


def namespaced_splits():
    return namespaced_dataset().split(Settings())


def text_splits(encoder):
    return text_dataset().split(Settings(encoder=encoder))


@st.composite
def graphs(draw, labels="abcdefg"):
    order = draw(st.permutations(labels))
    pairs = st.sampled_from(list(itertools.combinations(order, 2)))
    return HexGraph.from_edges(
        draw(st.lists(pairs, max_size=8)), draw(st.lists(pairs, max_size=6)), labels
    )
