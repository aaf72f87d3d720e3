"""Ways in which a decision was once lost or reversed, through the commands and without a model."""

import json
import re
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import tables
from hexlearn import build_hex
from hexlearn.curation.review.decisions import Decisions
from hexlearn.curation.review.merging import record_decisions
from hexlearn.curation.review.sheet import write_sheet
from hexlearn.curation.suggestions import Suggestion
from hexlearn.report.review import review_data

VIOLIN = {"kind": "implication", "source": "INSTR:0023", "target": "INSTR:0006"}
RECORDER = {"source": "INSTR:0047", "target": "INSTR:0016", "existing": "yes"}
KGCL = ("--format", "kgcl")


@pytest.fixture
def run(hexlearn, cases, example, tmp_path):
    """The ``hexlearn`` fixture, beside every case and the demo's graph."""
    for folder in (cases / "decisions").iterdir():
        shutil.copytree(folder, tmp_path, dirs_exist_ok=True, ignore=lambda *_: ["decisions.tsv"])
    shutil.copy(example / "instruments.obo", tmp_path)
    hexlearn("build-hex", "instruments.obo")
    return hexlearn


def recorded(*names):
    return [tuple(row[name] for name in names) for row in tables.read("decisions.tsv")]


def listed(path, **cells):
    """Write a list of one row as infer-relations would today, and fill in some cells."""
    graph = build_hex("instruments.obo")
    row = Suggestion("implication", "INSTR:0023", "", "INSTR:0006", "", 0.9, "is_a")
    with Path(path).open("w") as stream:
        write_sheet(Decisions.read(graph).mark([row]), graph, stream)
    return fill_in(path, **cells)


def fill_in(path, **cells):
    tables.write(path, [row | cells for row in tables.read(path)])
    return path


def test_runs_at_the_same_time_are_all_recorded(run):
    for number in range(8):
        tables.write(f"{number}.tsv", [VIOLIN | {"source": f"T:{number}", "decision": "accept"}])
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda number: record_decisions([f"{number}.tsv"]), range(8)))
    assert recorded("source") == [(f"T:{number}",) for number in range(8)]
    assert not list(Path().glob(".*.lock"))


def test_a_clash_from_merged_terms_is_named_and_loses_no_row(run, cases):
    shutil.copy(cases / "decisions/merged-term/decisions.tsv", ".")
    before, text = recorded("source", "decision", "note"), Path("instruments.obo").read_text()
    for number, successor in (("0024", "0023"), ("0050", ""), ("0073", "0019")):
        gone = "is_obsolete: true" + (successor and f"\nreplaced_by: INSTR:{successor}")
        text = re.sub(rf"(?s)(id: INSTR:{number}\n).*?\n\n", rf"\1{gone}\n\n", text)
    Path("v2.obo").write_text(text)
    run("build-hex", "v2.obo")
    said = run("decide", "r2.tsv").stderr
    assert "accept of INSTR:0023 INSTR:0006 (line 2) and reject of INSTR:0024" in said
    assert recorded("source", "decision", "note") == sorted([*before, ("INSTR:0030", "reject", "")])
    assert "clash" in run("infer-relations", "--accept", "decisions.tsv", fails=True).stderr

    run("decide", "a.tsv")
    notes = json.loads(run("infer-relations", "--accept", "decisions.tsv", *KGCL, "--json").stdout)
    assert {note["code"] for note in notes["notes"]} == {"merged_terms", "retired_labels"}
    assert Path("relations.kgcl").read_text().count("\n") == 1
    assert "violas are acoustic" in Path("decisions.tsv").read_text()


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("conflict/decisions.tsv", "line 3: two rows disagree on electric violin"),
        ("conflict/conflict.tsv", "line 2: git left a merge conflict"),
        ("own-log/log.xlsx", "plain text file"),
    ],
)
def test_a_file_that_cannot_be_merged_into_is_left_alone(run, cases, name, message):
    log = Path(shutil.copyfile(cases / "decisions" / name, f"mine{Path(name).suffix}"))
    assert message in run("decide", "r3.tsv", "--decisions", log, fails=True).stderr
    assert log.read_bytes() == (cases / "decisions" / name).read_bytes()


