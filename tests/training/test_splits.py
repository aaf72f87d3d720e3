"""Validation rows tell how a model does on new rows: nothing of them is in training."""

import json
import tracemalloc
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import tables
from hexlearn import HexClassifier, HexlearnError
from hexlearn.evidence.homology.database import ProteinDatabase
from hexlearn.evidence.homology.families import families
from hexlearn.model.storage import load_model
from hexlearn.settings import Settings
from hexlearn.training import pipeline
from hexlearn.training.dataset import Dataset, Sources, read_dataset
from hexlearn.training.distributed import ProcessGroup
from hexlearn.training.split_by import divide
from synthetic import SMALL, clusters, instances, tree
from tests.proteins import descendant, needs_diamond, stranger

GRAPH = tree()
LEAVES = np.flatnonzero(GRAPH.ancestors.sum(axis=0) == 1)


def labelled(features, classes):
    return instances(features, np.eye(len(GRAPH.labels))[LEAVES[classes]])


@pytest.mark.parametrize("noise", [0, 1e-3])
def test_repeated_rows_are_split_as_the_rows_alone_would_be(noise):
    once = clusters(GRAPH)
    thrice = once.take(np.repeat(np.arange(180), 3))
    values = thrice.features.numeric + noise * np.random.default_rng(0).normal(size=(540, 6))
    thrice = replace(thrice, features=replace(thrice.features, numeric=values))
    plain, repeated = (divide(GRAPH, data, None, Settings()) for data in (once, thrice))
    assert repeated.aside.tolist() == np.repeat(plain.aside, 3).tolist()
    assert (plain.aside.sum(), repeated.overlap) == (27, 0)


def test_repeats_do_not_make_a_stated_precision_false():
    """The labels are noise, which a network learns by heart."""
    random = np.random.default_rng(0)
    data = labelled(random.normal(size=(150, 30)), random.integers(3, size=150))
    thrice = Dataset(GRAPH, data.take(np.repeat(np.arange(150), 3)))
    by_heart = {"epochs": 25, "learning_rate": 0.02, "input_noise": 0.0, "dropout": 0.0}
    model = pipeline.fit(thrice, SMALL | by_heart | {"start": "random"})
    assert model.metrics["model"]["map"] < model.metrics["baseline"]["map"] + 0.1
    assert model.trained_on(data.features).all()
    assert not model.trained_on(labelled(random.normal(size=(9, 30)), [0] * 9).features).any()


def noise_texts(count):
    random = np.random.default_rng(0)
    return [" ".join(stranger(random, 7).lower() for _ in range(30)) for _ in range(count)]


@pytest.mark.parametrize("classes", [3, 30], ids=["several rows a class", "one row a class"])
def test_the_folds_of_texts_keep_near_copies_together(classes):
    """The labels are noise, so only a copy could tell them."""
    texts = [f"{text} {ending}" for ending in ("", "again", "fwd") for text in noise_texts(30)]
    y = [[f"c{row % classes}"] for row in range(30)] * 3
    model = HexClassifier(random_state=0).fit(texts, y)._model
    assert (model.settings.solver, model.validation_overlap) == ("linear", 0)
    assert model.metrics["model"]["micro_f1"] < 0.6


def test_too_few_distinct_texts_to_part_are_counted():
    with pytest.warns(UserWarning, match="60 of the 60 validation rows are equal"):
        HexClassifier(random_state=0).fit(noise_texts(3) * 20, [*"abc"] * 20)


def test_the_folds_of_texts_keep_groups_together(hexlearn):
    """Each author has a word and a label, so only the same author could tell it."""
    words = noise_texts(1)[0].split()
    lines = (
        f"{'Aa'[n // 60]}uthor{n % 30},{' '.join([words[n % 30]] * 9)} {text[:70]},c{n % 3}\n"
        for n, text in enumerate(noise_texts(121)[1:])
    )
    Path("t.csv").write_text("author,text,labels\n" + "".join(lines))

    def f1(*options):
        said = hexlearn("train", "--no-hex", "--data", "t.csv", "--json", *options).stdout
        return json.loads(said)["metrics"]["model"]["micro_f1"]

    assert f1("--split-by", "author") < 0.6 < 0.9 < f1("--ignore-column", "author")


@pytest.mark.parametrize(("values", "noise"), [(3, 0), (9, 1e-4)])
def test_every_class_trains_when_rows_take_few_values(values, noise):
    classes = np.arange(270) % values
    features = np.eye(9)[classes] + noise * np.random.default_rng(0).normal(size=(270, 9))
    division = divide(GRAPH, labelled(features, classes), None, Settings())
    assert set(classes[~division.aside]) == set(classes[division.aside]) == set(range(values))
    assert division.overlap == (0 if noise else division.aside.sum())


