"""What a user would write in scikit-learn. Each script is given the labels' own text as rows too.

A script chooses its C, and any threshold, on the validation file or else by cross-validation.
"""

import functools
import warnings

import numpy as np
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score
from sklearn.model_selection import KFold
from sklearn.pipeline import make_union
from sklearn.preprocessing import normalize
from sklearn.svm import LinearSVC

from hexlearn.encoders.embedder import Embedder

MINILM = "hf:sentence-transformers/all-MiniLM-L6-v2"
warnings.simplefilter("ignore", ConvergenceWarning)
warnings.filterwarnings("ignore", "The number of unique classes")


def label_rows(graph, labels):
    """Each label's name, and its name with its definition."""
    for label in labels:
        term = graph.terms[label]
        name = term.name or term.id
        yield name, label
        if term.definition:
            yield f"{name}. {term.definition}", label


def tfidf(texts, *others, min_df=1):
    """Words, pairs of words, and runs of 2 to 5 letters."""
    common = {"sublinear_tf": True, "min_df": min_df}
    both = make_union(
        TfidfVectorizer(ngram_range=(1, 2), **common),
        TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5), **common),
    )
    return both.fit_transform(texts), *map(both.transform, others)


def minilm(*parts):
    """The vectors that sentence-transformers gives, through hexlearn's cache."""
    return [Embedder.named(MINILM).embed(texts).vectors for texts in parts]


def one_label(features, model, choices, graph, leaves, train, test):
    """Return the leaf of each test text."""
    names, named = zip(*label_rows(graph, leaves), strict=True)
    rows, asked = features([*train.texts, *names], test.texts)
    classes, best = np.append(train.leaves, named).astype(int), choices[0]
    # With fewer rows than two a class, cross-validation tells nothing.
    if len(choices) > 1 and len(train.texts) >= 2 * len(leaves):
        right = np.zeros(len(choices))
        for _, held in KFold(3, shuffle=True, random_state=0).split(train.texts):
            kept = np.setdiff1d(np.arange(len(classes)), held)
            for place, choice in enumerate(choices):
                fitted = model(C=choice).fit(rows[kept], classes[kept])
                right[place] += fitted.score(rows[held], classes[held])
        best = choices[right.argmax()]
    return model(C=best).fit(rows, classes).predict(asked)


def nearest_label(features, graph, leaves, train, test):
    """No training: the leaf whose texts' mean has the highest cosine."""
    names, named = zip(*label_rows(graph, leaves), strict=True)
    rows, asked = features(names, test.texts)
    owners = sparse.csr_array(np.equal.outer(leaves, named).astype(float))
    cosines = asked @ normalize(owners @ rows).T
    return leaves[np.asarray(cosines.argmax(axis=1)).ravel()]


def label_sets(features, model, choices, graph, train, valid, test):
    """Return the closed label sets of the test texts."""
    names, named = zip(*label_rows(graph, range(len(graph.labels))), strict=True)
    rows, tuning, asked = features([*train.texts, *names], valid.texts, test.texts)
    truth = np.vstack([train.closed, graph.ancestors[list(named)].toarray()])
    tried = []
    for choice in choices:
        models = [model(C=choice).fit(rows, column) for column in truth.T]
        weights = np.vstack([each.coef_ for each in models]).T
        bias = np.concatenate([each.intercept_ for each in models])
        for threshold in np.linspace(-1, 2, 31):
            chosen = (tuning @ weights + bias > threshold) @ graph.ancestors
            both = (f1_score(valid.closed, chosen, average=a, zero_division=0) for a in AVERAGES)
            tried.append((sum(both), weights, bias - threshold))
    _, weights, bias = max(tried, key=lambda each: each[0])
    return (asked @ weights + bias > 0) @ graph.ancestors


AVERAGES = ("micro", "macro")
_common_tfidf = functools.partial(tfidf, min_df=2)
_balanced = {"class_weight": "balanced", "random_state": 0}
_svm = functools.partial(LinearSVC, random_state=0)
_regression = functools.partial(LogisticRegression, max_iter=300)
ONE_LABEL = {
    "svm": functools.partial(one_label, tfidf, _svm, (1, 0.3)),
    "nearest-label": functools.partial(nearest_label, tfidf),
    "regression-minilm": functools.partial(one_label, minilm, _regression, (100, 10)),
    "nearest-label-minilm": functools.partial(nearest_label, minilm),
}
LABEL_SETS = {
    "l1-svm": functools.partial(
        label_sets,
        _common_tfidf,
        functools.partial(LinearSVC, penalty="l1", tol=1e-2, max_iter=100, **_balanced),
        (0.2, 0.3, 0.5, 1),
    ),
    "regression": functools.partial(
        label_sets,
        _common_tfidf,
        functools.partial(LogisticRegression, solver="liblinear", dual=True, tol=0.1, **_balanced),
        (0.3, 1),
    ),
}
