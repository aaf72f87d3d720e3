"""``hexlearn report``."""

from typing import Any

import click

from hexlearn.errors import HexlearnError, file_error
from hexlearn.progress import Progress
from hexlearn_cli.console import Result, reporting
from hexlearn_cli.options import evidence_option, labels_option, model_option, model_words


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
    help="Suggestions to find. 0 skips them, which is quicker. [default: 1000]",
)
@click.option(
    "--root",
    metavar="TERM",
    help="Draw this term's branch, and find suggestions in it. [default: draw the largest]",
)
@click.option("--figures", metavar="DIR", help="Also write the disk and the curves as PNG and SVG.")
@reporting
def report(
    model_path: str, output: str, figures: str | None, progress: Progress, **options: Any
) -> Result:
    """Write one HTML file that works offline: metrics, a picture of the labels, constraint
    satisfaction, training curves, and suggestions to accept or reject.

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
    if not output.lower().endswith((".html", ".htm")):
        raise file_error(
            output, "the report is a web page: end its name in .html. --figures DIR writes images."
        )
    with progress.task(f"Reading {model_path}"):
        from hexlearn.io.outputs import check_writable
        from hexlearn.model.storage import load_model
        from hexlearn.report import contents, page

        images = page.figure_paths(figures) if figures else []
        for path in (output, *map(str, images)):
            check_writable(path)
        model = load_model(model_path)
    built = contents.build_report(model, contents.ReportOptions(**options), progress)
    with progress.task(f"Writing {output}"):
        page.write_page(built, model_path, output)
        if figures:
            page.write_figures(built, figures)

    rows = len(built.suggestions.rows) if built.suggestions else 0
    where = model_words(model_path)
    lines = [
        f"Wrote {output}" + (f", with {rows:,} suggestion(s) to review." if rows else "."),
        *([f"Wrote {', '.join(map(str, images))}."] if images else []),
        f"{built.picture.title}.",
    ]
    if rows:
        lines.append(
            "Next: open it, download your decisions, then "
            f"hexlearn infer-relations{where} --accept reviewed.tsv --format robot"
        )
    else:
        lines.append(f"Next: open it, then hexlearn predict FILE{where}")
    data = {
        "output": output,
        "figures": list(map(str, images)),
        "suggestions": rows,
        "exact": built.picture.exact,
        "labels_drawn": len(built.picture.terms),
        "metrics": built.metrics,
    }
    return Result("\n".join(lines), data, built.notes)
