"""Give a linear model of texts a ball for each label that a newer release brings."""

from dataclasses import replace

import numpy as np
import torch
from numpy.typing import NDArray
from scipy import sparse
from torch.nn.functional import pad

from hexlearn.encoders.label_rows import OF_NGRAMS, OF_VECTORS, USUAL_LOGIT, label_rows, texts_of
from hexlearn.encoders.tfidf import unit_rows
from hexlearn.model.classifier import Classifier
from hexlearn.nn.devices import CPU
from hexlearn.nn.linear import LinearEncoder, Scorer
from hexlearn.nn.network import Network
from hexlearn.progress import SILENT

_MOST_USUAL_LABELS, _MOST_ENTRIES = 500, 50_000_000


def with_new_labels(model: Classifier, wanted: NDArray[np.bool_]) -> tuple[Classifier, NDArray]:
    """Return the model with a dimension for each wanted label that has text, and those labels."""
    terms, encoder = model.graph.terms, model.network.encoder
    labels = np.array([each for each in np.flatnonzero(wanted) if texts_of(terms[each])], np.intp)
    if not isinstance(encoder, LinearEncoder) or not 0 < len(labels) * len(terms) <= _MOST_ENTRIES:
        return model, labels[:0]
    geometry, more = model.network.geometry, (0, len(labels))
    directions, offsets = pad(geometry.directions, more), geometry.offsets.clone()
    directions[labels] = pad(torch.eye(len(labels)), (geometry.directions.shape[1], 0))
    offsets[labels] = 0
    network = Network(
        encoder.extended(_scorer(model, labels), geometry.temperature),
        replace(geometry, directions=directions, offsets=offsets),
    )
    points = torch.cat([pad(model.points[:, :-1], more), model.points[:, -1:]], dim=1)
    if (rows := model.training_rows) is not None:
        wider = np.pad(rows.directions, ((0, 0), more))
        rows = replace(rows, centre=np.pad(rows.centre, more), directions=wider)
    return replace(model, network=network, points=points, training_rows=rows), labels


def _scorer(model: Classifier, labels: NDArray[np.intp]) -> Scorer:
    """Score by the cosine with a label's texts. The other labels' texts say what is usual."""
    vectoriser, usual = model.inputs.vectoriser, np.flatnonzero(model.answers)
    assert vectoriser is not None
    own, others = (
        label_rows(model.graph.terms, each)
        for each in (labels, usual[:: 1 + len(usual) // _MOST_USUAL_LABELS])
    )
    extracted = vectoriser.extract([*own.texts, *others.texts], CPU, SILENT)[0]
    rows, edge = sparse.csr_array(vectoriser.transform(extracted)), vectoriser.embedding_width
    cells = np.searchsorted(labels, own.labels), np.arange(len(own.texts))
    owners = sparse.csr_array((np.ones(len(own.texts)), cells), (len(labels), rows.shape[0]))
    vectors, centre = rows[:, :edge].toarray(), rows.mean(axis=0)
    vectors -= centre[:edge]
    sums, spread = owners @ vectors, vectors.var(axis=0).sum() ** 0.5
    dense = OF_VECTORS * sums.T / np.maximum(np.linalg.norm(sums, axis=1) * spread, 1e-6)
    table = OF_NGRAMS * unit_rows(owners @ rows[:, edge:]).T
    # Only the vectors are centred: few rows have a label's rare n-grams.
    bias = USUAL_LOGIT - centre[:edge] @ dense
    columns = sparse.csr_array((model.inputs.columns.width, len(labels)))
    return Scorer(dense, sparse.vstack([table, columns], format="csr"), bias)
