"""A patch in the Knowledge Graph Change Language, which OAK's ``runoak`` applies."""

from hexlearn.curation.patches.patch import Patch
from hexlearn_ontologies.identifiers import CURIE, short_id
from hexlearn_ontologies.records import SUBCLASS


def fit(patch: Patch) -> Patch:
    """Leave out the exclusions, and warn of the ids that OAK may not take."""
    patch = patch.without(
        lambda row: row.kind == "exclusion",
        "kgcl_exclusions",
        "Left out {} exclusion[|s], which KGCL cannot state. ROBOT can.",
    )
    ends = {end for row in patch.rows for end in (row.source, row.target)}
    return patch.noting(
        "kgcl_iris",
        "runoak apply fails on IRIs whose prefix it does not know, and {} id[ is an IRI|s are IRIs]"
        ". --format ttl has no such limit.",
        sorted(end for end in ends if not CURIE.fullmatch(end)),
    )


def text(patch: Patch) -> str:
    """Return a line for each addition, then for each removal."""
    metadata, lines = patch.metadata, []
    for verb, rows in (("create", patch.additions), ("delete", patch.removals)):
        for row in rows:
            if row.relation in SUBCLASS:
                predicate = "skos:broader" if patch.is_thesaurus else "rdfs:subClassOf"
            else:
                key, iri = metadata.relation(row.relation)
                # OAK knows an OBO file's own relation only by its bare id.
                predicate = key if iri.endswith(f"#{key}") else _spell(short_id(iri), iri)
            source, target = (_spell(end, metadata.expand(end)) for end in (row.source, row.target))
            lines.append(f"{verb} edge {source} {predicate} {target}\n")
    return "".join(lines)


def command(patch: Patch, file: str, update: str | None) -> list[str]:
    """Return the words that apply the file to ONTOLOGY.obo."""
    source = "simpleobo:ONTOLOGY.obo"
    return ["runoak", "-i", source, "apply", "--changes-input", file, "-o", "NEW.obo"]


def _spell(key: str, iri: str) -> str:
    return key if CURIE.fullmatch(key) else f"<{iri}>"
