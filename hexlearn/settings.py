"""Everything that can be chosen about a training run."""

import difflib
import json
import math
import tomllib
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, fields
from typing import Any, NewType

from hexlearn.errors import HexlearnError, Note, file_error
from hexlearn.io.files import StrPath, open_text

PRESETS = (
    "default",
    *("hmi", "hmi-hlr", "hlr"),
    *("hidden", "hidden-cascaded", "hidden-flat", "hidden-euclidean"),
)
COLUMN_ENCODERS = ("mlp", "mobius")
VECTORISERS = {
    "ngrams": "hexlearn.encoders.ngrams:NgramVectoriser",
    "kmers": "hexlearn.encoders.kmers:KmerVectoriser",
    "textcnn": "hexlearn.encoders.textcnn:TokenVectoriser",
    "hf:NAME": "hexlearn.encoders.pretrained:PretrainedVectoriser",
}
"""The encoders of texts and sequences. They are only named here, since importing them is slow."""

ENCODERS = (*COLUMN_ENCODERS, *VECTORISERS)
PRETRAINED = "hf:"
"""What stands before the name of a pretrained model."""

Overrides = NewType("Overrides", Mapping[str, Any])
"""The settings that the user gave, checked. ``training/defaults.py`` fills in the rest."""

# These have no effect any more. Every file that tune wrote in release 0.1 holds them.
_RETIRED = ("constraint_target", "start_steps")
_VECTORS = ("vectors", "cascaded", "identity")
_OF_PERCEPTRONS = (
    *("members", "hidden_layers", "hidden_width", "skip"),
    *("dropout", "input_noise", "mixed_precision"),
)
OF_NETWORKS = (
    *_OF_PERCEPTRONS,
    *("dim", "temperature", "objective", "row_balance", "input_dropout"),
    *("epochs", "patience", "batch_size", "learning_rate", "weight_decay", "averaging"),
    *("constraint_weight", "constraint_margin", "constraint_batch", "mined_share"),
)
"""The settings that the linear solver has no use for."""

_OF_INSTANCES = (
    *("closure", "min_support", "mine_implications", "mine_exclusions", "mined_share"),
    *("scaling", "row_balance", "weight_decay", "averaging", "thresholds"),
    *("split_by", "single_path", "solver", "aligner", "zero_shot"),
    *("refit", "patience", "start"),
)
_OF_BALLS = (
    *("use_implications", "use_exclusions", "mine_exclusions", "mined_share"),
    *("constraint_weight", "constraint_margin", "start"),
    "zero_shot",
)


def family_of(encoder: str) -> str:
    """Return an encoder's entry in ``ENCODERS``."""
    return "hf:NAME" if encoder.startswith(PRETRAINED) and encoder != PRETRAINED else encoder


def _number(default: float, low: float, high: float = math.inf) -> Any:
    return field(default=default, metadata={"range": (low, high)})


def _choice(*choices: str) -> Any:
    return field(default=choices[0], metadata={"choices": choices})


