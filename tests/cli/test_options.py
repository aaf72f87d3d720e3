"""Options whose effect no test of a whole command shows."""

import json
from pathlib import Path

import pytest

from hexlearn import HexGraph

QUICK = "--epochs", 1, "--dim", 4, "--json"


@pytest.fixture
def table(hexlearn):
    """The ``hexlearn`` fixture, beside a graph and a table of two kinds of pet."""
    HexGraph.from_edges([("cat", "pet"), ("dog", "pet")]).save("hex.json")
    rows = (f"r{i},t{i},{i % 7},{i % 2 + i / 99},{('cat', 'dog')[i % 2]}\n" for i in range(40))
    Path("rows.csv").write_text("id,tag,home,weight,labels\n" + "".join(rows))
    return hexlearn


def answer(hexlearn, *arguments):
    return json.loads(hexlearn(*arguments).stdout)


def test_the_options_of_train_become_its_settings(table):
    flags = "--split-by", "home", "--single-path", "--no-nested", "--refit", "--seed", 3
    flags += "--closure", "sampled", "--sample-ratio", 0.5
    settings = answer(table, "train", "--data", "rows.csv", *flags, *QUICK)["settings"]
    wanted = {"split_by": "home", "single_path": True, "nested": False, "refit": True, "seed": 3}
    assert settings.items() >= (wanted | {"closure": "sampled", "sample_ratio": 0.5}).items()


def test_the_options_for_columns_change_what_is_read(table):
    def columns(*flags):
        return answer(table, "check", "--data", "rows.csv", "--json", *flags)["columns"]

    Path("more.csv").write_text("id,age\n" + "".join(f"r{i},{i % 5}\n" for i in range(40)))
    choices = [
        (),
        ("--features", "more.csv"),
        ("--ignore-column", "home"),
        ("--feature-column", "id", "--id-column", "tag"),
    ]
    assert len({str(columns(*flags)) for flags in choices}) == len(choices)
    table("check", "--data", "rows.csv", "--id-column", "tag", "-o", "closed.tsv")
    assert "\nt0\tcat" in Path("closed.tsv").read_text()


def test_cross_namespace_keeps_a_part_of(hexlearn, cases):
    source = "build-hex", cases / "cross_namespace.obo", "--json"
    counts = [answer(hexlearn, *source, *f)["implications"] for f in ((), ["--cross-namespace"])]
    assert counts == [2, 3]


def test_strict_refuses_what_is_otherwise_dropped(hexlearn):
    stanzas = "id: A:1\ndisjoint_from: A:2", "id: A:2", "id: A:3\nis_a: A:1\nis_a: A:2"
    Path("a.obo").write_text("".join(f"[Term]\n{stanza}\n\n" for stanza in stanzas))
    hexlearn("build-hex", "a.obo")
    assert "A:3" in hexlearn("build-hex", "a.obo", "--strict", fails=True).stderr


def test_min_confidence_admits_a_noisy_implication(hexlearn):
    sets = ["cat;pet"] * 19 + ["cat"] + ["dog;pet"] * 20
    Path("rows.csv").write_text("id,labels\n" + "".join(f"r{i},{s}\n" for i, s in enumerate(sets)))
    mine = "build-hex", "--from-cooccurrence", "rows.csv", "--json"
    counts = [answer(hexlearn, *mine, *f)["implications"] for f in ((), ["--min-confidence", 0.9])]
    assert counts == [1, 2]


@pytest.mark.parametrize(
    "flags",
    [
        ("--exclusions", "cooccurrence", "--data", "rows.csv", "--min-confidence", 0.9),
        ("--evidence", "all"),
        ("--ignore-column", "home"),
    ],
)
def test_build_hex_names_an_option_that_does_not_apply(table, flags):
    assert (
        f"Namely: {flags[-2]}." in table("build-hex", "hex.json", "-o", "new.json", *flags).stderr
    )
