"""What the command line offers before it does any work: help, hints and completion."""

import re
import shlex
import shutil
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import click
import pytest
from click.shell_completion import ShellComplete

from hexlearn_cli.main import main

CONTEXT = click.Context(main)
NAMES = main.list_commands(CONTEXT)


def test_every_command_of_the_interface_is_listed():
    promised = "build-hex train predict evaluate infer-relations export check tune report demo"
    assert sorted(NAMES) == sorted([*promised.split(), "decide", "apply", "explain", "backtest"])


@pytest.mark.parametrize("name", NAMES)
def test_help_explains_each_option_and_gives_examples_that_parse(hexlearn, name):
    command = main.get_command(CONTEXT, name)
    assert all(option.help for option in command.params if isinstance(option, click.Option))
    assert {"as_json", "quiet"} <= {option.name for option in command.params}
    text = hexlearn(name, "--help").stdout.partition("Example")[2].partition("Options:")[0]
    examples = re.findall(rf"^ +hexlearn {name}\b(.*)$", text, re.MULTILINE)
    assert examples
    for example in examples:
        command.make_context(name, shlex.split(example, comments=True))


@pytest.mark.parametrize(
    ("arguments", "hint"),
    [
        ("trian", "Did you mean 'train'?"),
        ("build_hex", "Did you mean 'build-hex'?"),
        ("infer", "Did you mean 'infer-relations'?"),
        ("zzz", "Choose from: build-hex"),
        ("train --sample-rato 0.3", "'--sample-ratio'"),
        ("build-hex x --exclusions sibling", "Did you mean 'siblings'?"),
        ("build-hex instruments.obo --root violn", "Did you mean INSTR:0021 (violin)?"),
        ("build-hex instruments.obo --namespace Instruments", "Did you mean instrument?"),
    ],
)
def test_a_typing_error_gets_a_suggestion(hexlearn, example, arguments, hint):
    shutil.copy(example / "instruments.obo", ".")
    assert hint in hexlearn(*arguments.split(), fails=True).stderr


def test_the_version_is_the_installed_one(hexlearn):
    assert hexlearn("--version").stdout == f"hexlearn {version('hexlearn')}\n"


@pytest.mark.parametrize(
    ("words", "start", "expected"),
    [
        ("", "ex", [("plain", "explain"), ("plain", "export")]),
        ("train", "--sam", [("plain", "--sample-ratio")]),
        ("build-hex --exclusions", "s", [("plain", "siblings")]),
        ("build-hex", "g", [("file", "g")]),
        ("train --data", "t", [("file", "t")]),
        ("predict --model", "m", [("dir", "m")]),
    ],
)
def test_commands_options_choices_and_paths_complete(words, start, expected):
    found = ShellComplete(main, {}, "hexlearn", "").get_completions(words.split(), start)
    assert [(item.type, item.value) for item in found] == expected


@pytest.mark.skipif(not shutil.which("bash"), reason="bash is absent")
def test_bash_completes_with_the_printed_script():
    script = f"""
        PATH={shlex.quote(str(Path(sys.executable).parent))}:$PATH
        eval "$(hexlearn --completion bash)"
        COMP_WORDS=(hexlearn inf) COMP_CWORD=1
        _hexlearn_completion hexlearn
        echo "${{COMPREPLY[@]}}"
    """
    done = subprocess.run(["bash", "-c", script], capture_output=True, text=True, check=True)
    assert done.stdout == "infer-relations\n"
