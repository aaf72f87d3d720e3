"""How ids and relations are spelled, so that every format agrees."""

import re
from urllib.parse import quote, unquote

OBO_PURL = "http://purl.obolibrary.org/obo/"
OWL = "http://www.w3.org/2002/07/owl#"
RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
RDFS = "http://www.w3.org/2000/01/rdf-schema#"
SKOS = "http://www.w3.org/2004/02/skos/core#"
XSD = "http://www.w3.org/2001/XMLSchema#"
LOCAL_NAMESPACE = "urn:hexlearn:"
"""Where exports put an id that is neither an IRI nor an OBO id, such as ``01.02``."""

LOCAL_BASE = "http://hexlearn.invalid/"
"""What a relative IRI is resolved against in a file that names no base."""

CURIE = re.compile(r"[A-Za-z]\w*:[\w.-]+", re.ASCII)
"""An id that other tools read as a prefix and a local name."""

_OBO_TERM = re.compile(r"https?://purl\.obolibrary\.org/obo/([^/#]+)_([^/#_]+)")
_OBO_ID = re.compile(r"([A-Za-z]\w*):([A-Za-z0-9.-]+)", re.ASCII)
_IRI = re.compile(r'([a-z][a-z0-9+.-]*://|urn:)[^\x00-\x20<>"{}|^`\\]+')
_PART_OF_IDS = ("BFO:0000050", "OBO_REL:part_of")
_SPELLINGS = {
    "isa": "is_a",
    "subclassof": "is_a",
    "broader": "is_a",
    "116680003": "is_a",  # SNOMED CT
    "partof": "part_of",
    "ispartof": "part_of",
}

USUAL_NAMES = {
    "BFO:0000051": "has_part",
    "BFO:0000066": "occurs_in",
    "RO:0000053": "has_characteristic",
    "RO:0001025": "located_in",
    "RO:0002131": "overlaps",
    "RO:0002162": "in_taxon",
    "RO:0002202": "develops_from",
    "RO:0002203": "develops_into",
    "RO:0002211": "regulates",
    "RO:0002212": "negatively_regulates",
    "RO:0002213": "positively_regulates",
    "RO:0002215": "capable_of",
    "RO:0002604": "is_opposite_of",
}
"""Words for the OBO Relation Ontology's common relations, which an editors' file leaves unnamed."""


def short_id(iri: str) -> str:
    """Return an OBO PURL as its short id, and any other id as it is."""
    if iri.startswith(LOCAL_NAMESPACE):
        return unquote(iri.removeprefix(LOCAL_NAMESPACE))
    if iri.startswith(LOCAL_BASE):
        return iri.removeprefix(LOCAL_BASE).removeprefix("#")
    match = _OBO_TERM.fullmatch(iri)
    return f"{match[1]}:{match[2]}" if match else iri


def full_iri(key: str) -> str:
    """Return an IRI for which :func:`short_id` gives ``key``."""
    if match := _OBO_ID.fullmatch(key):
        return f"{OBO_PURL}{match[1]}_{match[2]}"
    return key if _IRI.fullmatch(key) else LOCAL_NAMESPACE + quote(key, safe="")


def local_name(iri: str) -> str:
    """Return the last part of an IRI."""
    return re.split("[/#]", iri.rstrip("/#"))[-1]


def relation_name(relation: str, label: str = "") -> str:
    """Return the word by which ``--relations`` knows a relation, such as ``part_of``."""
    if short_id(relation) in _PART_OF_IDS:
        return "part_of"
    word = local_name(short_id(relation))
    for spelling in (word.rpartition(":")[2], label):
        if known := _SPELLINGS.get(re.sub(r"[\s_-]", "", spelling.lower())):
            return known
    return "_".join((label if ":" in word and label else word).split())


def ontology_name(identifier: str) -> str:
    """Return ``pato`` for that ontology's IRI, for that of a variant, or for its OBO header id."""
    if identifier.startswith(OBO_PURL) or "://" not in identifier:
        identifier = identifier.removeprefix(OBO_PURL).removeprefix("subsets/").partition("/")[0]
    identifier = re.sub(r"(?i)(?<=\w)/ontology(\.\w+)?[/#]?$", "", identifier)  # that names nothing
    variant = r"([-_](basic|base|simple|edit|full|xp))?(\.(owl|obo|ofn|json|ttl|rdf))*$"
    return re.sub(variant, "", local_name(identifier))
