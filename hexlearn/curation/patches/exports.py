"""Write suggestions in the formats that ontology tools apply, in the source's own ids."""

import csv
import math
import re
import shlex
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import count, groupby
from pathlib import Path
from typing import TextIO

from hexlearn.curation.review.sheet import write_sheet
from hexlearn.curation.suggestions import Suggestion
from hexlearn.errors import HexlearnError, Note, tally
from hexlearn.graph.edges import as_pairs
from hexlearn.graph.exporting import (
    obo_clause,
    obo_header,
    obo_id,
    obo_quoted,
    obo_typedef,
    turtle_axiom,
    turtle_literal,
)
from hexlearn.graph.hexgraph import Definition, HexGraph
from hexlearn.io.files import StrPath
from hexlearn.io.outputs import STANDARD_OUTPUT, Output, atomic_text, spreadsheet_text
from hexlearn_ontologies.identifiers import LOCAL_NAMESPACE, OBO_PURL, OWL, RDFS, SKOS, short_id
from hexlearn_ontologies.records import ENTAILED, Metadata

ENDINGS = {"tsv": ".tsv", "robot": ".robot.tsv", "kgcl": ".kgcl", "obo": ".obo", "ttl": ".ttl"}

_TITLES = {"is_a": "Parent", "part_of": "Part of", "disjoint_from": "Disjoint from"}
_PREFIX = re.compile(r"[A-Za-z][\w-]*", re.ASCII)
_IRI_PARTS = re.compile(r"(.*?)([\w.%-]*)", re.ASCII)
_CURIE = re.compile(r"[A-Za-z]\w*:[\w.-]+", re.ASCII)


@dataclass(frozen=True)
class _Patch:
    """The edges that a format is to add and to remove, and the notes on all the other rows."""

    additions: Sequence[Suggestion]
    removals: Sequence[Suggestion]
    metadata: Metadata
    notes: Sequence[Note]

    @property
    def is_thesaurus(self) -> bool:
        return self.metadata.relation("is_a").iri.startswith(SKOS)

    @property
    def labels(self) -> list[str]:
        return sorted({label for row in self.additions for label in (row.source, row.target)})

    @property
    def relations(self) -> list[str]:
        """The added relations that are properties in the source."""
        built_in = {"disjoint_from"} if self.is_thesaurus else {"disjoint_from", "is_a"}
        return sorted({row.relation for row in self.additions} - built_in)


def write_relations(
    rows: Sequence[Suggestion], path: StrPath, format_: str, graph: HexGraph | None = None
) -> tuple[int, list[Note]]:
    """Write the rows that the format may hold. Return their number, and what was left out.

    A rejected row about an existing edge is a removal. Only KGCL can state one, so beside the
    other formats the removals go into a SPARQL update, ``NAME.remove.ru``.
    """
    if format_ == "tsv":
        with atomic_text(path) as stream:
            write_sheet(rows, stream)
        return len(rows), []
    patch = _patch(rows, path, format_, graph)
    with atomic_text(path) as stream:
        _WRITERS[format_](patch, stream)
    notes = list(patch.notes)
    if patch.removals and format_ != "kgcl":
        update = Output(_update_path(path), "infer-relations", copy_word="reviewed")
        with update.replacing(), atomic_text(update.path) as stream:
            _write_update(patch, stream)
        message = f"Wrote {{}} removal(s) to {update.path}, since {format_} can only add."
        notes += [*tally("removals", message, _statements(patch.removals)), *update.notes]
    return len(patch.additions) + len(patch.removals), notes


def apply_command(
    rows: Sequence[Suggestion], path: StrPath, format_: str, graph: HexGraph | None = None
) -> str:
    """Return the command that applies what :func:`write_relations` wrote to a file ONTOLOGY."""
    if format_ == "tsv":
        return ""
    file = f"relations{ENDINGS[format_]}" if path == STANDARD_OUTPUT else str(path)
    if format_ == "kgcl":
        return (
            f"runoak -i simpleobo:ONTOLOGY.obo apply --changes-input {shlex.quote(file)} -o NEW.obo"
        )
    patch, keep_imports = _patch(rows, path, format_, graph), ["--collapse-import-closure", "false"]
    if format_ == "robot":
        prefixes = _robot_template(patch)[1].items()
        words = ["template", "--merge-before", *keep_imports, "--input", "ONTOLOGY"]
        words += [word for name, iri in prefixes for word in ("--prefix", f"{name}: {iri}")]
        words += ["--template", file]
    else:
        words = ["merge", *keep_imports, "--input", "ONTOLOGY", "--input", file]
    if patch.removals:
        words += ["query", "--update", str(_update_path(path))]
    return shlex.join(["robot", *words, "--output", "NEW.owl"])