def test_the_way_out_of_a_git_conflict_works(run):
    lines = Path("conflict.tsv").read_text().splitlines(keepends=True)
    Path("decisions.tsv").write_text(f"{lines[0]}# {lines[2]}{lines[4]}")
    run("decide", "r3.tsv")
    assert f"# {lines[2]}" in Path("decisions.tsv").read_text()
    # A row beside its own later revision needs no choice.
    older = Path("decisions.tsv").read_text().splitlines(keepends=True)[-1]
    run("decide", fill_in(shutil.copy("r3.tsv", "later.tsv"), decision="reject"))
    Path("decisions.tsv").write_text(Path("decisions.tsv").read_text() + older)
    assert json.loads(run("decide", "r3.tsv", "--json").stdout)["accepted"] == 0


@pytest.mark.parametrize("name", ["own-log.tsv", "serial-dates.tsv"])
def test_comments_further_columns_and_dates_stay(run, name):
    before = Path(name).read_text().splitlines()
    run("decide", fill_in("r3.tsv", source="INSTR:0030"), "--decisions", name)
    after = Path(name).read_text().splitlines()
    kept = [line for line in after if "INSTR:0030" not in line]
    assert [line.removesuffix("revisions").rstrip("\t") for line in kept] == before

    run("decide", "round2.tsv", "--decisions", name)
    (changed,) = set(Path(name).read_text().splitlines()) - set(after)
    old = next(line for line in before if "INSTR:0023" in line).split("\t")
    assert changed.split("\t")[17 : len(old)] == old[17:]
    assert {"own-log.tsv": "(2026-12-31) looks ok"}.get(name, "(2024-03-04 Ann Lee)") in changed


def test_a_workbooks_sheet_is_chosen_by_name(run):
    name = re.search(r"one of '([^']+)'", run("decide", "two.xlsx", fails=True).stderr)[1]
    run("decide", "two.xlsx", "--sheet-name", name, "--by", "Kim")
    assert recorded("source", "by") == [("INSTR:0050", "Kim")]


def test_a_workbook_with_a_whole_column_merged_is_read(run):
    run("decide", "merged-column.xlsx")
    assert recorded("source", "decision") == [("PATO:0000015", "reject")]


def test_a_new_relation_for_an_existing_edge_must_be_a_replacement(run):
    slip = fill_in("a.tsv", **RECORDER, relation="part_of")
    assert "write the new one under replacement" in run("decide", slip).stderr
    mended = fill_in(slip, relation="is_a", decision="reject", replacement="part_of")
    assert "under replacement" not in run("decide", mended).stderr
    said = run("apply", "instruments.obo", "--in-place").stdout
    assert "- recorder is_a flute" in said and "+ recorder part_of flute" in said


@pytest.mark.parametrize(
    ("row", "first", "then", "advice"),
    [
        ({}, "accept", {"decision": "clear"}, "remove electric violin is_a"),
        ({}, "accept", {"relation": "part_of"}, "remove electric violin is_a"),
        (RECORDER, "reject", {"decision": "accept"}, "put back recorder is_a flute"),
    ],
)
def test_a_decision_that_changes_after_it_was_applied_is_named(run, row, first, then, advice):
    original = Path("instruments.obo").read_text()
    run("decide", fill_in("a.tsv", **row, decision=first))
    assert "by hand" not in run("apply", "instruments.obo", "--in-place").stderr
    run("decide", fill_in("a.tsv", **then))
    assert advice in run("apply", "instruments.obo", "--in-place").stderr
    Path("instruments.obo").write_text(original)
    assert "by hand" not in run("apply", "instruments.obo", "--in-place").stderr


def test_a_typed_sheet_may_name_its_terms(run):
    header = "kind,source,relation,target,decision"
    Path("s.csv").write_text(f"{header}\nimplication,viola,is_a,bowed string instrument,accept\n")
    run("decide", "s.csv")
    assert recorded("source", "target") == [("INSTR:0024", "INSTR:0008")]


