"""``hexlearn backtest``."""

import click

from hexlearn import shell
from hexlearn.errors import plural
from hexlearn.io.options import ReadOptions
from hexlearn.progress import Progress
from hexlearn.settings import check_values
from hexlearn_cli.console import Result, reporting
from hexlearn_cli.infer_relations import prefix_option
from hexlearn_cli.list_summary import spell
from hexlearn_cli.options import device_option
from hexlearn_cli.reading import reading_options

_ROWS_SHOWN = 5


@click.command(short_help="Measure the suggestions for one release against a later one.")
@click.argument("old")
@click.argument("new")
@click.option(
    "--relations",
    default="is_a",
    show_default=True,
    metavar="NAMES",
    help="The relations that count as implications, in both releases.",
)
@click.option("--root", metavar="TERM", help="Keep only this term of OLD, and all below it.")
@prefix_option
@click.option("--seed", type=click.IntRange(0), default=0, metavar="N", help="Fixes the training.")
@device_option
@reporting
@reading_options
def backtest(
    old: str,
    new: str,
    relations: str,
    root: str | None,
    prefixes: tuple[str, ...],
    seed: int,
    device: str,
    reading: ReadOptions,
    progress: Progress,
) -> Result:
    """Suggest missing parents on the release OLD, and count those that the later NEW entails.

    It builds, trains and ranks as the other commands do, and writes no file. Adoption is a floor:
    curators leave most of the rows that are right unstated.

    \b
    Example:
        hexlearn backtest release-2020.obo release-2025.obo
    """
    with progress.task("Loading torch"):
        from hexlearn.building import build_hex
        from hexlearn.curation import backtest as backtesting

    earlier, later = (
        build_hex(
            path,
            relations=relations,
            root=branch,
            exclusions="declared",
            reading=reading,
            progress=progress,
        )
        for path, branch in ((old, root), (new, None))
    )
    overrides = check_values({"seed": seed})
    found = backtesting.backtest(earlier, later, overrides, prefixes, device, progress)
    adoption, count = found.adoption, len(found.adoption.rows)
    table = {
        "hexlearn": adoption.adopted,
        "name similarity": adoption.name_similarity,
        "hexlearn's mean confidence": adoption.confidence,
    }
    # Of the lengths that the list does not reach, the first stands for the whole list.
    tops = [*{min(top, count): None for top in adoption.adopted}]
    lines = [
        f"{new} shares {found.shared:,} terms with {old}, and adds "
        + plural(found.added, "{} edge[|s] between them."),
        "",
        f"{'Adopted, of the first':<30}" + "".join(f"{top:>8,}" for top in tops),
        *(
            f"  {name:<28}" + "".join(f"{share:>8.1%}" for share in [*shares.values()][: len(tops)])
            for name, shares in table.items()
        ),
        "",
        f"By default the list would end after {adoption.default_rows:,} of these rows.",
        "A row is adopted if the later release entails it. Many that are not are right too.",
    ]
    for title, wanted in (("adopted", True), ("not adopted", False)):
        if rows := [row for row, adopted in adoption.rows if adopted == wanted]:
            lines += ["", f"The best rows that were {title}:"]
            lines += [f"  {spell(row)}" for row in rows[:_ROWS_SHOWN]]
    lines.append(f"Next: for today's list, start with hexlearn build-hex {shell.quote(new)}")
    data = {
        "shared_terms": found.shared,
        "added_edges": found.added,
        "rows": count,
        "default_rows": adoption.default_rows,
        "adopted": adoption.adopted,
        "name_similarity": adoption.name_similarity,
        "confidence": adoption.confidence,
    }
    return Result("\n".join(lines), data, [*earlier.notes, *found.notes])
