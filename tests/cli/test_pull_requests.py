"""``--changed-since`` reports what an edit brought. One edited file meets many earlier ones."""

import json
import os
import re
import shlex
import shutil
import subprocess
from pathlib import Path
from string import Template

import pytest
import yaml

import tables
from hexlearn import HexGraph, build_hex
from hexlearn.curation.changes import Difference
from hexlearn.curation.earlier_version import read_earlier
from hexlearn.curation.ranking.store import RankingStore
from hexlearn.errors import HexlearnError
from hexlearn.model.storage import save_model
from hexlearn.training.dataset import Dataset
from hexlearn.training.pipeline import fit

FAULTS = {
    "unsatisfiable": "INSTR:0101\nname: reed fiddle\nis_a: INSTR:0021\nis_a: INSTR:0003",
    "dependent": "INSTR:0102\nname: small reed fiddle\nis_a: INSTR:0101",
    "duplicate": "INSTR:0103\nname: Banjos\nis_a: INSTR:0009",
    "missing": 'INSTR:0104\nname: baritone saxophone\ndef: "A saxophone that is pitched low." []\n'
    "is_a: INSTR:0014",
    "heir": 'INSTR:0106\nname: large baritone saxophone\ndef: "A saxophone that is large." []\n'
    "is_a: INSTR:0104",
    "import": "EXT:1\nname: cello\nis_a: INSTR:0001",
    "exclusion": "INSTR:0107\nname: unpitched percussion instrument\nis_a: INSTR:0004",
    "suspect": 'INSTR:0105\nname: valve\ndef: "A piston (INSTR:0108) that is part of a trumpet '
    '(INSTR:0059)." []\nis_a: INSTR:0108\nrelationship: part_of INSTR:0021',
    "genus": "INSTR:0108\nname: piston",
}
ORPHAN, PARENT, MISPLACED = "INSTR:0104", "INSTR:0051", ("INSTR:0105", "INSTR:0021")


def stanzas(*terms):
    return "".join(f"\n[Term]\nid: {term}\n" for term in terms)


def without(*faults):
    """Write the edited file as it was before some of its faults."""
    text = Path("ontology.obo").read_text()
    for fault in faults:
        text = text.replace(stanzas(FAULTS[fault]), "")
    # No edge may lead to a term that is gone.
    if "missing" in faults:
        text = text.replace(stanzas(FAULTS["heir"]), "")
    Path("base.obo").write_text(text)


def before(old, new):
    """Write the edited file as it was when it said ``old`` in place of ``new``."""
    text = Path("ontology.obo").read_text()
    assert text.count(new) == 1
    Path("base.obo").write_text(text.replace(new, old))


@pytest.fixture(scope="module")
def edited(tmp_path_factory, example):
    folder = tmp_path_factory.mktemp("edited")
    text = (example / "instruments.obo").read_text() + stanzas(*FAULTS.values())
    (folder / "ontology.obo").write_text(text)
    save_model(fit(Dataset(build_hex(folder / "ontology.obo")), {}), folder / "model")
    store = RankingStore.open(folder / "model")
    store.missing()
    store.suspects(("implication", "exclusion"))
    return folder


@pytest.fixture
def check(edited, hexlearn, tmp_path):
    shutil.copytree(edited, tmp_path, dirs_exist_ok=True)

    def run(*options, fails=False, old="base.obo", above=("--fail-above", 0.5)):
        words = ("infer-relations", "--changed-since", old, "--json", *above, *options)
        result = json.loads(hexlearn(*words, fails=fails).stdout)
        rows = tables.read(result["output"]) if result["output"].endswith(".tsv") else []
        pairs = [(row["source"], row["target"]) for row in rows]
        return result | {
            "list": rows,
            "pairs": pairs,
            "codes": [n["code"] for n in result["notes"]],
        }

    return run


def test_an_unchanged_file_passes_whatever_its_backlog(check):
    without()
    result = check()
    assert [result[key] for key in ("changed_terms", "rows", "failing")] == [0, 0, 0]
    assert result["unsatisfiable"] == result["duplicates"] == []


def test_an_unsatisfiable_class_fails_with_the_axioms_that_cause_it(check):
    without("unsatisfiable", "dependent")
    (found,) = check(fails=True, above=("--fail-above", 1))["unsatisfiable"]
    assert (found["id"], found["dependents"]) == ("INSTR:0101", ["INSTR:0102"])
    assert sorted(found["axioms"]) == [
        "'bowed string instrument' is_a 'string instrument'",
        "'reed fiddle' is_a 'violin'",
        "'reed fiddle' is_a 'wind instrument'",
        "'string instrument' disjoint_from 'wind instrument'",
        "'violin' is_a 'bowed string instrument'",
    ]
    assert found["new_axioms"] == [each for each in found["axioms"] if "fiddle" in each]
    assert check(above=())["unsatisfiable"] == [found]


