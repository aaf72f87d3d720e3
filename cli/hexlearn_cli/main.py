"""The command group."""

from importlib import import_module

import click
from click.shell_completion import get_completion_class

from hexlearn_cli.hints import did_you_mean, with_hints

_COMMANDS = (
    "build-hex",
    "check",
    "train",
    "evaluate",
    "predict",
    "infer-relations",
    "explain",
    "report",
    "decide",
    "apply",
    "backtest",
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
        return with_hints(getattr(import_module(f"hexlearn_cli.{name}"), name))

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        name = args[0]
        if name not in _COMMANDS and not name.startswith("-") and not ctx.resilient_parsing:
            choices = f" Choose from: {', '.join(_COMMANDS)}."
            ctx.fail(f"No such command {name!r}.{did_you_mean(name, _COMMANDS) or choices}")
        return super().resolve_command(ctx, args)


def _print_completion(ctx: click.Context, _: click.Parameter, shell: str | None) -> None:
    if shell and not ctx.resilient_parsing and (script := get_completion_class(shell)):
        click.echo(script(ctx.command, {}, "hexlearn", "_HEXLEARN_COMPLETE").source())
        ctx.exit()


@with_hints
@click.group(
    "hexlearn",
    cls=_Commands,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(package_name="hexlearn", message="%(prog)s %(version)s")
@click.option(
    "--completion",
    type=click.Choice(["bash", "zsh", "fish"]),
    callback=_print_completion,
    expose_value=False,
    is_eager=True,
    help='Print the script for tab completion. Use it as: eval "$(hexlearn --completion bash)"',
)
def main() -> None:
    """Learn with label constraints, and find the ones that are missing.

    With no paths given, the commands chain through the current directory. hexlearn demo runs them
    on a bundled example, and hexlearn COMMAND --help explains each.

    \b
    Example:
        hexlearn build-hex go.obo            # writes hex.json
        hexlearn train --sample-ratio 0.3    # writes model/
        hexlearn infer-relations             # writes relations.tsv
    """
