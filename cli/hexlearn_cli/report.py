"""``hexlearn report``."""

from typing import Any

import click

from hexlearn import shell
from hexlearn.errors import HexlearnError, file_error, plural
from hexlearn.io.files import StrPath
from hexlearn.progress import Progress
from hexlearn_cli.console import Result, reporting
from hexlearn_cli.infer_relations import decisions_option
from hexlearn_cli.options import evidence_option, labels_option, model_option, model_words
from hexlearn_cli.reading import reading_options


@click.command(short_help="Write one web page about a model, with suggestions to review.")
@model_option
@click.option(
    "-o", "--output", default="report.html", show_default=True, metavar="FILE", help="The page."
)
@click.option(
    "--test", metavar="FILE", help="Labelled rows to measure, beside the validation rows."
)
@labels_option
@evidence_option
@click.option(
    "--sheet",
    metavar="FILE",
    help="Show this list from infer-relations, with its decisions, in place of a new one.",
)
@click.option(
    "--top",
    type=click.IntRange(0),
    metavar="N",
    help="Suggestions to list. 0 skips them. [default: as infer-relations]",
)
@click.option(
    "--root",
    metavar="TERM",
    help="Show this term first, draw its branch, and find suggestions in it.",
)
@decisions_option
@click.option("--figures", metavar="DIR", help="Also write the figures as PNG and SVG.")
@reporting
@reading_options
def report(
    model_path: str,
    output: str,
    figures: str | None,
    decisions_path: str | None,
    progress: Progress,
    **options: Any,
) -> Result:
    """Write one HTML file that works offline: metrics, the labels that go wrong, a picture of
    any label among its neighbours, and suggestions to accept or reject.

    \b
    Examples:
        hexlearn report
        hexlearn report --test test.csv --figures figures
        hexlearn report --sheet relations.tsv
    """
    options = {name: value for name, value in options.items() if value is not None}
    if "sheet" in options and "top" in options:
        raise HexlearnError("--sheet shows a whole list, and --top finds a new one. Give one.")
    if "labels" in options and "test" not in options:
        raise HexlearnError("--labels holds the labels of test rows. Give those with --test.")
    if "test" not in options:
        reading = options["reading"]
        if reading.evidence_given or reading.columns:
            flag = "--evidence" if reading.evidence_given else reading.words()[0]
            raise HexlearnError(f"{flag} says how to read test rows. Give those with --test.")
    if output != "-" and not output.lower().endswith((".html", ".htm")):
        raise file_error(
            output, "the report is a web page: end its name in .html. --figures DIR writes images."
        )
    with progress.task(f"Reading {model_path}"):
        from hexlearn.curation.neighbours import file_stem
        from hexlearn.curation.ranking.store import RankingStore
        from hexlearn.curation.review.decisions import DEFAULT_PATH
        from hexlearn.io.outputs import Output
        from hexlearn.report import contents, page

        inputs = [decisions_path, *map(options.get, ("test", "labels", "sheet"))]
        paths = page.figure_paths(figures) if figures else []
        files: list[StrPath] = [output, *paths]
        targets = {path: Output(path, "report", inputs=inputs) for path in files}
        store = RankingStore.open(model_path)
    wanted = contents.ReportOptions(decisions=decisions_path, **options)
    built = contents.build_report(store, wanted, progress)
    images = page.figure_paths(figures, built.figures) if figures else []
    with progress.task(f"Writing {output}"):
        with targets[output].replacing():
            page.write_page(built, model_path, output)
        for path in images:
            with targets[path].replacing():
                page.write_figure(built, path)

    found, where = built.suggestions, model_words(model_path)
    rows = len(found.rows) if found else 0
    what = "doubtful edge" if found and all(r.existing for r in found.rows) else "suggestion"
    lines = [
        f"Wrote {output}" + (plural(rows, f", with {{}} {what}[|s] to review.") if rows else "."),
        *([found.ending] if found and found.ending else []),
        *([f"Wrote {', '.join(map(str, images))}."] if images else []),
        *(part.warning for part in built.parts if part.warning),
    ]
    if rows:
        named = decisions_path not in (None, DEFAULT_PATH)
        log = f" --decisions {shell.quote(str(decisions_path))}" if named else ""
        lines.append(
            "Next: open it, download your decisions, then "
            f"hexlearn decide{where}{log} {shell.quote(file_stem(built.facts))}-reviewed.tsv"
        )
    else:
        lines.append(f"Next: open it, then hexlearn predict FILE{where}")
    data = {
        "output": output,
        "figures": list(map(str, images)),
        "suggestions": rows,
        "exact": built.picture.exact,
        "labels_drawn": len(built.picture.terms),
        "metrics": {part.key: part.metrics for part in built.parts},
        "trained_on": built.test.trained_on if built.test else None,
    }
    copies = [note for target in targets.values() for note in target.notes]
    notes = [note for each in (built.test, found) if each for note in each.notes]
    return Result("\n".join(lines), data, [*notes, *copies])
