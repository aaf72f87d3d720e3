from dataclasses import asdict, fields, replace

import pytest
from torch.testing import assert_close

from hexlearn.settings import Settings
from hexlearn.training.dataset import Dataset
from hexlearn.training.pipeline import fit
from synthetic import SMALL, dataset, named_tree, text_dataset

RUNS = {
    "ontology": (lambda: Dataset(named_tree()), {"dim": 4, "epochs": 2}),
    "columns": (lambda: dataset(rows=40), {"start": "random", "hidden_layers": 0}),
    "hmi": (lambda: dataset(rows=20), {"preset": "hmi"}),
    "hidden": (lambda: dataset(rows=40), {"preset": "hidden-flat"}),
    "textcnn": (text_dataset, {"encoder": "textcnn", "start": "random"}),
}


def other_value(name, value):
    rules = next(entry.metadata for entry in fields(Settings) if entry.name == name)
    if "choices" in rules:
        return next(choice for choice in rules["choices"] if choice != value)
    if name == "split_by":
        return "date"
    if isinstance(value, bool):
        return not value
    return value + 1 if isinstance(value, int) else 0.125


@pytest.mark.parametrize("run", RUNS)
def test_a_setting_that_is_called_unused_changes_no_weight_and_is_reported(run):
    make, overrides = RUNS[run]
    overrides = {"dim": 4, "epochs": 1} | overrides
    plain = fit(make(), overrides)
    unused, values = plain.settings.unused(plain.kind == "terms"), asdict(plain.settings)
    changes = {name: other_value(name, values[name]) for name in unused}
    # Left to the rows, another objective would turn the single path off.
    changed = fit(make(), {"single_path": plain.settings.single_path} | overrides | changes)
    for part in (lambda net: net.encoder.state_dict(), lambda net: net.geometry.directions):
        assert_close(part(changed.network), part(plain.network), atol=1e-7, rtol=0)
    assert not [note for note in plain.notes if note.code == "unused_settings"]
    said = " ".join(note.message for note in changed.notes if note.code == "unused_settings")
    assert all(name in said for name in changes)


@pytest.mark.parametrize(
    ("make", "given"),
    [
        (dataset, {"closure": "sampled", "aligner": "none"}),
        (text_dataset, {"scaling": "log", "input_noise": 0.1, "mixed_precision": True}),
    ],
)
def test_a_setting_that_these_rows_leave_idle_is_reported(make, given):
    notes = fit(make(), {"dim": 4, "epochs": 1, "start": "random"} | given).notes
    said = " ".join(note.message for note in notes if note.code == "unused_settings")
    assert all(name in said for name in given)


def test_the_record_keeps_every_name_and_only_the_values_that_were_used():
    settings = replace(Settings(**SMALL), dropout=0.125)
    record = settings.record(on_ontology=True)
    assert record.keys() >= asdict(settings).keys()
    assert (record["dropout"], record["members"], record["dim"]) == (None, None, 8)
    assert settings.record(on_ontology=False)["dropout"] == 0.125
