"""``hexlearn apply`` changes the decided lines of an editors' file, and no other byte."""

import difflib
import gzip
import io
import json
import re
import shutil
from pathlib import Path

import pronto
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tables
from hexlearn import HexlearnError, build_hex
from hexlearn.curation.patches import obo_file
from hexlearn.curation.patches.apply import apply_decisions

SIGNED = "Suggested by hexlearn. Accepted by Kim on 2024-05-31."
OBO = """format-version: 1.2
ontology: t
import: http://example.org/not-fetched.owl

[Term]
id: T:1
name: organ

! kept by hand
[Term]
id: T:2
name: leaf
alt_id: T:20
is_a: T:1 ! organ
disjoint_from: T:3 ! root

[Term]
id: T:3
name: root
is_a: T:1 ! organ
relationship: part_of EXT:9 ! plant
created_by: someone

[Term]
id: T:4
name: blade
is_a: T:1 {source="PMID:1"} ! organ
is_a: T:20 ! leaf
is_a: T:3 {gci_relation="part_of", gci_filler="EXT:9"} ! root
is_a: T:6 ! flat thing
created_by: someone

[Term]
id: T:5
name: green thing
created_by: someone

[Term]
id: T:6
name: flat thing

[Term]
id: T:7
name: green leaf
is_a: T:2 ! leaf
intersection_of: T:2 ! leaf
intersection_of: T:5 ! green thing

[Typedef]
id: part_of
xref: BFO:0000050
"""
FUNCTIONAL = """Prefix(obo:=<http://purl.obolibrary.org/obo/>)
Prefix(rdfs:=<http://www.w3.org/2000/01/rdf-schema#>)

Ontology(<http://purl.obolibrary.org/obo/t.owl>
Declaration(Class(obo:T_1))
Declaration(Class(obo:T_2))
Declaration(Class(obo:T_3))
Declaration(Class(obo:T_4))
Declaration(Class(obo:T_5))
Declaration(Class(obo:T_6))
Declaration(Class(obo:T_40))

# Class: obo:T_2 (leaf :-)

AnnotationAssertion(rdfs:label obo:T_2 "leaf (SubClassOf(obo:T_4 obo:T_2)) \\" #")
SubClassOf(obo:T_2 obo:T_1)
DisjointClasses(obo:T_2 obo:T_3)

# Class: obo:T_4 (blade)

AnnotationAssertion(rdfs:label obo:T_4 "blade")
SubClassOf(obo:T_4 obo:T_1) # checked
SubClassOf(Annotation(rdfs:comment "two
lines") obo:T_4 <http://purl.obolibrary.org/obo/T_2>)
SubClassOf(obo:T_4 obo:T_6)

AnnotationAssertion(owl:deprecated obo:T_40 "true"^^xsd:boolean)
AnnotationAssertion(obo:IAO_0100001 obo:T_40 obo:T_4)
)"""
WEEK = ("T:4 is_a T:5", "T:4 is_a T:2 reject part_of", "T:3 disjoint_from T:2 reject")


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def record(*claims, by="Kim"):
    """Each is "source relation target", and for an existing edge "reject" and any replacement."""
    rows = []
    for claim in claims:
        source, relation, target, decision, replacement = [*claim.split(), "", ""][:5]
        rows.append(
            {"kind": "exclusion" if relation == "disjoint_from" else "implication"}
            | {"source": source, "relation": relation, "target": target, "replacement": replacement}
            | {"decision": decision or "accept", "existing": "yes" if decision else "no"}
            | {"by": by, "date": "2024-05-31"}
        )
    tables.write("decisions.tsv", rows)


def diff(before, after):
    lines = difflib.unified_diff(before.splitlines(True), after.splitlines(True), n=0)
    return [line.rstrip() for line in list(lines)[2:] if not line.startswith("@@")]


