"""``HexClassifier``: training, prediction and inference of relations behind scikit-learn's API."""

from collections.abc import Mapping, Sequence, Sized
from dataclasses import replace
from numbers import Integral
from typing import Any, Self

import numpy as np
import torch
from numpy.typing import NDArray
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags, check_random_state
from sklearn.utils.validation import check_is_fitted

from hexlearn.curation import missing as inference
from hexlearn.curation.ranking.store import RankingStore
from hexlearn.curation.review.decisions import Decisions
from hexlearn.curation.review.sheet import with_context
from hexlearn.curation.suggestions import Suggestion
from hexlearn.data.columns import Columns
from hexlearn.data.loading import read_instances
from hexlearn.data.readers.label_objects import label_sheet
from hexlearn.data.readers.objects import feature_sheet, input_names, input_order
from hexlearn.errors import HexlearnError, memory_explained
from hexlearn.estimator.notes import VerboseProgress, warn_of_losses
from hexlearn.estimator.rows import (
    check_lengths,
    class_names,
    graph_of,
    label_names,
    labelled_rows,
    read_new_terms,
    read_weights,
)
from hexlearn.estimator.targets import check_graph, true_and_unknown
from hexlearn.evaluation.measuring import evaluate_rows
from hexlearn.evaluation.result import Evaluation
from hexlearn.graph.edges import adjacency
from hexlearn.graph.hexgraph import HexGraph
from hexlearn.graph.propagation import sparse_sets
from hexlearn.io.files import StrPath
from hexlearn.io.options import NO_OPTIONS, ReadOptions
from hexlearn.metrics.ranking import masked_map
from hexlearn.model import storage
from hexlearn.model.classifier import Classifier
from hexlearn.model.neighbours import mean_points
from hexlearn.model.terms import TermModel
from hexlearn.model.trained import Model
from hexlearn.nn.devices import choose_device
from hexlearn.predicting.cells import spans
from hexlearn.predicting.predictor import PredictionOptions, Predictor
from hexlearn.progress import SILENT, Progress
from hexlearn.settings import Overrides, check_values
from hexlearn.training import pipeline
from hexlearn.training.dataset import Dataset
from hexlearn.training.loop import Job

_NAMED_SETTINGS = (
    "sample_ratio",
    "preset",
    "encoder",
    "dim",
    "epochs",
    "refit",
    "single_path",
    "nested",
)