@pytest.mark.parametrize("own_column", [{}, {"ticket": "17"}])
def test_two_branches_of_the_file_merge_in_git(run, own_column):
    def git(*words):
        user = ["-c", "user.name=t", "-c", "user.email=t", "-c", "commit.gpgsign=false"]
        subprocess.run(["git", *user, *words], check=True, capture_output=True)

    Path(".gitattributes").write_text("decisions.tsv merge=union\n")
    run("decide", listed("first.tsv", decision="unsure"))
    git("init", "-b", "main")
    git("add", ".gitattributes", "decisions.tsv")
    git("commit", "-m", "first")
    git("switch", "-c", "bob")
    run("decide", listed("bob.tsv", decision="reject", **own_column))
    git("commit", "-am", "bob")
    git("switch", "main")
    run("decide", "r3.tsv")
    git("commit", "-am", "ann")
    git("merge", "bob")
    if own_column:
        assert "different columns" in run("decide", "r3.tsv", fails=True).stderr
        git("restore", "--source", "bob", "decisions.tsv")
        Path("decisions.tsv").rename("theirs.tsv")
        git("restore", "--source", "HEAD^", "decisions.tsv")
        run("decide", "theirs.tsv")
        assert recorded("ticket") == [("17",), ("",)]
    held = Decisions.read(build_hex("instruments.obo")).recorded.values()
    assert {row.source: row.decision for row in held} == {
        "INSTR:0023": "reject",
        "INSTR:0050": "accept",
    }


def test_an_export_is_checked_against_todays_graph(run):
    run("train", "--epochs", 1, "--dim", 4)
    run("build-hex", "instruments.obo", "-o", "base.json")
    text = Path("instruments.obo").read_text()
    Path("new.obo").write_text(
        text.replace("id: INSTR:0006\n", "id: INSTR:0006\nis_a: INSTR:0023\n")
    )
    run("build-hex", "new.obo")
    assert "close a cycle" in run("infer-relations", "--accept", "a.tsv", fails=True).stderr
    run("infer-relations", "--accept", "a.tsv", "--hex", "base.json")


def test_a_later_rejection_stands(run):
    run("decide", "b.tsv")
    assert "line 2 of decisions.tsv says reject" in (
        run("infer-relations", "--accept", "a.tsv", fails=True).stderr
    )
    Path("decisions.tsv").unlink()
    said = [run("decide", f"round{number}.tsv").stderr for number in (1, 2, 1)]
    assert recorded("decision", "note") == [("reject", "committee said no, see issue 12")]
    assert "has replaced since" in said[2]
    run("decide", fill_in("round1.tsv", note="the committee changed its mind"))
    assert recorded("decision") == [("accept",)]


def test_a_sheet_must_be_safe_beside_what_is_recorded(run):
    run("decide", fill_in("a.tsv", source="INSTR:0007"), "--decisions", "log.tsv")
    back = fill_in("a.tsv", source="INSTR:0006", target="INSTR:0007")
    run("infer-relations", "--accept", back)
    said = run("infer-relations", "--accept", back, "--decisions", "log.tsv", fails=True).stderr
    assert "close a cycle" in said


def test_a_rejection_in_a_sheet_of_the_first_format_removes_nothing(run):
    run("infer-relations", "--accept", "reviewed.tsv", *KGCL)
    assert Path("relations.kgcl").read_text() == ""


@pytest.mark.parametrize(("choice", "stands"), [("keep", "accept"), ("replace", "reject")])
def test_two_spreadsheets_of_one_list_conflict_until_someone_chooses(run, choice, stands):
    ann, bob = listed("ann.tsv", decision="accept"), listed("bob.tsv", decision="no", note="never")
    run("decide", ann)
    assert (
        "the sheet says reject ('never'), the file accept" in run("decide", bob, fails=True).stderr
    )
    run("decide", bob, "--conflicts", choice)
    run("decide", ann, bob)
    assert recorded("decision") == [(stands,)] and "never" in recorded("revisions")[0][0]