def applied(text, name="edit.obo"):
    Path(name).write_bytes(text.encode())
    done = apply_decisions(name, "decisions.tsv")
    return done.after.decode(), {note.code for note in done.notes}


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_an_obo_file_changes_by_the_decided_lines_in_its_own_order(hexlearn, newline):
    record(*WEEK, "T:5 is_a T:1", "T:3 part_of T:6")
    text = OBO.replace("\n", newline)
    Path("edit.obo").write_bytes(text.encode())
    result = json.loads(hexlearn("apply", "edit.obo", "-o", "new.obo", "--json").stdout)
    assert (result["added"], result["removed"]) == (4, 2)
    new, said = Path("new.obo").read_bytes().decode(), f'{{comment="{SIGNED}"}}'
    expected = (
        OBO.replace("disjoint_from: T:3 ! root\n", "")
        .replace("is_a: T:20 ! leaf\n", "")
        .replace("! plant\n", f"! plant\nrelationship: part_of T:6 {said} ! flat thing\n")
        .replace("is_a: T:6 !", f"is_a: T:5 {said} ! green thing\nis_a: T:6 !")
        .replace("thing\ncreated_by: someone\n\n[Term]\nid: T:5", "thing\n@\n\n[Term]\nid: T:5")
        .replace("@", f"relationship: part_of T:2 {said} ! leaf\ncreated_by: someone")
        .replace("name: green thing\n", f"name: green thing\nis_a: T:1 {said} ! organ\n")
    )
    assert new == expected.replace("\n", newline)
    assert Path("edit.obo").read_bytes() == text.encode()
    for _ in range(2):
        said = hexlearn("apply", "edit.obo", "--in-place").stdout
        assert Path("edit.obo").read_bytes() == new.encode()
    assert said.startswith("Nothing to change")


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_functional_syntax_changes_by_the_decided_axioms_in_the_usual_order(newline):
    record(*WEEK, "T:6 disjoint_from T:3", "T:5 is_a T:1", by='K "Kim" \\')
    text = FUNCTIONAL.replace("\n", newline)
    new, _ = applied(text, "edit.owl")
    said = f'Annotation(rdfs:comment "{SIGNED}")'.replace("Kim", r"K \"Kim\" \\")
    assert diff(text, new) == [
        "+Declaration(ObjectProperty(obo:BFO_0000050))",
        "-DisjointClasses(obo:T_2 obo:T_3)",
        '-SubClassOf(Annotation(rdfs:comment "two',
        '-lines") obo:T_4 <http://purl.obolibrary.org/obo/T_2>)',
        f"+SubClassOf({said} obo:T_4 obo:T_5)",
        f"+SubClassOf({said} obo:T_4 ObjectSomeValuesFrom(obo:BFO_0000050 obo:T_2))",
        f"+SubClassOf({said} obo:T_5 obo:T_1)",
        f"+DisjointClasses({said} obo:T_6 obo:T_3)",
    ]
    assert new.index("obo:T_4 ObjectSome") < new.index("owl:deprecated")
    assert new.count("\n") == new.count(newline) and applied(new, "edit.owl")[0] == new


def test_a_file_on_one_line_is_edited_too():
    record("T:2 is_a T:3", "T:1 is_a T:3 reject")
    text = "Prefix(:=<http://purl.obolibrary.org/obo/T_>) "
    text += "Ontology(SubClassOf(:1 :3) SubClassOf(:2 :1))"
    Path("new.ofn").write_text(applied(text, "edit.ofn")[0])
    assert set(build_hex("new.ofn").implications) == {("T:2", "T:1"), ("T:2", "T:3")}


def test_a_bare_file_gets_no_comments_and_a_stanza_for_a_new_relation():
    record("T:2 part_of T:1")
    new, _ = applied("\ufeff[Term]\nid: T:1\nname: whole\n\n[Term]\nid: T:2\nname: part")
    assert f'name: part\nrelationship: part_of T:1 {{comment="{SIGNED}"}}\n\n[Typedef]\n' in new
    loaded = pronto.Ontology(io.BytesIO(new[1:].encode()))
    assert [xref.id for xref in loaded.get_relationship("part_of").xrefs] == ["BFO:0000050"]