def test_a_very_common_row_trains_and_does_not_swamp_validation():
    data = clusters(GRAPH).take(np.r_[np.arange(180), np.zeros(40, int)])
    for seed in range(20):
        assert not divide(GRAPH, data, None, Settings(seed=seed)).aside[180:].any()


def test_given_validation_rows_that_were_trained_on_are_counted():
    data, new = clusters(GRAPH), clusters(GRAPH, 30, seed=5)
    assert divide(GRAPH, data, new, Settings()).overlap == 0
    (note,) = divide(GRAPH, data, data.take(np.arange(7)), Settings()).notes
    assert (note.code, note.count) == ("validation_overlap", 7)


def test_groups_match_as_categories_do(hexlearn, example, cases):
    hexlearn("build-hex", example / "instruments.obo")
    dataset = read_dataset(
        Sources("hex.json", [cases / "faults/donors/donors.csv"]), split_by="donor"
    )
    donors = np.char.lower(np.char.strip(dataset.data.groups.astype(str)))
    for seed in range(8):
        aside = divide(
            dataset.graph, dataset.data, None, Settings(split_by="donor", seed=seed)
        ).aside
        assert aside.any() and not set(donors[aside]) & set(donors[~aside])


def test_one_family_cannot_be_split(hexlearn, cases):
    folder = cases / "faults/one-family"
    hexlearn("build-hex", folder / "g.obo")
    dataset = read_dataset(
        Sources("hex.json", [folder / "family.fasta"], labels=folder / "family.tsv")
    )
    with pytest.raises(HexlearnError, match="all 360 are one family"):
        divide(dataset.graph, dataset.data, None, Settings(split_by="homology"))


@pytest.mark.parametrize("aligner", ["builtin", pytest.param("diamond", marks=needs_diamond)])
def test_families_are_joined_by_hits_beyond_the_best_fifty(aligner):
    random = np.random.default_rng(0)
    one, other = stranger(random, 70), stranger(random, 70)
    founders = [one, other, descendant(random, one, 0.2)]
    sequences = tuple(descendant(random, each, 0.01) for each in founders for _ in range(62))
    found = families(ProteinDatabase(aligner, tuple(map(str, range(186))), sequences))[0]
    assert found.tolist() == [0] * 62 + [1] * 62 + [0] * 62


def test_the_family_of_many_variants_is_found_in_little_memory(hexlearn, cases):
    folder = cases / "faults/variants"
    hexlearn("build-hex", folder / "g.obo")
    given = "--data", folder / "variants.fasta", "--labels", folder / "variants.tsv"
    tracemalloc.start()
    try:
        refusal = hexlearn("train", *given, "--split-by", "homology", fails=True).stderr
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert "all 300 are one family" in refusal and peak < 200e6


def test_a_homolog_of_just_one_variant_joins_them_all():
    random = np.random.default_rng(0)
    common, extra, other = stranger(random, 300), stranger(random, 60), stranger(random, 100)
    variants = [descendant(random, common, 0.01) for _ in range(60)] + [common + extra]
    sequences = (*variants, descendant(random, extra, 0.1), other, "", "")
    found = families(ProteinDatabase("builtin", tuple(map(str, range(65))), sequences))[0]
    assert found.tolist() == [0] * 62 + [1, 2, 3]


def test_of_several_processes_only_the_first_searches(monkeypatch):
    """The others are handed its division of the rows."""
    dataset = Dataset(GRAPH, clusters(GRAPH))
    leaders = divide(GRAPH, dataset.data, None, Settings(seed=7))
    monkeypatch.setattr("hexlearn.training.dataset.divide", lambda *_: pytest.fail("searched"))
    monkeypatch.setattr(ProcessGroup, "together", lambda _, action: action())
    monkeypatch.setattr(ProcessGroup, "agree", lambda _, own: leaders if own is None else own)
    splits = dataset.split(Settings(), group=ProcessGroup(rank=1, size=2))
    assert splits.valid.ids == [dataset.data.ids[row] for row in np.flatnonzero(leaders.aside)]


def test_an_exclusion_that_validation_rows_break_is_dropped(hexlearn, cases):
    folder = cases / "faults/siblings"
    hexlearn("build-hex", folder / "g.tsv")
    given = "--data", folder / "train.csv", "--valid", folder / "valid.csv"
    result = hexlearn("train", *given, "--epochs", 30, "--dim", 8)
    assert "20 instances with comedy and horror" in result.stderr
    model = load_model("model")
    enforced = {
        frozenset(model.graph.labels[at] for at in pair) for pair in model.constraints.enforced
    }
    assert enforced and {"comedy", "horror"} not in enforced
    # No training row is like these, but half of the validation rows are.
    hexlearn("predict", folder / "new.csv", "--format", "wide")
    assert all(row["labels"] and not row["unusual"] for row in tables.read("predictions.tsv"))