def test_a_curator_may_correct_their_own_sheet_until_a_colleague_has_agreed(run):
    ann, bob = listed("ann.tsv", decision="unsure"), listed("bob.tsv", decision="accept", note="b")
    run("decide", ann, "--by", "Ann")
    run("decide", fill_in(ann, decision="accept", note="a"), "--by", "Ann")
    run("decide", bob, "--by", "Bob")
    assert recorded("decision", "note", "by") == [("accept", "a; b", "Ann")]
    run("decide", fill_in(ann, decision="reject"), "--by", "Ann", fails=True)


def test_a_listed_unsure_row_changes_nothing_until_it_is_edited(run):
    run("decide", listed("first.tsv", decision="unsure", note="ask"), "--by", "Ann")
    stale, edited = listed("stale.tsv"), listed("next.tsv", decision="accept")
    run("decide", edited, "--by", "Bob")
    run("decide", stale)
    assert recorded("decision", "note", "by") == [("accept", "ask", "Bob")]


def test_clear_takes_a_decision_back_and_keeps_its_history(run):
    run("decide", "round1.tsv")
    assert "-> clear" in run("decide", fill_in("b.tsv", decision="clear")).stdout
    assert Decisions.read(build_hex("instruments.obo")).recorded == {}
    assert "looks ok" in recorded("revisions")[0][0]
    run("infer-relations", "--accept", "round1.tsv", fails=True)
    run("decide", listed("again.tsv", decision="accept"))
    assert recorded("decision") == [("accept",)]


def test_an_edge_that_was_accepted_and_later_removed_is_not_added_again(run):
    run("decide", "a.tsv")
    run("decide", fill_in("b.tsv", existing="yes"))
    run("infer-relations", "--accept", "decisions.tsv", *KGCL)
    assert Path("relations.kgcl").read_text() == ""
    run("infer-relations", "--accept", "a.tsv", fails=True)

    for command in (["decide", "a.tsv"], ["apply", "instruments.obo", "--in-place"]):
        assert "existing yes and decision clear" in run(*command).stderr
    run("decide", fill_in("b.tsv", decision="clear"))
    done = run("apply", "instruments.obo", "--in-place")
    assert "+ electric violin is_a" in done.stdout and "by hand" not in done.stderr


def test_an_older_copy_of_a_sheet_at_the_same_path_undoes_nothing(run):
    listed("sheet.tsv")
    for decision in ("accept", "reject", "accept"):
        said = run("decide", fill_in("sheet.tsv", decision=decision)).stderr
    assert recorded("decision") == [("reject",)] and "has replaced since" in said
    run("decide", fill_in("sheet.tsv", note="after all"))
    assert recorded("decision") == [("accept",)]


def test_the_sheet_can_be_judged_in_a_spreadsheet_and_built_from(run):
    (row,) = tables.read(listed("sheet.tsv", decision="accept"))
    assert list(row)[:7] == [
        *("source", "source_name", "relation", "target", "target_name", "confidence", "decision")
    ]
    assert row["source_definition"].startswith("A violin that is an electric")
    assert "amplifier" in row["target_definition"] and row["source_parents"] == "violin"
    assert build_hex("sheet.tsv").implications == (("INSTR:0023", "INSTR:0006"),)


def test_ontologies_whose_iris_end_alike_share_nothing_in_the_browser(tmp_path):
    pages = []
    for topic in ("instruments", "colours"):
        path = tmp_path / f"{topic}.obo"
        path.write_text(f"ontology: https://w3id.org/{topic}/ontology\n\n[Term]\nid: A:1\n")
        pages.append(review_data(build_hex(path), [], Decisions()))
    assert pages[0]["ontology"] == "https://w3id.org/instruments/ontology" != pages[1]["ontology"]
    assert [page["file"] for page in pages] == ["instruments-reviewed.tsv", "colours-reviewed.tsv"]
