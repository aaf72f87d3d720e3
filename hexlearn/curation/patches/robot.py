"""A patch as a ROBOT template, and the ``robot`` commands that apply a file."""

import csv
import io
import re
from itertools import count

from hexlearn.curation.patches.patch import Patch
from hexlearn.io.outputs import spreadsheet_text
from hexlearn_ontologies.identifiers import CURIE, LOCAL_NAMESPACE, OBO_PURL, SKOS, short_id
from hexlearn_ontologies.records import DISJOINT, Metadata

_TITLES = {"is_a": "Parent", "part_of": "Part of", DISJOINT: "Disjoint from"}
_PREFIX = re.compile(r"[A-Za-z][\w-]*", re.ASCII)
_IRI_PARTS = re.compile(r"(.*?)([\w.%-]*)", re.ASCII)
_SOURCE = ("--collapse-import-closure", "false", "--input", "ONTOLOGY")


def text(patch: Patch) -> str:
    """Return the template."""
    stream = io.StringIO()
    csv.writer(stream, delimiter="\t", lineterminator="\n").writerows(_template(patch)[0])
    return stream.getvalue()


def template_command(patch: Patch, file: str, update: str | None) -> list[str]:
    """Return the words that apply a template, then any SPARQL update, to ONTOLOGY."""
    prefixes = _template(patch)[1].items()
    options = [word for name, iri in prefixes for word in ("--prefix", f"{name}: {iri}")]
    return _robot(["template", "--merge-before", *_SOURCE, *options, "--template", file], update)


def merge_command(patch: Patch, file: str, update: str | None) -> list[str]:
    """Return the words that merge an ontology, then apply any SPARQL update, into ONTOLOGY."""
    return _robot(["merge", *_SOURCE, "--input", file], update)


def _robot(words: list[str], update: str | None) -> list[str]:
    removing = ["query", "--update", update] if update else []
    return ["robot", *words, *removing, "--output", "NEW.owl"]


def _template(patch: Patch) -> tuple[list[list[str]], dict[str, str]]:
    """Return a template's rows, and the prefixes that they use. ROBOT cannot parse IRIs there."""
    metadata = patch.metadata
    curies = _Curies(metadata)
    # A column for a relation that is not used would still make ROBOT look for its property.
    used = [name for name in _TITLES if any(row.relation == name for row in patch.additions)]
    built_in = (DISJOINT,) if patch.is_thesaurus else (DISJOINT, "is_a")
    properties = {n: curies.of(metadata.relation(n).iri) for n in used if n not in built_in}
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
            cells += [target, patch.provenance(row)] if name == row.relation else ["", ""]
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
        if iri.startswith(OBO_PURL) and CURIE.fullmatch(short_id(iri)):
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