class HexClassifier(ClassifierMixin, BaseEstimator):
    """A multi-label classifier whose predictions obey a HEX graph.

    It trains as `hexlearn train` does. A setting that is None follows the data.

    Args:
        graph: The labels and their constraints. With None they are mined from `y`, as
            `--no-hex` does, so each row must list all its labels.
        sample_ratio: The share of the constraints to train with; by default all.
        preset: As `--preset`.
        encoder: As `--encoder`.
        dim: The dimensions of the space.
        epochs: The most epochs to run.
        refit: Train the final model on the validation rows too.
        single_path: Whether each row has one path, which may stop above the leaves.
        nested: Whether each label's ball lies inside its parents' by construction.
        settings: Any other settings by name, as in a `--config` file. The arguments
            override them.
        reading: How to read `X` and `y`, as the options of `hexlearn train` say it for files.
        device: `auto`, `cpu`, `cuda`, `cuda:N` or `mps`.
        random_state: The seed. With None, NumPy's global generator draws one.
        verbose: Write progress to standard error.

    Attributes:
        classes_: The labels, in the order of every matrix's columns: `graph_.labels`.
        graph_: The graph that was given, or else the one that was mined from `y`.
        settings_: The value that training used for every setting, or None if it used none.
        notes_: What was matched, dropped or assumed. Lost data also raises a warning.
        label_embeddings_: Each label's ball, [labels, dim + 1]: a unit direction `u`, then an
            offset `a`. See `embed`.
        n_features_in_: The number of columns of `X`.
        feature_names_in_: Their names, unless `X` was a matrix of numbers.

    >>> graph = HexGraph.from_edges([("cat", "pet"), ("dog", "pet")], [("cat", "dog")])
    >>> weights, animals = [[3.0], [4.0], [20.0], [30.0]] * 10, [["cat"]] * 2 + [["dog"]] * 2
    >>> clf = HexClassifier(graph, epochs=30, random_state=0).fit(weights, animals * 10)
    >>> clf.classes_[clf.predict([[25.0]])[0]].tolist()
    ['dog', 'pet']
    """

    def __init__(
        self,
        graph: HexGraph | None = None,
        *,
        sample_ratio: float | None = None,
        preset: str | None = None,
        encoder: str | None = None,
        dim: int | None = None,
        epochs: int | None = None,
        refit: bool | None = None,
        single_path: bool | None = None,
        nested: bool | None = None,
        settings: Mapping[str, Any] | None = None,
        reading: ReadOptions | None = None,
        device: str = "auto",
        random_state: int | np.random.RandomState | None = None,
        verbose: bool = False,
    ) -> None:
        self.graph = graph
        self.sample_ratio = sample_ratio
        self.preset = preset
        self.encoder = encoder
        self.dim = dim
        self.epochs = epochs
        self.refit = refit
        self.single_path = single_path
        self.nested = nested
        self.settings = settings
        self.reading = reading
        self.device = device
        self.random_state = random_state
        self.verbose = verbose

    @torch.enable_grad()  # a script that makes embeddings has often turned gradients off
    @memory_explained()
    def fit(
        self,
        X: Any = None,
        y: Any = None,
        sample_weight: Any = None,
        *,
        X_val: Any = None,
        y_val: Any = None,
    ) -> Self:
        """Train on labelled rows or, with no `X` and no `y`, on the graph's own text.

        `fit([], [])` learns to classify texts from the labels' names, synonyms and definitions.

        Args:
            X: An array, a sparse matrix, a DataFrame, or a list of texts or sequences.
            y: Each row's labels by id, alias or name; or an indicator matrix, whose columns
                follow `graph.labels` unless a DataFrame names them. Ancestors are added.
                NaN in a matrix means unknown, and has no loss.
            sample_weight: How much each row counts in the loss and in early stopping. Only the
                ratios matter, and a row of weight 0 is left out.
            X_val: Rows that stop training and set the threshold. Without them, 15% of `X` is
                set aside, or texts are cross-validated.
            y_val: Their labels.
        """
        overrides, job = self._overrides(), Job(device=choose_device(str(self.device)))
        graph = None if self.graph is None else check_graph(self.graph)
        if (X_val is None) != (y_val is None) or (X is None and X_val is not None):
            raise HexlearnError("X_val and y_val go together, beside X and y. Give all four.")
        if X is None and y is None and graph is not None:
            self._adopt(pipeline.fit(Dataset(graph), overrides, job, self._progress()))
            return self
        if _is_empty(X) and _is_empty(y) and graph is not None:
            if X_val is not None:
                raise HexlearnError("With no rows there is nothing to validate. Fit on X_val.")
            dataset = Dataset.without_rows(graph, self._reading())
            self._adopt(pipeline.fit(dataset, overrides, job, self._progress()))
            return self

        features, reading, single, numbered = feature_sheet(X), self._reading(), False, False
        labels = label_sheet(y, graph, bool(overrides.get("single_path")))
        if graph is None:
            names = label_names(labels, None, reading)
            graph, single = graph_of(labels, names)
            numbered = labels.numbered
            if any(entry.unknown for entry in names.entries):
                # Two labels may never meet only for want of knowing.
                overrides = check_values({"mine_exclusions": False, **overrides})
        data = labelled_rows(features, labels, graph, reading, sample_weight=sample_weight)
        like, valid = Columns.fit(data.features), None
        order = None if like.numeric_names is None else [c.name for c in features.columns[1:]]
        if X_val is not None:
            rows = feature_sheet(X_val, like, order)
            valid = labelled_rows(rows, label_sheet(y_val, graph), graph, reading, like=like)
        dataset = Dataset(graph, data, valid, has_hex=self.graph is not None)
        model = pipeline.fit(dataset, overrides, job, self._progress())
        assert isinstance(model, Classifier)
        if not single and labels.flat and overrides.get("single_path", True):
            written = class_names(labels, label_names(labels, graph, reading), model)
            model, numbered = replace(model, class_names=written), labels.numbered and any(written)
        model = replace(model, one_class_each=single, numbered_labels=numbered)
        self._adopt(model, order, labels.dtype)
        warn_of_losses(model.notes)
        return self

    def predict_proba(self, X: Any) -> NDArray[np.float32]:
        """Return [rows, labels] scores. None rises from a parent to its child.

        A DataFrame's columns are found by name. A model of the graph's own text takes new terms:
        a list of names, or a DataFrame with `name`, `definition` and `synonyms`.
        """
        predictor = self._predictor(X)
        scores, _ = self._arrays(predictor)
        warn_of_losses(predictor.rows.notes)
        return scores

    def predict(
        self,
        X: Any,
        *,
        precision: float | None = None,
        specific: bool = False,
        include_unusual: bool = False,
    ) -> NDArray:
        """Return the [rows, labels] indicator matrix of the predicted sets.

        It is boolean, or of the type of an indicator `y`. If `y` was a flat list of classes, it
        is each row's best class instead, as `y` wrote it. That is unless an option is given, or
        there is a graph and `single_path` is False.

        Args:
            X: As in `fit`.
            precision: The share of the calls below the roots that should be right, on rows like
                the validation rows. A warning says where it cannot be reached.
            specific: Keep only the most specific labels, and state the precision for those.
            include_unusual: Label also the rows that are empty or unlike the training rows.
                Without it they get a warning and no label. In the place of a best class, they
                get `""` or, if the classes are numbers, a negative number that is no class.
        """
        predictor = self._predictor(X, precision, specific, include_unusual)
        scores, chosen = self._arrays(predictor)
        warn_of_losses([*predictor.rows.notes, *predictor.notes])
        if precision is None and not specific and (classes := self._flat_classes(scores)):
            names, own_scores = classes
            best = names[own_scores.argmax(axis=1)]
            best[predictor.refused] = "" if best.dtype == object else min(names.min(), 0) - 1
            return best
        return chosen.astype(self._dtype, copy=False)

    def predict_labels(
        self,
        X: Any,
        *,
        precision: float | None = None,
        specific: bool = False,
        best: bool = False,
        include_unusual: bool = False,
    ) -> list[list[Any]]:
        """As `predict`, as a list of label ids for each row, by falling score.

        With `best`, it is each row's likeliest leaf with its ancestors, however unsure.
        """
        predictor = self._predictor(X, precision, specific, include_unusual, best)
        with memory_explained():
            found = [
                self.classes_[listed.best.labels[span]].tolist()
                for listed in predictor.calls()
                for span in spans(listed.best.rows, len(listed.ids))
            ]
        warn_of_losses([*predictor.rows.notes, *predictor.notes])
        return found

    def embed(self, X: Any) -> NDArray[np.float32]:
        """Return each row's point in the Poincaré ball, [rows, dim].

        A point `x` lies in the ball `(u, a)` of `label_embeddings_` when
        `2 * x @ u / (1 + x @ x) > tanh(a)`. An ensemble gives its members' centroid.
        """
        predictor = self._predictor(X)
        with memory_explained():
            space = mean_points(predictor.model.network, predictor.rows.matrix)
        warn_of_losses(predictor.rows.notes)
        return space / (1 + np.sqrt(1 + np.square(space).sum(axis=1, keepdims=True)))

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Return the mAP, as `hexlearn evaluate` measures it.

        For flat classes with neither a graph nor paths, it is the accuracy.
        NaN in `y` is left out, and `sample_weight` weighs the mean over the rows.
        """
        check_is_fitted(self)
        if _one_class_each(self._model):
            return float(super().score(X, y, sample_weight))
        if not isinstance(self._model, Classifier):
            raise HexlearnError("A model of an ontology's text has no score on labelled rows.")
        # Not graph_: a mined edge must not add to the truth.
        scores = self.predict_proba(X)
        reading = self._reading().over(self._model.inputs.columns.reading).without_columns()
        true, unknown = true_and_unknown(y, self._model.graph, reading)
        check_lengths(len(scores), len(true))
        truth = self._model.ground_truth(sparse_sets(true), unknown)
        return masked_map(
            truth.closed, scores, truth.mask(), read_weights(sample_weight, len(true))
        )

    def evaluate(self, X: Any, y: Any) -> Evaluation:
        """Return all that `hexlearn evaluate` measures, and where the model is wrong.

        The result's `model` and `baseline` hold the metrics by name, with `top_1` and `top_5`
        for rows of one path; `accuracy_by_level` is a list. `per_label` and `errors` are lists of
        named tuples, worst first, which `pandas.DataFrame` takes. `trained_on` counts the rows
        that the model was trained on.
        """
        check_is_fitted(self)
        if not isinstance(model := self._model, Classifier):
            raise HexlearnError("A model of an ontology's text has no score on labelled rows.")
        graph, like = model.graph, model.inputs.columns
        features, labels = feature_sheet(X, like, self._order), label_sheet(y, graph)
        data = labelled_rows(features, labels, graph, self._reading(), like=like)
        with memory_explained():
            measured = evaluate_rows(
                model, data, device=str(self.device), progress=self._progress()
            )
        warn_of_losses(measured.notes)
        return measured

    def infer_relations(
        self,
        top: int | None = None,
        *,
        kind: str = "both",
        per_term: int | None = None,
        root: str | None = None,
        suspect: bool = False,
        min_confidence: float | None = None,
        prefix: str | Sequence[str] = (),
        decisions: StrPath | None = None,
    ) -> list[Suggestion]:
        """Return the relations that the graph lacks, best first, as `hexlearn infer-relations`.

        Each is a named tuple with the columns of `relations.tsv`, so `pandas.DataFrame` takes
        the list. Only the first call scores the candidates.

        Args:
            top: The most rows to list; by default those that pay to read. They are safe to
                accept together.
            kind: `implication`, `exclusion` or `both`.
            per_term: List each term's best few instead, each judged alone.
            root: List only pairs within this term's branch.
            suspect: List existing edges that look wrong instead.
            min_confidence: End the list at this confidence.
            prefix: List only rows whose source has this prefix, or one of these.
            decisions: A file from `hexlearn decide`, whose decisions the list respects.
        """
        check_is_fitted(self)
        for name, count in (("top", top), ("per_term", per_term)):
            if count is not None and (not isinstance(count, Integral) or count < 1):
                raise HexlearnError(f"{name} must be a whole number of at least 1, not {count!r}.")
        prefixes = [prefix] if isinstance(prefix, str) else list(prefix)
        earlier = Decisions.read(self._model.graph, decisions) if decisions else Decisions()
        options = inference.ListOptions(
            kind, top, per_term, root, suspect, min_confidence, prefixes, decisions=earlier
        )
        found = inference.infer_relations(self._rankings, options, self._progress())
        return list(with_context(found.rows, self._model.graph))

    def save(self, path: StrPath) -> None:
        """Write the model folder that the command line reads. It holds no pickle."""
        check_is_fitted(self)
        storage.save_model(self._model, path)

    @classmethod
    def load(cls, path: StrPath) -> Self:
        """Read a folder that `save` or `hexlearn train` wrote. A clone has the same settings."""
        model = storage.load_model(path)
        record = model.used_settings
        settings = {name: value for name, value in record.items() if value is not None}
        named = {name: settings.pop(name, None) for name in _NAMED_SETTINGS}
        graph = None if _one_class_each(model) else model.graph
        loaded = cls(graph, **named, random_state=settings.pop("seed"), settings=settings)
        loaded._adopt(model)
        return loaded

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.allow_nan = True
        tags.classifier_tags.multi_label = True
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_model")

    def _overrides(self) -> Overrides:
        if not isinstance(self.settings, Mapping | None):
            raise HexlearnError("settings must be a dict, such as dict(dropout=0.2), or None.")
        named = {name: getattr(self, name) for name in _NAMED_SETTINGS}
        given = {**(self.settings or {}), **{k: v for k, v in named.items() if v is not None}}
        if not isinstance(self.random_state, np.random.RandomState | None):
            given["seed"] = self.random_state
        elif self.random_state is not None or "seed" not in given:
            given["seed"] = check_random_state(self.random_state).randint(2**31 - 1)
        # A search draws its values from NumPy.
        given = {k: v.item() if isinstance(v, np.generic) else v for k, v in given.items()}
        return check_values(given)

    def _reading(self) -> ReadOptions:
        if not isinstance(self.reading, ReadOptions | None):
            raise HexlearnError("reading must be a hexlearn.ReadOptions, or None.")
        return self.reading or NO_OPTIONS

    def _progress(self) -> Progress:
        return VerboseProgress() if self.verbose else SILENT

    def _adopt(self, model: Model, names: list[str] | None = None, dtype: Any = bool) -> None:
        self._model, self._dtype, self._rankings = model, dtype, RankingStore(model)
        self.graph_, self.notes_ = model.hierarchy, model.notes
        self.settings_ = model.used_settings
        geometry, labels = model.network.geometry, model.graph.labels
        self.label_embeddings_ = np.column_stack(
            [geometry.directions.cpu(), geometry.offsets.cpu()]
        )
        numbered = isinstance(model, Classifier) and model.numbered_labels and not model.class_names
        self.classes_ = np.array([*map(int, labels)]) if numbered else np.array(labels, object)
        for name in ("n_features_in_", "feature_names_in_"):
            self.__dict__.pop(name, None)
        if isinstance(model, Classifier):
            self._order = names or input_order(model.inputs.columns)
            names = self._order or input_names(model.inputs.columns)
            self.n_features_in_ = len(names) if names else model.inputs.columns.numeric_count
            if names:
                self.feature_names_in_ = np.array(names, object)

    @memory_explained()
    def _predictor(
        self,
        table: Any,
        precision: float | None = None,
        specific: bool = False,
        include_unusual: bool = False,
        best: bool = False,
    ) -> Predictor:
        check_is_fitted(self)
        model, device = self._model, choose_device(str(self.device))
        if isinstance(model, TermModel):
            rows = model.inputs.rows(read_new_terms(table), device, self._progress())
        else:
            assert isinstance(model, Classifier)
            like = model.inputs.columns
            features = read_instances(feature_sheet(table, like, self._order), like=like).features
            ids = [f"row {number}" for number in range(len(features))]
            rows = model.rows(ids, features, device, self._progress())
        every = len(model.graph.labels)
        options = PredictionOptions(
            device=str(self.device),
            top_k=every,
            specific=specific,
            best=best,
            precision=precision,
            include_unusual=include_unusual,
        )
        return Predictor(model, rows, options)

    def _flat_classes(self, scores: NDArray) -> tuple[NDArray, NDArray] | None:
        """Return the classes of a flat ``y``, and their scores less their children's."""
        if _one_class_each(model := self._model):
            return self.classes_, scores
        if not (isinstance(model, Classifier) and any(model.class_names)):
            return None
        names = np.array(model.class_names, object)
        places = np.flatnonzero(names != "")
        children = adjacency(model.graph.minimal_implications.pairs, len(names))[:, places]
        kind = int if model.numbered_labels else object
        return names[places].astype(kind), scores[:, places] - (scores * model.answers) @ children

    @memory_explained()
    def _arrays(self, predictor: Predictor) -> tuple[NDArray[np.float32], NDArray[np.bool_]]:
        scores, chosen = predictor.arrays()
        if _one_class_each(self._model):
            scores += np.finfo(np.float32).tiny
            scores /= scores.sum(axis=1, keepdims=True)
        return scores, chosen


def _one_class_each(model: Model) -> bool:
    return isinstance(model, Classifier) and model.one_class_each


def _is_empty(rows: Any) -> bool:
    return isinstance(rows, Sized) and not sparse.issparse(rows) and not len(rows)
