"""The manual builds, follows the code, and its commands and Python blocks run."""

import csv
import re
import runpy
import shlex
import shutil
from pathlib import Path

import click
import pytest
from mkdocs.commands.build import build
from mkdocs.config import load_config

from hexlearn_cli.main import main

ROOT = Path(__file__).parents[2]
REFERENCE = runpy.run_path(str(ROOT / "docs" / "reference.py"))
GENERATED = REFERENCE["pages"]()
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
WITH_CODE = [
    page
    for page in PAGES
    if page.name not in GENERATED
    and re.search(r"(?ms)^```python|^```.*^hexlearn .*^```", page.read_text("utf-8"))
]

# These need a download, a GPU, several processes or a term of a real ontology: they are only
# parsed. The demo has tests of its own, and its files are among the stand-ins.
ONLY_PARSED = re.compile(
    r"hf:|--device cuda|torchrun|--root (?!.*instrument)|--glove|^hexlearn demo"
)
QUICKLY = {"train": "--epochs 2 --dim 8", "tune": "--epochs 1 --dim 8 --trials 2"}
ENDINGS = {"owl": "obo", "arff": "csv", "gpad": "gaf"}


def test_the_manual_builds_in_strict_mode(tmp_path):
    config = load_config(str(ROOT / "mkdocs.yml"), site_dir=str(tmp_path))
    assert config.strict
    build(config)
    assert (tmp_path / "index.html").exists()


@pytest.mark.parametrize("name", GENERATED)
def test_the_reference_follows_the_code(name):
    assert (ROOT / "docs" / name).read_text("utf-8") == GENERATED[name], "Run: make docs"


def test_the_readmes_links_lead_to_files():
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", PAGES[0].read_text("utf-8"))
    assert targets
    assert [target for target in targets if not (ROOT / target).exists()] == []


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("page", WITH_CODE, ids=lambda page: page.name)
def test_the_commands_and_the_code_of_a_page_run_in_order(page, hexlearn, user_folder):
    names = {}
    for language, block in re.findall(r"(?ms)^```(\w*)\n(.*?)^```", page.read_text("utf-8")):
        if language == "python" and not ONLY_PARSED.search(block):
            exec(compile(block, page.name, "exec"), names)
        elif language in ("", "sh", "bash"):
            for line in block.replace("\\\n", " ").splitlines():
                if found := re.match(r"(?:torchrun .*?)?hexlearn(?:_cli)? (\w.*)", line):
                    run(hexlearn, line, *shlex.split(found[1], comments=True))


def run(hexlearn, line, name, *words):
    command = main.get_command(click.Context(main), name)
    assert command, line
    given = command.make_context(name, list(words)).params
    if ONLY_PARSED.search(line):
        return
    paths = []
    for each in command.params:
        is_file = "FILE" in str(each.metavar) and not {"-o", "--decisions"} & {*each.opts}
        value = given[each.name]
        if value and (is_file or (isinstance(each, click.Argument) and name != "explain")):
            paths += value if isinstance(value, tuple) else [value]
    if given.get("model_path") and not Path(given["model_path"]).exists():
        train_for(hexlearn, given["model_path"], paths)
    for path in paths:
        supply(hexlearn, Path(path))
    summary = hexlearn(name, *words, *QUICKLY.get(name, "").split()).stdout
    if name == "predict":  # nothing need follow it
        assert given["as_json"] or "Wrote " in summary or given["output"] == "-", line
    elif not given["as_json"]:
        assert re.search(r"\nNext: .*\n$", summary), line


def train_for(hexlearn, model, paths):
    """A page on one topic may begin where a model exists."""
    data = "--data train.csv"
    if any("fasta" in path for path in paths):
        data = "--data train.fasta --labels yeast.gaf"
    supply(hexlearn, Path("hex.json"))
    hexlearn("train", *f"{data} {QUICKLY['train']}".split(), "-o", model)


def supply(hexlearn, path):
    """Make the file that a user would have. Readers go by content, so the name may mislead."""
    if path.exists():
        return
    stem, ending = path.name.removesuffix(".gz").split(".")
    if ending == "json":
        hexlearn("build-hex", "go.obo", "-o", path)
    elif "reviewed" in stem:
        with Path("relations.tsv").open(encoding="utf-8", newline="") as stream:
            rows = list(csv.DictReader(stream, delimiter="\t"))
        with path.open("w", encoding="utf-8", newline="") as stream:
            writer = csv.DictWriter(stream, rows[0], delimiter="\t")
            writer.writeheader()
            for row, decision in zip(rows, ("accept", "reject"), strict=False):
                writer.writerow(row | {"decision": decision})
    else:
        fitting = sorted(Path().glob(f"*.{ENDINGS.get(ending, ending)}"))
        assert fitting and ending != "tsv", f"conftest.py has no stand-in for {path}"
        shutil.copy(max(fitting, key=lambda file: (file.stem in stem, file.stem == "train")), path)
