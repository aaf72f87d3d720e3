"""The command group."""

from importlib import import_module

import click

_COMMANDS = (
    "build-hex",
    "check",
    "train",
    "evaluate",
    "predict",
    "infer-relations",
    "export",
    "tune",
    "demo",
)


class _Commands(click.Group):
    """Lists the commands in the order of their use. Each lives in the module of its name."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        name = cmd_name.replace("-", "_")
        return getattr(import_module(f"hexlearn_cli.{name}"), name)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="hexlearn")
def main() -> None:
    """Learn with label constraints, and find the ones that are missing.

    With no paths given, the commands chain through the current directory:

    \b
        hexlearn build-hex go.obo            writes hex.json
        hexlearn train --sample-ratio 0.3    writes model/
        hexlearn infer-relations             writes relations.tsv
    """