def _patch(
    rows: Sequence[Suggestion], path: StrPath, format_: str, graph: HexGraph | None
) -> _Patch:
    if rows and not any(row.relation for row in rows):
        raise HexlearnError(
            "These rows are patterns in the data, and co-annotation is not is_a or "
            "disjoint_from. Write them as TSV, mark the true ones in the decision column, "
            f"then run: hexlearn infer-relations --accept relations.tsv --format {format_}"
        )
    metadata, notes, kept = graph.metadata if graph else Metadata(), list[Note](), list(rows)
    is_thesaurus = _Patch((), (), metadata, ()).is_thesaurus

    def leave_out(code: str, what: str, unwanted: Callable[[Suggestion], object]) -> None:
        notes.extend(tally(code, f"Left out {{}} {what}", _statements(filter(unwanted, kept))))
        kept[:] = [row for row in kept if not unwanted(row)]

    leave_out(
        "unaccepted_patterns",
        "pattern(s) in the data that nobody has accepted.",
        lambda row: not row.relation,
    )
    leave_out(
        "kept_edges",
        "existing edge(s) that stay. To remove one, reject it.",
        lambda row: row.existing and row.decision != "reject",
    )
    leave_out(
        "unaccepted_rows",
        "row(s) that are rejected or unsure.",
        lambda row: not row.existing and row.decision not in ("", "accept"),
    )
    if format_ == "kgcl":
        leave_out(
            "kgcl_exclusions",
            "exclusion(s), which KGCL cannot state. ROBOT can.",
            lambda row: row.kind == "exclusion",
        )
    elif path == STANDARD_OUTPUT:
        leave_out(
            "unwritten_removals",
            "removal(s), which need a file of their own. Name a file with -o.",
            lambda row: row.existing,
        )
    if is_thesaurus:
        leave_out(
            "skos_exclusions",
            "exclusion(s), which SKOS cannot state.",
            lambda row: row.kind == "exclusion",
        )
    if is_thesaurus and format_ == "obo":
        message = "OBO has no skos:broader, so {} row(s) are subclass axioms. Use --format ttl."
        notes += tally("skos_as_obo", message, _statements(kept))
    if format_ == "kgcl":
        iris = sorted(
            {end for row in kept for end in (row.source, row.target) if not _CURIE.fullmatch(end)}
        )
        message = (
            "runoak apply fails on IRIs whose prefix it does not know, and {} id(s) are IRIs. "
            "--format ttl has no such limit."
        )
        notes += tally("kgcl_iris", message, iris)
    removals = [row for row in kept if row.existing]
    if graph:
        message = "{} removed edge(s) follow from a logical definition too. Edit that by hand."
        notes += tally("derived_removals", message, _statements(_derived(removals, graph)))
    return _Patch([row for row in kept if not row.existing], removals, metadata, notes)


def _derived(rows: Sequence[Suggestion], graph: HexGraph) -> Iterable[Suggestion]:
    entailed = graph.spell(graph.asserted_implications.by_origin().get(ENTAILED, as_pairs([])))
    for row in rows:
        genus, differentia = graph.definitions.get(graph.index[row.source], Definition((), ()))
        if (
            row.target in genus
            or (row.relation, row.target) in differentia
            or (row.source, row.target) in entailed
        ):
            yield row


def _statements(rows: Iterable[Suggestion]) -> list[str]:
    return [row.statement for row in rows]


def _update_path(path: StrPath) -> Path:
    return Path(path).with_name(f"{Path(path).stem.removesuffix('.robot')}.remove.ru")


def _provenance(row: Suggestion, metadata: Metadata) -> str:
    """Return one line on where a row came from, and who decided it."""
    release = f" for {metadata.name} {metadata.version}" if metadata.version else ""
    stated = not (row.existing or row.confidence is None or math.isnan(row.confidence))
    confidence = f", confidence {row.confidence:.2f}" if stated else ""
    parts = [
        f"{'Doubted' if row.existing else 'Suggested'} by hexlearn{release}{confidence}.",
        row.evidence,
    ]
    if row.decision:
        who, when = row.by and f" by {row.by}", row.date and f" on {row.date}"
        parts += [f"{row.decision.capitalize()}ed{who}{when}.", row.note]
    return " ".join(" ".join(parts).split())