def test_a_new_exclusion_is_blamed_for_the_old_class_that_it_empties(check):
    before("", "disjoint_from: INSTR:0003 ! wind instrument\n")
    (found,) = check(fails=True)["unsatisfiable"]
    assert found["new_axioms"] == ["'string instrument' disjoint_from 'wind instrument'"]


def test_a_new_term_with_an_old_name_fails(check):
    without("duplicate")
    (found,) = check(fails=True, above=("--fail-above", 1))["duplicates"]
    assert (found["source"], found["target"]) == ("INSTR:0037", "INSTR:0103")


def test_an_imported_namesake_is_shown_and_passes(check):
    without("import")
    assert [each["target"] for each in check()["duplicates"]] == ["EXT:1"]


def test_a_new_term_is_not_blamed_for_what_its_old_parent_lacks(check):
    without("heir")
    assert PARENT not in [target for _, target in check(above=())["pairs"]]


def test_missing_exclusions_are_sought_only_on_request(check):
    without("exclusion")
    counts = [check(*kind, "--top", 9, above=())["exclusions"] for kind in ((), ("--kind", "both"))]
    assert counts[0] == 0 < counts[1]


@pytest.mark.parametrize(
    ("fault", "pair", "existing", "decision"),
    [("missing", (ORPHAN, PARENT), "no", "reject"), ("suspect", MISPLACED, "yes", "accept")],
)
def test_a_row_fails_until_it_is_decided(check, hexlearn, fault, pair, existing, decision):
    without(fault)
    result = check("--min-confidence", 0.001, above=())
    row = result["list"][result["pairs"].index(pair)]
    assert row["existing"] == existing and "ranking_not_stored" not in result["codes"]
    assert all({pair[0], "INSTR:0106"} & {*each} for each in result["pairs"])
    assert result["unsatisfiable"] == result["duplicates"] == []
    above = ("--fail-above", 0.99 * float(row["confidence"]))
    failing = check(fails=True, above=above)["failing"]
    tables.write("sheet.tsv", [row | {"decision": decision}])
    hexlearn("decide", "sheet.tsv")
    assert check(fails=failing > 1, above=above)["failing"] == failing - 1


@pytest.mark.parametrize(
    ("old", "new", "is_brought"),
    [
        ("pitched lwo", "pitched low", False),
        (': baritone horn\ndef: "A horn', ': baritone saxophone\ndef: "A saxophone', True),
        (f'low." []\nis_a: {PARENT}', 'low." []', True),
    ],
    ids=["a slip", "a new genus", "a lost edge"],
)
def test_an_old_terms_gap_counts_only_if_the_edit_brought_it(check, old, new, is_brought):
    before(old, new)
    result = check(fails=is_brought)
    assert result["changed_terms"] == 1
    assert ((ORPHAN, PARENT) in result["pairs"]) == is_brought != ("backlog" in result["codes"])


def test_every_format_holds_what_it_should_worst_first(check, hexlearn):
    without(*FAULTS)
    check("--format", "markdown", fails=True)
    terminal = hexlearn("infer-relations", "--changed-since", "base.obo").stdout
    for text in (Path("relations.md").read_text().partition("\n")[2], terminal):
        kinds = re.findall(r"(?m)^(?:#### )?\d+ (unsatisfiable|suspect|likely|missing)", text)
        assert kinds == ["unsatisfiable", "suspect", "likely", "missing"]
        assert "'reed fiddle' is_a 'violin'" in text
    check("--format", "kgcl", fails=True)
    patch = Path("relations.kgcl").read_text()
    assert f"create edge {ORPHAN} rdfs:subClassOf {PARENT}" in patch and "delete" not in patch
    assert {row["existing"] for row in check("--suspect", fails=True)["list"]} == {"yes"}
    assert check("--root", "drum", fails=True)["rows"] == 0


def test_a_model_from_before_the_edit_is_refused(check, hexlearn):
    without("missing")
    words = ("infer-relations", "--changed-since", "ontology.obo")
    for options in ((), ("--reason",)):
        hexlearn("build-hex", "base.obo", *options)
        assert "hexlearn train" in hexlearn(*words, fails=True).stderr
    assert check(old="hex.json", fails=True)["pairs"][0] == (ORPHAN, PARENT)


@pytest.mark.parametrize(
    ("change", "count"),
    [
        (lambda stanza: stanza + "\ncomment: Says nothing.", 0),
        (lambda stanza: "", 1),
        (lambda stanza: stanza.replace("name: ", "name: old "), 1),
        (lambda stanza: stanza.replace('def: "', 'def: "Old. '), 1),
        (lambda stanza: stanza + "\nis_a: INSTR:0005", 1),
        (lambda stanza: stanza + "\nrelationship: has_part INSTR:0005", 1),
        (lambda stanza: re.sub("\nis_a: .*", "", stanza), 1),
    ],
)
def test_a_term_has_changed_if_its_text_or_its_own_edges_have(tmp_path, example, change, count):
    today = build_hex(example / "instruments.obo")
    terms = (example / "instruments.obo").read_text().split("\n\n")
    text = "\n\n".join(change(each) if "\nid: INSTR:0050\n" in each else each for each in terms)
    (tmp_path / "old.obo").write_text(text)
    changed = Difference(read_earlier(tmp_path / "old.obo", today), today).changed
    assert changed == set(["INSTR:0050"][:count])


