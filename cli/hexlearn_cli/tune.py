"""``hexlearn tune``."""

from typing import TYPE_CHECKING, Any

import click

from hexlearn import shell
from hexlearn.progress import Progress
from hexlearn_cli.console import Result, reporting
from hexlearn_cli.options import label_words, read_training_options, training_options
from hexlearn_cli.reading import reading_options
from hexlearn_cli.train import MAP_EXPLAINED

if TYPE_CHECKING:
    from hexlearn.training.dataset import Sources


@click.command(short_help="Search for the best settings on the validation rows.")
@training_options
@click.option(
    "--trials",
    type=click.IntRange(1),
    default=20,
    show_default=True,
    metavar="N",
    help="Runs to try.",
)
@click.option(
    "-o", "--output", default="config.toml", show_default=True, metavar="FILE", help="The settings."
)
@reporting
@reading_options
def tune(trials: int, output: str, progress: Progress, **options: Any) -> Result:
    """Search the settings that you leave open, and write the best for train --config.

    \b
    Example:
        hexlearn tune --data train.arff --valid valid.arff --trials 30
    """
    from hexlearn.io.outputs import Output, atomic_text
    from hexlearn.settings import format_config
    from hexlearn.training import tune as tuning

    sources, overrides = read_training_options(options)
    inputs = [*sources.paths(), options["config"], overrides.get("glove")]
    target = Output(output, "tune", inputs=inputs, endings=(".toml",))
    tuned = tuning.tune(sources, overrides, trials, options["device"], progress)
    with target.replacing(), atomic_text(output) as stream:
        stream.write(format_config(tuned.settings))
    return Result(
        f"Wrote {output}: validation mAP {100 * tuned.score:.1f}%, against "
        f"{100 * tuned.default_score:.1f}% with the defaults. The best of many trials flatters "
        f"itself a little.\n{MAP_EXPLAINED}\nNext: {_train_command(sources, output)}",
        {
            "output": output,
            "settings": tuned.settings | dict.fromkeys(tuned.unused),
            "validation_map": tuned.score,
            "default_validation_map": tuned.default_score,
        },
        [*tuned.notes, *target.notes],
    )


def _train_command(sources: "Sources", config: str) -> str:
    """Return the command that trains on the same files."""
    words = ["hexlearn", "train", "--config", config, *["--no-hex"] * (sources.graph is None)]
    for option, value in (
        ("--hex", sources.graph != "hex.json" and sources.graph),
        *(("--data", path) for path in sources.data),
        ("--valid", sources.valid),
        ("--hits", sources.hits),
    ):
        words += [option, str(value)] if value else []
    return shell.join(words + label_words(sources) + sources.reading.words())