def _write_obo(patch: _Patch, stream: TextIO) -> None:
    """Each term gets a stanza, or pronto would not load the file. The source has their text."""
    metadata, relations = patch.metadata, [name for name in patch.relations if name != "is_a"]
    stream.write(obo_header(metadata, patch.labels, relations))
    ordered = sorted(patch.additions, key=lambda row: (row.source, row.relation, row.target))
    rows_of = {source: list(rows) for source, rows in groupby(ordered, lambda row: row.source)}
    for label in patch.labels:
        stream.write(f"\n[Term]\nid: {obo_id(label)}\n")
        for row in rows_of.get(label, ()):
            comment = obo_quoted(_provenance(row, metadata))
            stream.write(
                f"{obo_clause(row.relation, row.target, metadata)} {{comment={comment}}}\n"
            )
    stream.writelines(obo_typedef(relation, metadata) for relation in relations)


def _write_turtle(patch: _Patch, stream: TextIO) -> None:
    metadata = patch.metadata
    stream.write(f"@prefix owl: <{OWL}> .\n@prefix rdfs: <{RDFS}> .\n@prefix skos: <{SKOS}> .\n\n")
    kind = "skos:Concept" if patch.is_thesaurus else "owl:Class"
    if not patch.is_thesaurus:
        stream.write("[] a owl:Ontology .\n")
        for name in patch.relations:
            stream.write(f"<{metadata.relation(name).iri}> a owl:ObjectProperty .\n")
    stream.writelines(f"<{metadata.expand(label)}> a {kind} .\n" for label in patch.labels)
    for number, row in enumerate(patch.additions, 1):
        source, (predicate, value) = f"<{metadata.expand(row.source)}>", _statement(row, patch)
        stream.write("\n")
        if value.startswith("["):  # the axiom and its annotation share the restriction
            stream.write(f"_:restriction{number} {value[2:-2]} .\n")
            value = f"_:restriction{number}"
        stream.write(
            f"{source} {predicate} {value} .\n"
            f"[] a owl:Axiom ;\n    owl:annotatedSource {source} ;\n"
            f"    owl:annotatedProperty {predicate} ;\n    owl:annotatedTarget {value} ;\n"
            f"    rdfs:comment {turtle_literal(_provenance(row, metadata))} .\n"
        )


def _statement(row: Suggestion, patch: _Patch) -> tuple[str, str]:
    """Return a row's predicate and object, in Turtle."""
    metadata = patch.metadata
    if patch.is_thesaurus:
        predicate = f"<{metadata.relation(row.relation).iri}>"
        return predicate.replace(
            f"<{SKOS}broader>", "skos:broader"
        ), f"<{metadata.expand(row.target)}>"
    predicate, _, value = turtle_axiom(row.relation, row.target, metadata).partition(" ")
    return predicate, value


def _write_update(patch: _Patch, stream: TextIO) -> None:
    """Delete each edge with its annotations, in either direction where RDF may state it so."""
    metadata, operations = patch.metadata, []
    for row in patch.removals:
        source, (predicate, value) = f"<{metadata.expand(row.source)}>", _statement(row, patch)
        forms = [(source, predicate, value)]
        if patch.is_thesaurus or row.kind == "exclusion":
            forms.append((value, predicate.replace("broader", "narrower"), source))
        comment = f"# {' '.join(row.statement.split())}. {_provenance(row, metadata)}\n"
        comment = comment.replace("\\", "/")  # SPARQL reads escapes even in a comment
        for subject, verb, end in forms:
            node, shape = ("?node", f" ?node {end[2:-2]} .") if end.startswith("[") else (end, "")
            axiom = (
                f"?axiom owl:annotatedSource {subject} ; owl:annotatedProperty {verb} ; "
                f"owl:annotatedTarget {node} ; ?key ?value ."
            )
            operations += [
                f"{comment}DELETE {{ ?axiom ?key ?value }} WHERE {{ {axiom}{shape} }}",
                f"DELETE WHERE {{ {subject} {verb} {node} .{shape} }}",
            ]
            comment = ""
    stream.write(f"PREFIX owl: <{OWL}>\nPREFIX rdfs: <{RDFS}>\nPREFIX skos: <{SKOS}>\n\n")
    stream.write(" ;\n".join(operations) + "\n")


