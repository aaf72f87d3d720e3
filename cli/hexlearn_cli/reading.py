"""The options of every command that reads a table."""

from collections.abc import Callable
from functools import wraps
from typing import Any

import click
from click.core import ParameterSource

from hexlearn.io.options import ReadOptions

_OPTIONS = {
    "id_column": ("--id-column", "NAME", "The column of ids."),
    "label_columns": ("--label-column", "NAME", "A column of labels or of paths. Repeatable."),
    "levels": ("--levels", "A,B,C", "The columns that spell a path, from the top down."),
    "ignore_columns": ("--ignore-column", "NAME", "A column to leave out. Repeatable."),
    "feature_columns": (
        "--feature-column",
        "NAME",
        "A feature, though it looks like ids or labels. Repeatable.",
    ),
    "label_separator": ("--label-separator", "TEXT", "What parts the labels in a cell."),
    "path_separator": ("--path-separator", "TEXT", "What parts the steps of a path; by default >."),
    "encoding": ("--encoding", "NAME", "The encoding of files that are not Unicode, as cp1250."),
    "sheet_name": ("--sheet-name", "NAME", "The sheet to read in an .xlsx workbook."),
}


def reading_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Add the options, and pass them as one `ReadOptions` named ``reading``.

    It goes below ``@reporting``, which words the errors.
    """

    @wraps(command)
    def with_reading(**values: Any) -> Any:
        given = {name: values.pop(name) for name in _OPTIONS}
        given["levels"] = tuple(filter(None, map(str.strip, (given["levels"] or "").split(","))))
        given["parent_columns"] = values.pop("parent_columns", ())  # only build-hex has it
        source = click.get_current_context().get_parameter_source("evidence")
        chosen = source not in (None, ParameterSource.DEFAULT)
        return command(**values, reading=ReadOptions(**given, evidence_given=chosen))

    for name, (flag, metavar, text) in reversed(_OPTIONS.items()):
        many = name.endswith("_columns")
        click.option(flag, name, multiple=many, metavar=metavar, help=text)(with_reading)
    return with_reading


def sheet_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """The same for a command that reads only reviewed sheets, whose columns are known."""
    names = ("encoding", "sheet_name")

    @wraps(command)
    def with_reading(**values: Any) -> Any:
        reading = ReadOptions(**{name: values.pop(name) for name in names})
        return command(**values, reading=reading)

    for name in reversed(names):
        flag, metavar, text = _OPTIONS[name]
        click.option(flag, name, metavar=metavar, help=text)(with_reading)
    return with_reading
