import json
import shutil
from pathlib import Path

import numpy as np
import pandas
import pytest

from cafa_oracle import cafaeval, write_rows


def measured(run, *options):
    return json.loads(run("evaluate", "test.csv", "--json", *options).stdout)


@pytest.mark.parametrize("name", ["all.tsv", "all.npz"])
def test_hexlearns_own_file_measures_as_its_model_does(run, name):
    own = measured(run)
    assert [each["requested"] for each in own["precisions"]] == [0.7, 0.8, 0.9] * 2
    run("predict", "test.csv", "-o", name)
    shutil.rmtree("model")
    found = measured(run, "--predictions", name, "--hex", "hex.json")
    for key in ("map", "micro_auprc", "micro_f1", "macro_f1", "exact_match", "hcv", "ece"):
        assert found[key] == pytest.approx(own[key], abs=1e-4)


def test_every_layout_gives_the_same_figures(run):
    run("predict", "test.csv")
    lines = pandas.read_csv("predictions.tsv", sep="\t")[["id", "label", "score"]].sample(
        frac=1, random_state=0
    )
    lines.to_csv("long.csv", index=False)
    lines.iloc[:, ::-1].set_axis(["Probability", "Term", "Protein"], axis=1).to_csv(
        "named.csv", index=False, sep=";", decimal=","
    )
    lines.pivot(index="id", columns="label", values="score").to_csv("matrix.csv")
    lines.to_csv("bare.tsv", sep="\t", header=False, index=False)
    body = lines.to_csv(sep=" ", header=False, index=False)
    Path("cafa.txt").write_text(
        f"AUTHOR someone\nMODEL 1\nKEYWORDS homolog, machine learning.\n{body}END\n"
    )
    figures = [
        measured(run, "--predictions", name)
        for name in ("long.csv", "named.csv", "matrix.csv", "bare.tsv", "cafa.txt")
    ]
    assert len({(each["map"], each["micro_f1"]) for each in figures}) == 1


def test_calls_with_no_scores_measure_alike_in_every_format(run):
    found = [measured(run)["hierarchical_f1"]]
    for name, format_ in (("wide.tsv", "wide"), ("calls.gaf", "gaf")):
        run("predict", "test.csv", "--specific", "--format", format_, "-o", name)
        found.append(measured(run, "--predictions", name)["hierarchical_f1"])
    assert found == pytest.approx([found[0]] * 3)


def test_fmax_of_a_partial_inconsistent_submission_is_that_of_cafaeval(run):
    random, rows = np.random.default_rng(0), pandas.read_csv("test.csv")
    truth = [(id_, term) for id_, cell in rows[["id", "labels"]].values for term in cell.split(";")]
    terms = sorted({term for _, term in truth})
    lines = [
        (id_, term, random.integers(1, 1000) / 1000)
        for id_ in rows["id"][5:]
        for term in random.choice(terms, 4, replace=False)
    ]
    write_rows("truth.tsv", truth)
    write_rows(
        "tool/lines.tsv", [*lines, ("stranger", terms[0], 0.5), ("test9", "GO:1234567", 0.5)]
    )
    write_rows("ia.tsv", [(term, 1 + place % 3) for place, term in enumerate(terms)])
    command = "evaluate --labels truth.tsv --predictions tool/lines.tsv --ia ia.tsv --json"
    found = json.loads(run(*command.split()).stdout)
    for name, expected in cafaeval("go.obo", "tool", "truth.tsv", "ia.tsv").items():
        assert {key: found["namespaces"][name][key] for key in expected} == pytest.approx(expected)
    counts = {note["code"]: note["count"] for note in found["notes"]}
    assert (
        counts.items()
        >= {
            "rows_not_predicted": 5,
            "predicted_without_labels": 1,
            "predicted_unknown_labels": 1,
            "inconsistent_scores": 1,
        }.items()
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("test1\tGO:9900001\t0.5\ntest2\tGO:9900001\t87\n", "line 2: the score '87'"),
        ("id,label,score\ntest1,GO:9900001,\n", "line 2: the score ''"),
        ("id,label,strength\ntest1,GO:9900001,0.2\n", "no column 'score'"),
        ("test1\tHP:0000001\t0.5\n", "no label of the graph"),
        ("other\tGO:9900001\t0.5\n", "Give both the same ids"),
        ("label,score\nGO:9900001,0.5\n", "no column 'id'"),
    ],
)
def test_a_bad_file_is_refused(run, text, message):
    Path("tool.txt").write_text(text)
    assert message in run("evaluate", "test.csv", "--predictions", "tool.txt", fails=True).output
