"""What every command gains at the prompt: suggestions for typing errors, and file completion."""

from collections.abc import Iterable
from difflib import get_close_matches
from typing import Any

import click
from click.shell_completion import CompletionItem
from click.types import StringParamType


def did_you_mean(word: str, choices: Iterable[str]) -> str:
    """Return a question that names the nearest choice, after a space; or "" if none is near."""
    choices, word = list(choices), word.lower()
    near = [choice for choice in choices if word and choice.startswith(word)]
    near = near or get_close_matches(word, choices, 1)
    return f" Did you mean {near[0]!r}?" if near else ""


class _Choice(click.Choice):
    def get_invalid_choice_message(self, value: Any, ctx: click.Context | None) -> str:
        message = super().get_invalid_choice_message(value, ctx)
        return message + did_you_mean(str(value), self.choices)


class _Path(StringParamType):
    """Completes as a path. Unlike ``click.Path`` it checks nothing: the readers say more."""

    def __init__(self, kind: str) -> None:
        self.kind = kind

    def shell_complete(
        self, ctx: click.Context, param: click.Parameter, incomplete: str
    ) -> list[CompletionItem]:
        return [CompletionItem(incomplete, type=self.kind)]


def with_hints(command: click.Command) -> click.Command:
    """Give the command's choices suggestions, and complete its arguments, FILEs and DIRs."""
    for parameter in command.params:
        kind, metavar = parameter.type, parameter.metavar or ""
        if type(kind) is click.Choice:
            parameter.type = _Choice(kind.choices, kind.case_sensitive)
        elif kind is click.STRING and metavar == "DIR":
            parameter.type = _Path("dir")
        elif kind is click.STRING and (isinstance(parameter, click.Argument) or "FILE" in metavar):
            parameter.type = _Path("file")
    return command
