"""Write commands.md and api.md from the code. Run it with ``make docs``."""

import ast
import dataclasses
import inspect
import re
import textwrap
from collections.abc import Iterator
from pathlib import Path

import click

import hexlearn
from hexlearn_cli.main import main

_MARK = "<!-- Written by `make docs`. Edit the code that it describes, not this page. -->"
_COMMANDS_INTRODUCTION = """\
With no paths given, the commands chain through the current directory: `hex.json`, then `model/`,
then `relations.tsv`. `hexlearn COMMAND --help` prints what this page holds.

| Every command | |
|---|---|
| `--json` | Prints one JSON object as the only standard output. |
| `-q`, `--quiet` | Shows no progress and no warnings. They otherwise go to standard error. |
| A mistake | Gives one message and a non-zero exit status, and leaves earlier output whole. |

`hexlearn --version` prints the version. For tab completion, add
`eval "$(hexlearn --completion bash)"` to your shell's start-up file, or the same with `zsh` or
`fish`."""
_API_INTRODUCTION = "Only these names are public. [From Python](python.md) shows them in use."

MEMBERS = {
    "HexGraph": "from_edges labels implications exclusions entails sample save load to_networkx",
    "HexClassifier": (
        "fit predict_proba predict predict_labels embed score evaluate infer_relations save load"
    ),
    "HexHead": "forward scores predict",
    "HexLoss": "forward",
}


def pages() -> dict[str, str]:
    """Return the text of each page, by file name."""
    parts = {
        "commands.md": ["# Commands", _MARK, _COMMANDS_INTRODUCTION, *_commands()],
        "api.md": ["# Python API", _MARK, _API_INTRODUCTION, *_names()],
    }
    return {name: "\n\n".join(filter(None, blocks)) + "\n" for name, blocks in parts.items()}


def public_names() -> dict[str, object]:
    """Return every public function and class, by its full name."""
    return {
        f"{module.__name__}.{name}": getattr(module, name)
        for module in (hexlearn, hexlearn.nn, hexlearn.metrics)
        for name in module.__all__
    }


def _commands() -> Iterator[str]:
    context, listed = click.Context(main), {}
    for name in main.list_commands(context):
        command = main.get_command(context, name)
        arguments = [each for each in command.params if isinstance(each, click.Argument)]
        usage = " ".join([name, *(each.metavar or each.name.upper() for each in arguments)])
        yield f"## {name}\n\n`hexlearn {usage}`"
        for paragraph in inspect.cleandoc(command.help).split("\n\n"):
            if paragraph.startswith("\b"):
                lines = [line for line in paragraph.splitlines() if line.startswith(" ")]
                paragraph = "```sh\n" + textwrap.dedent("\n".join(lines)) + "\n```"
            yield paragraph
        rows = [
            _option(each)
            for each in command.params
            if each not in arguments and each.name not in ("as_json", "quiet")
        ]
        for other, theirs in listed.items():
            if len(shared := [row for row in rows if row in theirs]) > 10:
                yield f"It takes {len(shared)} options of [{other}](#{other}), and these:"
                rows = [row for row in rows if row not in shared]
        listed[name] = rows
        yield _table(("Option", "Effect"), rows)


def _option(option: click.Option) -> tuple[str, str]:
    flags = ", ".join(
        f"`{flag}`" for flag in [*sorted(option.opts, key=len), *option.secondary_opts]
    )
    if isinstance(option.type, click.Choice):
        value = "|".join(option.type.choices)
    else:
        value = "" if option.is_flag else option.metavar or "NUMBER"
    text = re.sub(r"\s*\[default: (.*)\]", r" Default: \1.", option.help)
    text += f" Default: `{option.default}`." if option.show_default else ""
    return f"{flags} {value}".strip(), text.strip()


def _names() -> Iterator[str]:
    for full_name, value in public_names().items():
        yield f"## {full_name}"
        made_by_hand = inspect.isclass(value) and value.__name__ not in (
            "HexGraph",
            "HexlearnError",
        )
        if dataclasses.is_dataclass(value) and made_by_hand:
            yield _wrapped(value.__name__, ", ".join(map(_field, dataclasses.fields(value))))
        elif made_by_hand or inspect.isfunction(value):
            yield _signature(value.__init__ if made_by_hand else value, value.__name__)
        yield from _docstring(value)
        for name in MEMBERS.get(value.__name__, "").split():
            member = getattr(value, name)
            yield f"### {value.__name__}.{name}"
            if callable(member):
                yield _signature(member, name)
            yield from _docstring(member)


def _signature(function: object, name: str) -> str:
    """Return the signature as the source spells it, which no library's version changes."""
    node = ast.parse(textwrap.dedent(inspect.getsource(function))).body[0]
    node.args.args = [each for each in node.args.args if each.arg not in ("self", "cls")]
    result = "" if node.name == "__init__" else f" -> {ast.unparse(node.returns)}"
    return _wrapped(name, ast.unparse(node.args), result)


def _field(field: dataclasses.Field) -> str:
    return f"{field.name}: {inspect.formatannotation(field.type)}={field.default!r}"


def _wrapped(name: str, parameters: str, result: str = "") -> str:
    # A line breaks only between parameters.
    text = re.sub(r" (?!\w+: |\*)", "\0", f"{name}({parameters}){result}")
    lines = textwrap.fill(text, 88, subsequent_indent="    ", break_on_hyphens=False)
    return "```text\n" + lines.replace("\0", " ") + "\n```"


def _docstring(value: object) -> Iterator[str]:
    text = re.sub(r":\w+:`", "`", inspect.cleandoc(value.__doc__)).replace("``", "`")
    for paragraph in text.split("\n\n"):
        title, _, body = paragraph.partition(":\n")
        if paragraph.startswith(">>>"):
            yield f"```pycon\n{paragraph}\n```"
        elif title in ("Args", "Attributes"):
            entries = re.split(r"\n(?=\S)", textwrap.dedent(body))
            cells = [" ".join(entry.split()).split(": ", 1) for entry in entries]
            heading = "Argument" if title == "Args" else "Attribute"
            yield _table((heading, "Meaning"), [(f"`{name}`", text) for name, text in cells])
        else:
            yield paragraph


def _table(heading: tuple[str, str], rows: list[tuple[str, str]]) -> str:
    lines = [" | ".join(cell.replace("|", "\\|") for cell in row) for row in (heading, *rows)]
    return "\n".join([f"| {lines[0]} |", "|---|---|", *(f"| {line} |" for line in lines[1:])])


if __name__ == "__main__":
    for file, page in pages().items():
        Path(__file__).with_name(file).write_text(page, encoding="utf-8")