def _write_robot(patch: _Patch, stream: TextIO) -> None:
    csv.writer(stream, delimiter="\t", lineterminator="\n").writerows(_robot_template(patch)[0])


def _robot_template(patch: _Patch) -> tuple[list[list[str]], dict[str, str]]:
    """Return a template's rows, and the prefixes that they use. ROBOT cannot parse IRIs there."""
    metadata = patch.metadata
    curies = _Curies(metadata)
    properties = {name: curies.of(metadata.relation(name).iri) for name in patch.relations}
    # A column for a relation that is not used would still make ROBOT look for its property.
    used = [name for name in _TITLES if any(row.relation == name for row in patch.additions)]
    titles, templates = ["ID", "Name", "Target name"], ["ID", "", ""]
    for name in used:
        if patch.is_thesaurus:
            template = f"AI {properties[name]}"
        elif name in properties:
            template = f"SC {properties[name]} some %"
        else:
            template = "SC %" if name == "is_a" else "DC %"
        titles += [_TITLES[name], f"{_TITLES[name]}: evidence"]
        templates += [template, ">A rdfs:comment"]
    rows = []
    for row in patch.additions:
        source, target = (curies.of(metadata.expand(end)) for end in (row.source, row.target))
        cells = [source, *map(spreadsheet_text, (row.source_name, row.target_name))]
        for name in used:
            cells += [target, _provenance(row, metadata)] if name == row.relation else ["", ""]
        rows.append(cells)
    if not properties:
        return [titles, templates, *rows], curies.prefixes
    # Unless a row declares it, ROBOT takes the relation for a data property.
    kind = curies.of(f"{SKOS}Concept") if patch.is_thesaurus else "class"
    declared = () if patch.is_thesaurus else properties.values()
    return [
        [*titles, "Type"],
        [*templates, "TYPE"],
        *([curie, *[""] * (len(titles) - 1), "object property"] for curie in declared),
        *([*cells, kind] for cells in rows),
    ], curies.prefixes


class _Curies:
    """Abbreviates IRIs by the source's prefixes, or else by new ones, and keeps those it used."""

    def __init__(self, metadata: Metadata) -> None:
        usual = {"skos": SKOS, "hexlearn": LOCAL_NAMESPACE}
        offered = {**metadata.prefixes, **metadata.idspaces, **usual}
        self._names = {iri: name for name, iri in offered.items() if _PREFIX.fullmatch(name)}
        self._idspaces = sorted(metadata.idspaces.values(), key=len, reverse=True)
        self.prefixes: dict[str, str] = {}

    def of(self, iri: str) -> str:
        parts = _IRI_PARTS.fullmatch(iri)
        assert parts
        space, name = parts[1], ""
        if iri.startswith(OBO_PURL) and _CURIE.fullmatch(short_id(iri)):
            name = short_id(iri).partition(":")[0]
            space = f"{OBO_PURL}{name}_"
        else:
            fitting = (
                one for one in self._idspaces if iri.startswith(one) and len(one) > len(space)
            )
            space = next(fitting, space)
        words = re.findall(r"[A-Za-z]\w*", space, re.ASCII)
        stem = name or self._names.get(space) or (words[-1] if words else "ns")
        candidates = (f"{stem}{number or ''}" for number in count())
        name = next(
            each
            for each in candidates
            if self.prefixes.get(each, space) == space
            and each not in ("owl", "rdf", "rdfs", "xsd", "http", "https", "urn")
        )
        self.prefixes[name] = space
        return f"{name}:{iri.removeprefix(space)}"


def _write_kgcl(patch: _Patch, stream: TextIO) -> None:
    metadata = patch.metadata

    def spell(key: str, iri: str) -> str:
        return key if _CURIE.fullmatch(key) else f"<{iri}>"

    for verb, rows in (("create", patch.additions), ("delete", patch.removals)):
        for row in rows:
            if row.relation in ("is_a", ENTAILED):
                predicate = "skos:broader" if patch.is_thesaurus else "rdfs:subClassOf"
            else:
                key, iri = metadata.relation(row.relation)
                # OAK knows an OBO file's own relation only by its bare id.
                predicate = key if iri.endswith(f"#{key}") else spell(short_id(iri), iri)
            source, target = (spell(end, metadata.expand(end)) for end in (row.source, row.target))
            stream.write(f"{verb} edge {source} {predicate} {target}\n")


_WRITERS = {"robot": _write_robot, "kgcl": _write_kgcl, "obo": _write_obo, "ttl": _write_turtle}