@pytest.fixture
def checkouts(hexlearn):
    """Two copies of an editors' file that has an import, a definition and two namespaces."""
    own = stanzas(
        "X:1\nname: cell\nnamespace: a\nis_a: Y:1",
        "X:2\nname: wall\nnamespace: b\nrelationship: part_of X:1",
        "X:3\nname: walled cell\nnamespace: a\nintersection_of: X:1\nintersection_of: has_part X:2",
        "X:4\nname: guard cell\nnamespace: a\nis_a: X:1\nrelationship: has_part X:2",
    )
    for folder in map(Path, ("new", "old")):
        folder.mkdir()
        (folder / "edit.obo").write_text(f"import: http://example.org/y.obo\n{own}")
        (folder / "y.obo").write_text(stanzas("Y:1\nname: unit\nis_a: Y:2", "Y:2\nname: thing"))
        entry = '<uri name="http://example.org/y.obo" uri="y.obo"/>'
        (folder / "catalog.xml").write_text(f"<catalog>{entry}</catalog>")


@pytest.mark.parametrize(
    "options",
    [
        {"catalog": "new/catalog.xml", "reason": True},
        {"relations": "is_a", "root": "cell"},
        {"namespace": "a", "exclusions": "none"},
        {"cross_namespace": True},
        {"source": ["new/y.obo", "new/edit.obo"]},
    ],
    ids=str,
)
def test_the_base_is_read_with_the_graphs_own_options(checkouts, options):
    build_hex(**{"source": "new/edit.obo", **options}).save("hex.json")
    today = HexGraph.load("hex.json")
    shutil.copy("old/edit.obo", "base.obo")
    for path in ("base.obo", "old/edit.obo", "hex.json"):
        assert read_earlier(path, today).facts == today.facts
    Path("base.obo").write_text(Path("base.obo").read_text().replace("guard", "grd"))
    assert Difference(read_earlier("base.obo", today), today).changed == {"X:4"}


def test_a_base_in_its_own_checkout_comes_with_its_own_imports(checkouts):
    today = build_hex("new/edit.obo", catalog="new/catalog.xml")
    Path("old/y.obo").write_text(stanzas("Y:1\nname: unit", "Y:2\nname: thing"))
    assert Difference(read_earlier("old/edit.obo", today), today).changed == {"Y:1"}
    build_hex("old/edit.obo").save("plain.json")
    with pytest.raises(HexlearnError, match="another --catalog"):
        read_earlier("plain.json", today)
    for folder in ("old", "new"):
        Path(folder, "catalog.xml").unlink()
    with pytest.raises(HexlearnError, match="where you ran build-hex"):
        read_earlier("old/edit.obo", today)


def test_the_manuals_job_fails_on_a_forks_change_and_not_on_what_main_did_since(check, hexlearn):
    manual = (Path(__file__).parents[2] / "docs" / "pull-requests.md").read_text("utf-8")
    text = re.search(r"(?ms)^```yaml\n(.*?)^```", manual)[1]
    assert not re.search(r"vars\.|secrets\.|write", text), "a fork's job gets none of these"
    workflow = yaml.safe_load(text)
    steps = workflow["jobs"]["check"]["steps"]
    given = {"GITHUB_BASE_REF": "main", "GITHUB_STEP_SUMMARY": "summary.md", "RUNNER_TEMP": "temp"}
    variables = os.environ | workflow["env"] | given

    def shell(line):
        subprocess.run(line, shell=True, check=True, env=variables, capture_output=True)

    without("missing", "duplicate")
    commit = "git -c user.name=t -c user.email=t commit -qam t"
    shell(f"""set -e; git init -qb fork; mv ontology.obo new.obo; mv base.obo ontology.obo
        git add ontology.obo; {commit}; git checkout -qb main
        sed s/ukulele/uke/ ontology.obo > x; mv x ontology.obo; {commit}
        git update-ref refs/remotes/origin/main HEAD
        git checkout -q fork; mv new.obo ontology.obo; {commit}""")
    for line in (line for step in steps for line in step.get("run", "").splitlines()):
        if line == "hexlearn train":  # the fixture has trained on this very file
            Path("model", "model.json").touch()
        elif line.startswith("hexlearn"):
            words = shlex.split(Template(line).substitute(variables))[1:]
            hexlearn(*words, fails="--fail-above" in line)
        elif not line.startswith("pip"):
            shell(line)
    summary = Path("summary.md").read_text()
    assert "3 terms are new or changed" in summary and "The check fails" in summary
    assert re.search(rf"{ORPHAN}.* is_a .*{PARENT}", summary)
