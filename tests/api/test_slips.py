"""Inputs that are easy to get slightly wrong."""

import warnings

import numpy as np
import pandas
import pytest
import torch
from sklearn.preprocessing import MultiLabelBinarizer

from hexlearn import HexClassifier, HexGraph, HexlearnError, binarize
from hexlearn.nn import HexHead, HexLoss
from texts import GRAPH, WORDS

TEXTS = [*WORDS.values()] * 10
LABELS = [["dog", "mammal", "animal"], ["cat", "mammal", "animal"], ["gull", "animal"]] * 10


def test_columns_in_alphabetical_order_are_noticed():
    graph = HexGraph.from_edges(
        [("dog", "mammal"), ("cat", "mammal"), ("mammal", "animal"), ("gull", "animal")],
        labels=["dog", "mammal", "cat", "animal", "gull"],
    )
    with pytest.warns(UserWarning, match="alphabetical order"):
        binarize(MultiLabelBinarizer().fit_transform(LABELS), graph)
    with warnings.catch_warnings(action="error"):
        for rows in (LABELS, [row[:1] for row in LABELS]):
            binarize(MultiLabelBinarizer(classes=graph.labels).fit_transform(rows), graph)


def test_texts_come_from_any_iterable_but_not_as_lists_of_words():
    clf = HexClassifier(GRAPH, epochs=1, dim=8, random_state=0).fit(iter(TEXTS), LABELS)
    np.testing.assert_array_equal(
        clf.predict_proba(map(str.lower, TEXTS)), clf.predict_proba(TEXTS)
    )
    with pytest.raises(HexlearnError, match="no rows"):
        clf.predict([])
    for form in (list, pandas.Series):
        with pytest.raises(HexlearnError, match="lists of words"):
            clf.predict(form([["it", "barks"], ["purrs"]]))


def test_the_loss_takes_what_binarize_returns():
    head, targets = HexHead(GRAPH, in_features=4), binarize(LABELS, GRAPH)
    logits, loss = head(torch.randn(len(targets), 4)), HexLoss(head, constraint_weight=0)
    assert loss(logits, targets) == loss(logits, torch.from_numpy(targets))
