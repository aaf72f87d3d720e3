"""Options that several commands share."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click
from click.core import ParameterSource

from hexlearn import shell
from hexlearn.errors import HexlearnError
from hexlearn.settings import ENCODERS, PRESETS, Overrides, check_values, read_config

if TYPE_CHECKING:
    from hexlearn.training.dataset import Sources

Command = TypeVar("Command", bound=Callable[..., Any])

model_option = click.option(
    "--model", "model_path", default="model", show_default=True, metavar="DIR", help="The model."
)
raw_option = click.option(
    "--raw", is_flag=True, help="Use the geometry's own scores, without the consistency pass."
)
labels_option = click.option(
    "--labels", metavar="FILE", help="Labels in a file of their own, such as a GAF; joined by id."
)
evidence_option = click.option(
    "--evidence",
    default="experimental",
    show_default=True,
    metavar="experimental|all|CODES",
    help="Which annotations of a GAF or GPAD file count.",
)
device_option = click.option(
    "--device",
    default="auto",
    show_default=True,
    metavar="NAME",
    help="auto, cpu, cuda, cuda:N or mps.",
)


def model_words(path: str) -> str:
    """Return what a suggested command needs to find this model, after a space."""
    return "" if path == "model" else f" --model {shell.quote(path)}"


def label_words(sources: "Sources") -> list[str]:
    """Return what a suggested command needs to read labels as this run did."""
    words = ["--labels", str(sources.labels)] if sources.labels else []
    words += [] if sources.evidence == "experimental" else ["--evidence", sources.evidence]
    return words + [word for path in sources.features for word in ("--features", str(path))]


def _one_of(names: tuple[str, ...]) -> Callable[[click.Context, click.Parameter, str], list[str]]:
    return lambda context, option, typed: [name for name in names if name.startswith(typed)]


_TRAINING = (
    click.option(
        "--hex", "graph", default="hex.json", show_default=True, metavar="FILE", help="The graph."
    ),
    click.option("--no-hex", is_flag=True, help="Use no graph: mine constraints from the labels."),
    click.option("--data", multiple=True, metavar="FILE", help="Labelled instances. Repeatable."),
    click.option("--valid", metavar="FILE", help="Validation rows. [default: 15% of the data]"),
    labels_option,
    evidence_option,
    click.option(
        "--features",
        multiple=True,
        metavar="FILE",
        help="More columns or vectors for the same instances, joined by id. Repeatable.",
    ),
    click.option(
        "--split-by",
        metavar="HOW",
        help="How validation rows are set aside: random, date (the newest), homology (whole "
        "families), or a column whose groups stay whole. [default: random]",
    ),
    click.option(
        "--aligner",
        type=click.Choice(["builtin", "diamond", "none"]),
        help="How a protein's homologs are found among the training proteins. diamond uses the "
        "DIAMOND on the PATH. [default: builtin]",
    ),
    click.option(
        "--hits",
        metavar="FILE",
        help="Your own search of the training proteins against themselves, as BLAST's table.",
    ),
    click.option(
        "--single-path/--no-single-path",
        default=None,
        help="Whether each row has one path, which may stop above the leaves. "
        "[default: as the rows have it]",
    ),
    click.option(
        "--nested/--no-nested",
        default=None,
        help="Whether balls lie inside their parents' by construction. "
        "[default: for feature columns]",
    ),
    click.option(
        "--refit",
        is_flag=True,
        default=None,
        help="Train the final model on the validation rows too.",
    ),
    click.option(
        "--sample-ratio",
        type=click.FloatRange(0, 1),
        help="The share of constraints to train with; the rest measure recovery. [default: 1]",
    ),
    click.option(
        "--closure",
        type=click.Choice(["full", "sampled"]),
        help="Close labels under the whole graph, or the kept edges only. [default: full]",
    ),
    click.option(
        "--preset",
        metavar="NAME",
        shell_complete=_one_of(PRESETS),
        help=f"A paper's model: {', '.join(PRESETS[1:])}. [default: default]",
    ),
    click.option("--config", metavar="FILE.toml", help="More settings. Options override them."),
    click.option(
        "--encoder",
        metavar="NAME",
        shell_complete=_one_of(tuple(name.removesuffix("NAME") for name in ENCODERS)),
        help="For columns: mlp, mobius. For text: ngrams, textcnn, hf:NAME. "
        "For sequences: kmers, textcnn, hf:NAME. [default: the first]",
    ),
    click.option(
        "--prompt",
        metavar="TEXT",
        help="Put before each text for an hf: encoder, such as 'query: ' for E5. "
        "[default: the model's own]",
    ),
    click.option("--glove", metavar="FILE", help="Word vectors for textcnn to start from."),
    click.option(
        "--dim",
        type=click.IntRange(2),
        metavar="N",
        help="Dimensions of the space. [default: as the data need]",
    ),
    click.option(
        "--epochs",
        type=click.IntRange(1),
        metavar="N",
        help="The most epochs to run. Validation may stop sooner.",
    ),
    click.option(
        "--seed",
        type=click.IntRange(0),
        metavar="N",
        help="Fixes the split, the sample and the training. [default: 0]",
    ),
    device_option,
)
_SETTINGS = (
    "refit",
    "sample_ratio",
    "closure",
    "preset",
    "encoder",
    "prompt",
    "glove",
    "dim",
    "epochs",
    "seed",
    "split_by",
    "aligner",
    "single_path",
    "nested",
)


def training_options(command: Command) -> Command:
    """Add the options of ``train`` and ``tune``."""
    for option in reversed(_TRAINING):
        command = option(command)
    return command


def read_training_options(options: dict[str, Any]) -> tuple["Sources", Overrides]:
    """Return the files to learn from, and the settings that the user gave."""
    from hexlearn.training.dataset import Sources

    named_graph = (
        click.get_current_context().get_parameter_source("graph") != ParameterSource.DEFAULT
    )
    if options["no_hex"] and named_graph:
        raise HexlearnError("--hex and --no-hex contradict each other. Give one of them.")
    overrides = read_config(options["config"]) if options["config"] else {}
    overrides |= {name: options[name] for name in _SETTINGS if options[name] is not None}
    # HiddeN is for labels with no known hierarchy, so it does not ask for one.
    optional = (
        overrides.get("preset", "").startswith("hidden") and options["data"] and not named_graph
    )
    absent = options["no_hex"] or (optional and not Path(options["graph"]).exists())
    if options["data"] and not (absent or named_graph or Path(options["graph"]).exists()):
        raise HexlearnError(
            f"{options['graph']}: there is no HEX graph here. Make it with: hexlearn build-hex "
            "ONTOLOGY. If the labels have no ontology, add --no-hex."
        )
    names = ("data", "valid", "labels", "evidence", "features", "hits", "reading", "classify")
    given = {name: options[name] for name in names if name in options}
    sources = Sources(None if absent else options["graph"], **given)
    return sources, check_values(overrides)
