"""Resolve the user's overrides into settings. Defaults follow the data's shape, never its name."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import torch
from scipy import sparse

from hexlearn.constraints.paths import forks_by_rows
from hexlearn.constraints.planning import plan_for_instances
from hexlearn.encoders.registry import encoder_name
from hexlearn.errors import HexlearnError
from hexlearn.graph.cooccurrence import label_counts
from hexlearn.nn.devices import CPU, larger_batch, prefers_bfloat16
from hexlearn.settings import PRETRAINED, Overrides, Settings
from hexlearn.training import text_defaults

if TYPE_CHECKING:
    from hexlearn.training.splits import Splits

_HMI = {
    "encoder": "mobius",
    "scaling": "standard",
    "input_dropout": 0.6,
    "labels": "anchors",
    "start": "random",
    "score": "ball",
    # The ball score is never below -2, so unscaled it could not tell a rare label from a 12% one.
    "temperature": 8.0,
    "mine_implications": False,
    "constraint_weight": 0.005,
    "constraint_margin": 0.0,
    "row_balance": 0.0,
    # The paper takes 4 rows at a rate of about 0.001. A step costs nearly the same for 128.
    "batch_size": 128,
    "learning_rate": 0.005,
    "weight_decay": 0.0,
    "averaging": 0.0,
    "patience": 20,
}
_HLR = _HMI | {"score": "distance", "temperature": 3.0}
_PAPER_PRESETS = {
    "hmi": _HMI,
    "hmi-hlr": _HLR,
    "hlr": _HLR | {"use_implications": False, "use_exclusions": False},
}
_HIDDEN = {
    "labels": "vectors",
    "score": "dot",
    "start": "random",
    "temperature": 8.0,
    "members": 1,
    "dim": 128,
    "mine_implications": False,
    "constraint_weight": 0.0,
    "row_balance": 0.0,
}
_HIDDEN_PRESETS = {
    "hidden": _HIDDEN,
    "hidden-cascaded": _HIDDEN | {"labels": "cascaded"},
    "hidden-flat": _HIDDEN | {"labels": "identity", "cooccurrence_weight": 0.0},
    "hidden-euclidean": _HIDDEN | {"label_metric": "euclidean"},
}
_NESTED = {"nested": True, "constraint_weight": 0.1}
# A text on several topics, or a protein with several functions, lies between their balls. Nested
# ones are too narrow to reach it, so the loss only leans on free balls. The final pass is the
# guarantee.
_FREE = {"constraint_weight": 0.004}
# Features that all but decide the labels want less noise, and sharper scores.
_EASY = {
    "input_dropout": 0.0,
    "dropout": 0.1,
    "row_balance": 0.0,
    "weight_decay": 0.01,
    "temperature": 7.0,
    "skip": True,
}
_EASY_FROM_GAIN = 0.45
_ONTOLOGY = {
    "encoder": "ngrams",
    "mine_implications": False,
    "temperature": 16.0,
    "input_dropout": 0.2,
    "learning_rate": 0.01,
    "averaging": 0.0,
    "constraint_weight": 1.0,
}
_MANY_ROWS, _MANY_COLUMNS, _MANY_LABELS, _MANY_TERMS = 5_000, 60, 1_000, 10_000
# Under so many implications, caps that must hold all their descendants' can grow too wide to tell
# much, and only validation shows whether they did.
_MANY_EDGES = 2_000
_FEW_ROWS = 500
_SINGLE_PATH_SHARE = 0.9


@dataclass(frozen=True)
class DataShape:
    """What the defaults may know of the training rows.

    Attributes:
        labels: The number of labels that some row carries.
        single_path: Whether nearly every row follows from its rarest label, as one path does.
        holds: ``text``, ``feature columns``, or a kind of ``sequences``.
        has_hex: Whether the user gave a graph. Without one, exclusions are mined.
        batch_size: What the device prefers, if it has a say.
        bfloat16: Whether the device is a processor that multiplies faster in bfloat16.
    """

    rows: int
    columns: int
    labels: int
    single_path: bool
    encoder: str = "mlp"
    holds: str = "feature columns"
    has_hex: bool = True
    batch_size: int | None = None
    bfloat16: bool = False

    @property
    def is_large(self) -> bool:
        """Whether both the rows and the labels are many."""
        return self.rows > _MANY_ROWS and self.labels > _MANY_LABELS

    @classmethod
    def of(
        cls, splits: "Splits", settings: Settings, has_hex: bool = True, device: torch.device = CPU
    ) -> Self:
        """Describe the training rows, with labels closed as the run will close them."""
        plain = replace(settings, min_support=1, mine_implications=False, mine_exclusions=False)
        targets = plan_for_instances(splits.graph, splits.train.annotated, plain)[1]
        rows, columns = splits.train.matrix.shape
        labels = int(np.count_nonzero(label_counts(targets)))
        encoder, holds = encoder_name(splits.columns, settings), splits.columns.holds
        of_device = larger_batch(device, rows), prefers_bfloat16(device)
        return cls(
            rows, columns, labels, _single_path(targets), encoder, holds, has_hex, *of_device
        )


def before_data(overrides: Overrides) -> Settings:
    """Return settings whose seed, encoder and sampling are final: the data change none of them."""
    preset = (_PAPER_PRESETS | _HIDDEN_PRESETS).get(overrides.get("preset", ""), {})
    return Settings(**{**preset, **overrides})


def for_instances(overrides: Overrides, shape: DataShape, gain: float | None = None) -> Settings:
    """Return the settings for rows of this shape.

    Args:
        gain: How learnable a first run found the labels: the share of the way from the mAP of
            label frequencies to 1 that it went. Without it, rows of one path count as easy.
    """
    preset = before_data(overrides).preset
    if preset in _PAPER_PRESETS:
        values = {**_PAPER_PRESETS[preset], "mine_exclusions": not shape.has_hex, **overrides}
        return Settings(**values)
    given = {"batch_size": shape.batch_size} if shape.batch_size and preset == "default" else {}
    easy = shape.single_path if gain is None else gain >= _EASY_FROM_GAIN
    return _settings(shape, easy, {**given, **overrides})


def nesting_is_risky(overrides: Overrides, shape: DataShape) -> bool:
    """Return whether the balls would nest by default, under so many edges that it may cost much."""
    settings = for_instances(overrides, shape)
    edges = shape.labels * settings.sample_ratio
    return settings.nested and "nested" not in overrides and edges > _MANY_EDGES


def unused_on(splits: "Splits", settings: Settings) -> dict[str, str]:
    """Return the settings that have no effect on these rows, each with the reason."""
    graph, columns, plain = splits.graph, splits.columns, Settings()
    bags = settings.encoder == "ngrams"
    rules = (
        (settings.sample_ratio == 1, "when no constraint is withheld", ("closure",)),
        (
            not len(graph.asserted_implications) + len(graph.asserted_exclusions),
            "without a graph to sample",
            ("sample_ratio",),
        ),
        (
            columns.holds != "protein sequences" and splits.hits is None,
            "without proteins",
            ("aligner",),
        ),
        (bags and not columns.numeric_count, "without numeric columns", ("scaling",)),
        (bags, "with the encoder ngrams", ("input_noise",)),
        (bags and not settings.hidden_layers, "with the encoder ngrams", ("mixed_precision",)),
    )
    # A file that tune wrote gives every setting, so one at its usual value is not worth a note.
    idle = {
        name: why
        for holds, why, names in rules
        for name in names
        if holds and getattr(settings, name) != getattr(plain, name)
    }
    return idle | settings.unused(on_ontology=False)


def for_ontology(overrides: Overrides, labels: int) -> Settings:
    """Return the settings for learning from the text of ``labels`` terms."""
    fixed = Settings(encoder="ngrams")
    pretrained = overrides.get("encoder", "").startswith(PRETRAINED)
    names = ["preset", "labels", "score", "objective", "glove"] + ["encoder"] * (not pretrained)
    for name in names:
        if overrides.get(name, getattr(fixed, name)) != getattr(fixed, name):
            raise HexlearnError(
                f"The {name} '{overrides[name]}' needs instances. Give them with --data, or leave "
                "it out to learn from the ontology's own text."
            )
    if overrides.get("nested"):
        raise HexlearnError(
            "Nested balls need instances. On an ontology alone, each term's point is trained to "
            "lie in its parents' balls, and balls that are forced to nest as well find parents far "
            "worse. Leave out --nested (the setting nested), or give instances with --data."
        )
    batch_size = 512 if labels > _MANY_TERMS else 128
    epochs = 3 if labels > _MANY_TERMS else max(10, 30 // -(-labels // batch_size))
    return Settings(**{**_ONTOLOGY, "batch_size": batch_size, "epochs": epochs, **overrides})


def _settings(shape: DataShape, easy: bool, overrides: Mapping[str, Any]) -> Settings:
    defaults = _perceptron(shape, easy)
    if shape.holds == "feature columns":
        defaults |= {"hidden_layers": 2 if shape.is_large else 3}
    else:
        defaults = text_defaults.for_shape(shape, defaults)
    # Beside a graph, mined implications only cap scores, so withheld edges shape no ball.
    defaults |= {"mined_share": 0.0} if shape.has_hex else {"mine_exclusions": True}
    if overrides.get("preset") in _HIDDEN_PRESETS:
        defaults |= _HIDDEN_PRESETS[overrides["preset"]]
        overrides = {**overrides, "mine_exclusions": False}  # vectors have no balls to keep apart
    values = {**_FREE, **defaults, "encoder": shape.encoder, **overrides}
    free = Settings(**{**values, "nested": False})
    can_nest = free.labels == "halfspaces" and free.use_implications and free.constraint_weight > 0
    nested = values.get("nested", can_nest and shape.holds == "feature columns")
    return replace(free, **{**(_NESTED if nested else {}), **overrides})


def _perceptron(shape: DataShape, easy: bool) -> dict[str, Any]:
    batch_size = min(max(shape.rows // (12 if easy else 6), 32), 256)
    defaults: dict[str, Any] = {
        "batch_size": batch_size,
        "patience": max(12, 100 // -(-shape.rows // batch_size)),
        "learning_rate": 0.004 if batch_size > 200 else 0.002,
        "mixed_precision": shape.bfloat16 and shape.rows >= _FEW_ROWS,
    }
    if shape.labels <= _MANY_LABELS:
        # With few labels, an ensemble and more dimensions cost little.
        defaults |= {"members": 3, "hidden_width": 192, "dim": 256}
    elif shape.is_large:
        defaults |= {"hidden_width": 512, "input_noise": 0.4}
    if easy:
        defaults = {"input_noise": 0.55} | defaults | _EASY
    # Noise makes a model lean on many columns. Among a few, each is needed as it is.
    spare = min(1.0, shape.columns / _MANY_COLUMNS)
    return defaults | {
        name: round(spare * defaults.get(name, getattr(Settings, name)), 3)
        for name in ("input_noise", "input_dropout")
    }


def _single_path(targets: sparse.csr_array) -> bool:
    """Return whether, in nearly every row, the rarest label always comes with all the others."""
    branching = np.unique(forks_by_rows(targets)[0])
    labelled = int(np.count_nonzero(np.diff(targets.indptr)))
    return len(branching) <= (1 - _SINGLE_PATH_SHARE) * labelled