def test_what_no_line_of_the_file_states_is_left_to_a_person():
    record("T:7 is_a T:2 reject part_of", "EXT:9 is_a T:5", "T:4 is_a T:3 reject")
    new, codes = applied(OBO)
    assert new == OBO and codes >= {"derived_removals", "imported_sources"}


@pytest.mark.parametrize(
    ("claims", "message"),
    [
        (["T:4 is_a T:3"], "make a label impossible"),
        (["T:1 is_a T:4"], "close a cycle"),
        # It would be safe only if the definition's own edge could go.
        (["T:7 is_a T:2 reject", "T:7 is_a T:3"], "impossible|unsatisfiable"),
    ],
)
def test_an_incoherent_result_is_not_written(claims, message):
    record(*claims)
    with pytest.raises(HexlearnError, match=message):
        applied(OBO)


def test_the_imports_axioms_count_through_the_catalogue(hexlearn):
    record("T:5 is_a T:6")
    Path("edit.obo").write_text(OBO)
    Path("more.obo").write_text("[Term]\nid: T:5\ndisjoint_from: T:6\n")
    entry = '<uri name="http://example.org/not-fetched.owl" uri="more.obo"/>'
    Path("other.xml").write_text(f"<catalog>{entry}</catalog>")
    assert "import" in hexlearn("apply", "edit.obo", "-o", "new.obo").stderr
    hexlearn("apply", "edit.obo", "--in-place", "--catalog", "other.xml", fails=True)
    shutil.move("other.xml", "catalog-v001.xml")
    assert "impossible" in hexlearn("apply", "edit.obo", "--in-place", fails=True).stderr
    assert Path("edit.obo").read_text() == OBO


def test_a_term_of_another_source_can_be_a_target(hexlearn):
    record("T:5 part_of U:1")
    Path("edit.obo").write_text(OBO)
    Path("more.obo").write_text("[Term]\nid: U:1\nname: shoot\n")
    assert "none of the sources" in hexlearn("apply", "edit.obo", "--in-place").stderr
    hexlearn("apply", "edit.obo", "--in-place", "--source", "more.obo")
    assert diff(OBO, Path("edit.obo").read_text()) == [
        f'+relationship: part_of U:1 {{comment="{SIGNED}"}} ! shoot'
    ]


def test_a_class_that_was_unsatisfiable_already_is_named_and_stops_nothing():
    record("T:5 is_a T:1")
    new, codes = applied(OBO.replace("name: blade\n", "name: blade\nis_a: T:3\n"))
    assert SIGNED in new and "unsatisfiable_before" in codes


def test_an_edge_of_any_relation_is_removed_and_an_entailed_one_is_named():
    record("T:5 regulates T:6 reject", "T:4 entailed T:7 reject")
    text = OBO.replace("name: blade\n", "name: blade\nis_a: T:5\n")
    line = "relationship: regulates T:6\n"
    new, codes = applied(text.replace("name: green thing\n", f"name: green thing\n{line}"))
    assert new == text and "derived_removals" in codes and "already_applied" not in codes


def test_a_carriage_return_in_a_literal_is_no_line_ending_of_the_file():
    record(*WEEK)
    odd = FUNCTIONAL.replace('"blade"', '"bl\r\nade"')
    assert applied(odd, "a.ofn")[0].replace("bl\r\n", "bl") == applied(FUNCTIONAL, "b.ofn")[0]


def test_a_term_that_loses_its_last_parent_is_named():
    record("T:4 is_a T:6 reject")
    assert "orphaned_terms" not in applied(OBO)[1]
    record("T:3 is_a T:1 reject part_of")
    assert "orphaned_terms" in applied(OBO)[1]


