"""The sheets and the decisions.tsv of a release open whole. These files are never made again.

Kim filled in relations.tsv and suspects.tsv and recorded them. Lee's download is not recorded yet.
"""

import json
import shutil
from pathlib import Path

import pytest

import tables

STORED = Path(__file__).parents[1] / "stored" / "version-2" / "review"


@pytest.fixture
def run(hexlearn, example, tmp_path):
    shutil.copytree(STORED, tmp_path, dirs_exist_ok=True)
    shutil.copy(example / "instruments.obo", tmp_path)
    hexlearn("build-hex", "instruments.obo")
    return hexlearn


def by_source(path):
    return {row["source_name"]: row for row in tables.read(path)}


def test_the_file_is_applied(run):
    changes = json.loads(run("apply", "instruments.obo", "--in-place", "--json").stdout)["changes"]
    assert [" ".join(each.values()) for each in changes] == [
        "removed INSTR:0047 is_a INSTR:0016",
        "added INSTR:0050 is_a INSTR:0007",
        "added INSTR:0073 part_of INSTR:0019",
    ]
    assert Path("instruments.obo").read_text().count("Accepted by Kim on 2026-12-31") == 2


def test_a_download_changes_its_own_rows_and_old_sheets_undo_nothing(run):
    before = by_source("decisions.tsv")
    run("decide", "relations.tsv", "suspects.tsv")
    run("decide", "instr-reviewed.tsv")
    run("decide", "relations.tsv", "suspects.tsv", "instr-reviewed.tsv")
    after = by_source("decisions.tsv")
    before["electric violin"] |= {"decision": "reject", "by": "Lee"}
    for name, row in before.items():
        assert {column: after[name][column] for column in row} == row
    assert after.keys() - before.keys() == {"bassoon"}
    assert "unsure part_of" in after["electric violin"]["revisions"]


def test_the_sheets_give_the_same_record_as_they_did(run):
    run("decide", "relations.tsv", "suspects.tsv", "--by", "Kim", "--decisions", "new.tsv")
    new = by_source("new.tsv")
    for name, row in by_source("decisions.tsv").items():
        same = row.keys() - {"date", "pattern"}
        assert {column: new[name][column] for column in same} == {k: row[k] for k in same}
