"""What programs rely on: commands, options, signatures, ``--json`` keys and table headers.

``stored/version-1/surface.json`` holds this module's output for the first release. It is never
written again.
"""

import inspect
import json
from importlib import import_module
from pathlib import Path

import click
from click.testing import CliRunner

from hexlearn_cli.main import main

STORED = Path(__file__).parent / "stored" / "version-1"
MODULES = ("hexlearn", "hexlearn.nn", "hexlearn.metrics")
QUICK = "--epochs 1 --dim 4"
RUNS = (
    "build-hex pets.obo",
    "check --data pets.csv -o closed.tsv",
    "export",
    f"train --data pets.csv --sample-ratio 0.5 {QUICK}",
    "evaluate pets.csv --hierarchy hex.tsv",
    "predict pets.csv",
    "infer-relations --top 5",
    "infer-relations --accept reviewed.tsv --format robot",
    "report --test pets.csv --top 0",
    f"tune --data pets.csv --trials 1 {QUICK}",
    f"train -o terms {QUICK}",
)
TABLES = ("closed.tsv", "hex.tsv", "predictions.tsv", "relations.tsv")


def commands():
    """Return each command's options by spelling, and its arguments by position."""
    context = click.Context(main)
    found = {name: main.get_command(context, name) for name in main.list_commands(context)}
    return {name: _parameters(command) for name, command in {"hexlearn": main, **found}.items()}


def _parameters(command):
    found = {}
    arguments = [each for each in command.params if isinstance(each, click.Argument)]
    for each in command.params:
        info = each.to_info_dict()
        for spelling in (
            [f"argument {arguments.index(each)}"]
            if each in arguments
            else [*each.opts, *each.secondary_opts]
        ):
            found[spelling] = {
                "default": info["default"],
                "required": each.required,
                "flag": info.get("is_flag", False),
                "repeatable": each.multiple or each.nargs == -1,
                "choices": list(getattr(each.type, "choices", ())),
            }
    return found


def find(name):
    """Return what a dotted name such as ``hexlearn.HexGraph.save`` stands for."""
    value = import_module("hexlearn")
    for part in name.split(".")[1:]:
        value = getattr(value, part)
    return value


def signature(value):
    """Return ``[name, kind, default]`` for each parameter. An object's default is its class."""

    def default(parameter):
        if parameter.default is parameter.empty:
            return "required"
        plain = isinstance(parameter.default, str | int | float | tuple | None)
        return repr(parameter.default) if plain else type(parameter.default).__name__

    parameters = inspect.signature(value).parameters.values()
    return [[each.name, each.kind.name, default(each)] for each in parameters]


def shape(value):
    """Return a JSON value with None for each leaf, and only the first item of each list."""
    if isinstance(value, dict):
        return {key: shape(item) for key, item in value.items()}
    return [shape(item) for item in value[:1]] if isinstance(value, list) else None


def lost_keys(released, value, path=""):
    """Yield the keys of a :func:`shape` that a JSON value lacks."""
    if isinstance(released, dict):
        for key, item in released.items():
            if isinstance(value, dict) and key in value:
                yield from lost_keys(item, value[key], f"{path}/{key}")
            else:
                yield f"{path}/{key}"
    elif isinstance(released, list):
        if not isinstance(value, list):
            yield path
        elif released and value:
            yield from lost_keys(released[0], value[0], path)


def run(line):
    """Return a command's ``--json`` output."""
    result = CliRunner().invoke(main, [*line.split(), "--json"], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout)


def header(path):
    return Path(path).read_text("utf-8").partition("\n")[0].split("\t")


def released():
    return json.loads((STORED / "surface.json").read_text("utf-8"))