@pytest.mark.parametrize("name", ["plant-ontology/plant-ontology.obo", "cl-edit.ofn.gz"])
def test_lines_cut_from_a_real_file_come_back_just_as_its_editors_had_them(real_data, name):
    content = (real_data / "ontologies" / name).read_bytes()
    text = (gzip.decompress(content) if name.endswith(".gz") else content).decode()
    lines, claims, term = text.splitlines(keepends=True), {}, ""
    for place, line in enumerate(lines):
        term = line[4:].strip() if line.startswith("id: ") else term
        if found := re.match(r"(?:relationship: )?(is_a|part_of):? (PO:\d+) ! ", line):
            claims[place] = f"{term} {found[1]} {found[2]}"
        elif found := re.fullmatch(r"SubClassOf\(obo:CL_(\d+) obo:CL_(\d+)\)\n", line):
            claims[place] = f"CL:{found[1]} is_a CL:{found[2]}"
    cut = dict(list(claims.items())[::25])
    record(*cut.values())
    rest = "".join(line for place, line in enumerate(lines) if place not in cut)
    Path("edit.owl").write_text(rest, "utf-8")
    done = apply_decisions("edit.owl", "decisions.tsv")
    added = {f"{row.source} {row.relation} {row.target}" for row in done.added}
    assert len(added) > 0.9 * len(cut) > 60  # the others follow from what is left
    new = done.after.decode().replace(f' {{comment="{SIGNED}"}}', "")
    new = new.replace(f'Annotation(rdfs:comment "{SIGNED}") ', "")
    assert new.splitlines(keepends=True) == [
        line for place, line in enumerate(lines) if place not in cut or cut[place] in added
    ]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("is_a: T:6", "would lack T:5 is_a T:1"),
        ("is_a: T:1\nrelationship: other T:1", "differ by more"),
        ("is_a T:1", "would not load"),
        ("is_a: T:1\nxref: a b c\nxref: A:1", "would not load in pronto"),
    ],
)
def test_a_slip_of_the_editor_itself_is_caught(monkeypatch, line, message):
    record("T:5 is_a T:1")
    monkeypatch.setattr(obo_file, "edge_line", lambda *_: line)
    monkeypatch.setattr(obo_file.OboFile, "_place_for", lambda *_: 3)
    with pytest.raises(HexlearnError, match=message):
        applied(OBO)


def test_a_stanza_that_pronto_never_loaded_is_edited_with_a_note():
    record("T:5 is_a T:1")
    new, codes = applied(OBO.replace("name: green thing\n", "name: green thing\nxref: a b c\n"))
    assert SIGNED in new and "pronto_cannot_load" in codes


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("edit.obo", "either -o FILE"),
        ("edit.obo -o edit.obo", "give --in-place"),
        ("edit.obo -o new.owl", "End the name in .obo"),
        ("edit.obo --in-place --decisions none.tsv", "hexlearn decide writes it"),
        ("edit.obo.gz --in-place", "Unpack"),
        ("decisions.tsv --in-place", "--format robot"),
    ],
)
def test_a_mistake_gets_its_way_out(hexlearn, arguments, message):
    record("T:5 is_a T:1")
    Path("edit.obo").write_text(OBO)
    Path("edit.obo.gz").write_bytes(gzip.compress(OBO.encode()))
    assert message in hexlearn("apply", *arguments.split(), fails=True).stderr


@settings(max_examples=15)
@given(st.text(' !{}[]\\",:=#%é雪a', min_size=1, max_size=8))
def test_any_curators_name_stays_text(name):
    record("T:5 is_a T:1", by=f"x{name}x")
    assert len(diff(OBO, applied(OBO)[0])) == 1
    assert len(diff(FUNCTIONAL, applied(FUNCTIONAL, "edit.ofn")[0])) == 1