@dataclass(frozen=True)
class Settings:
    """The settings of one run. ``docs/training.md`` says what each does."""

    preset: str = _choice(*PRESETS)
    seed: int = _number(0, 0, 2**32 - 1)
    refit: bool = False
    split_by: str = field(
        default="random", metadata={"wanted": "random, date, homology or a column"}
    )
    single_path: bool = False
    solver: str = _choice("network", "linear")

    sample_ratio: float = _number(1.0, 0, 1)
    closure: str = _choice("full", "sampled")
    min_support: int = _number(1, 1)
    zero_shot: bool = True
    nested: bool = False
    use_implications: bool = True
    use_exclusions: bool = True
    mine_implications: bool = True
    mine_exclusions: bool = False
    constraint_weight: float = _number(0.1, 0)
    mined_share: float = _number(0.03, 0, 1)
    constraint_margin: float = _number(0.01, 0, 1)
    constraint_batch: int = _number(256, 1)
    cooccurrence_weight: float = _number(0.1, 0)

    encoder: str = _choice(*ENCODERS)
    prompt: str = field(default="", metadata={"wanted": "a text"})
    glove: str = ""
    aligner: str = _choice("builtin", "diamond", "none")
    scaling: str = _choice("quantile", "log", "standard")
    members: int = _number(1, 1, 64)
    hidden_layers: int = _number(2, 0, 16)
    hidden_width: int = _number(256, 1)
    skip: bool = False
    dropout: float = _number(0.4, 0, 0.95)
    input_dropout: float = _number(0.1, 0, 0.95)
    input_noise: float = _number(0.65, 0)

    dim: int = _number(128, 2, 8192)
    labels: str = _choice("halfspaces", "anchors", *_VECTORS)
    label_metric: str = _choice("hyperbolic", "euclidean")
    start: str = _choice("gnn", "text", "random")
    score: str = _choice("distance", "ball", "dot")
    temperature: float = _number(4.0, 0.01, 1000)

    objective: str = _choice("cross-entropy", "hinge")
    row_balance: float = _number(0.3, 0, 1)
    epochs: int = _number(200, 1)
    patience: int = _number(12, 1)
    batch_size: int = _number(256, 1)
    learning_rate: float = _number(0.004, 1e-9, 10)
    weight_decay: float = _number(0.5, 0, 100)
    averaging: float = _number(0.985, 0, 0.99999)
    mixed_precision: bool = False
    thresholds: str = _choice("shared", "by-frequency")

    def __post_init__(self) -> None:
        check_values({entry.name: getattr(self, entry.name) for entry in fields(self)})
        if self.score == "ball" and self.labels != "anchors":
            raise HexlearnError(
                'score = "ball" needs labels = "anchors": a half-space that covers the origin '
                "is the outside of its ball. Set both, or use --preset hmi."
            )
        if (self.score == "dot") != (self.labels in _VECTORS):
            raise HexlearnError(
                f'score = "dot" goes with labels = one of {", ".join(_VECTORS)}, and they with it. '
                "Set both, or use --preset hidden."
            )
        if self.nested and (self.labels != "halfspaces" or not self.use_implications):
            raise HexlearnError(
                'Nested balls need labels = "halfspaces" and use_implications = true, which the '
                "papers' presets do not have. Leave out --nested, or the preset."
            )
        if self.prompt and not self.encoder.startswith(PRETRAINED):
            raise HexlearnError(
                "--prompt is for a pretrained encoder. Add --encoder hf:NAME, or leave it out."
            )
        if self.label_metric == "euclidean" and self.score != "dot":
            raise HexlearnError(
                'label_metric = "euclidean" needs vectors. Use --preset hidden-euclidean.'
            )

    def unused(self, on_ontology: bool) -> dict[str, str]:
        """Return the settings that have no effect on this kind of run, each with the reason."""
        convolves, has_balls = self.encoder == "textcnn", self.score != "dot"
        linear = self.solver == "linear" and not on_ontology
        rules = (
            (on_ontology, "with an ontology alone", (*_OF_INSTANCES, *_OF_PERCEPTRONS)),
            (linear, "by the linear solver", OF_NETWORKS),
            (self.encoder == "mobius", "with the encoder mobius", _OF_PERCEPTRONS),
            (convolves, "with the encoder textcnn", ("hidden_layers", "skip", "input_noise")),
            (
                not (self.hidden_layers or convolves),
                "with no hidden layer",
                ("hidden_width", "dropout"),
            ),
            (not has_balls, "where labels are vectors", _OF_BALLS),
            (has_balls, "where labels are balls", ("cooccurrence_weight",)),
            (self.single_path, "with a single path", ("objective",)),
            (not self.mine_implications, "when no implication is mined", ("mined_share",)),
        )
        return {name: why for holds, why, names in reversed(rules) if holds for name in names}

    def record(self, on_ontology: bool) -> dict[str, Any]:
        """Return every setting by name, with None for those that have no effect."""
        return asdict(self) | dict.fromkeys((*self.unused(on_ontology), *_RETIRED))


def unused_notes(overrides: Overrides, unused: Mapping[str, str]) -> tuple[Note, ...]:
    """Name the settings that the user gave and that the run ignores, given the reason for each."""
    by_reason: dict[str, list[str]] = {}
    for name in filter(unused.__contains__, overrides):
        by_reason.setdefault(unused[name], []).append(name)
    return tuple(
        Note("unused_settings", len(names), f"Ignored {', '.join(names)}: not used {why}.")
        for why, names in by_reason.items()
    )


def check_values(values: Mapping[str, Any]) -> Overrides:
    """Refuse names that are not settings, and values of the wrong type or range."""
    known = {entry.name: entry for entry in fields(Settings)}
    # A record holds None for what a run did not use.
    values = {
        name: value
        for name, value in values.items()
        if name not in _RETIRED and (value is not None or name not in known)
    }
    for name, value in values.items():
        if name not in known:
            close = difflib.get_close_matches(name, known, 1)
            hint = f"Did you mean '{close[0]}'?" if close else f"Choose from: {', '.join(known)}."
            raise HexlearnError(f"There is no setting '{name}'. {hint}")
        kind, rules = known[name].type, known[name].metadata
        if "choices" in rules:
            valid = isinstance(value, str) and family_of(value) in rules["choices"]
            wanted = f"one of {', '.join(rules['choices'])}"
        elif kind is str:
            valid, wanted = isinstance(value, str), rules.get("wanted", "a path")
        elif "range" in rules:
            low, high = rules["range"]
            valid = type(value) in (int, kind) and low <= value <= high and math.isfinite(value)
            span = f"of at least {low}" if high == math.inf else f"from {low} to {high}"
            wanted = f"a {'whole ' if kind is int else ''}number {span}"
        else:
            valid, wanted = isinstance(value, bool), "true or false"
        if not valid:
            close = difflib.get_close_matches(str(value), rules.get("choices", ()), 1)
            if name == "encoder" and "/" in str(value) and not str(value).startswith(PRETRAINED):
                close = [f"{PRETRAINED}{value}"]
            hint = f" Did you mean '{close[0]}'?" if close else ""
            raise HexlearnError(f"The setting '{name}' must be {wanted}, not {value!r}.{hint}")
    return Overrides(values)


def read_config(path: StrPath) -> dict[str, Any]:
    """Read settings from a TOML file."""
    with open_text(path) as stream:
        text = stream.read()
    try:
        values = tomllib.loads(text)
        check_values(values)
    except tomllib.TOMLDecodeError as error:
        raise file_error(path, f"this is not TOML: {error}. Write lines like: dim = 64") from None
    except HexlearnError as error:
        raise file_error(path, str(error)) from None
    return values


def format_config(values: Mapping[str, Any]) -> str:
    """Return settings as TOML for :func:`read_config`."""
    return "".join(f"{name} = {json.dumps(value)}\n" for name, value in values.items())
