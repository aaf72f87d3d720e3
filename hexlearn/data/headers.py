"""The column names that say what a column is, as `name_key` spells them."""

import re

from hexlearn.io.cells import name_key

ID_NAMES = (
    *("id", "ids", "entryid", "instanceid", "sampleid", "proteinid", "geneid", "targetid"),
    *("docid", "documentid", "rowid", "identifier", "uid", "uuid", "accession", "accessions"),
    *("dbobjectid", "uniprot", "uniprotid", "pmid"),
)
"""Best first. Such a column is never a feature."""

POSSIBLE_ID_NAMES = (
    *("entry", "protein", "proteins", "gene", "genes", "orf", "sample", "instance", "name"),
    *("names", "key", "keys", "symbol", "target", "index", "row", "indexlevel0", "unnamed:0", ""),
)
"""Ids if their values look like ids."""

LABEL_NAMES = (
    *("labels", "label", "labelids", "labelid", "terms", "term", "termids", "termid"),
    *("goterms", "goterm", "goids", "goid", "geneontologyids"),
)

POSSIBLE_LABEL_NAMES = (
    *("classes", "class", "tags", "tag", "targets", "target", "annotations", "annotation"),
    *("categories", "category", "topics", "topic", "classid", "categoryid", "go", "y"),
)
"""Labels if nothing else is, or if they hold labels of the graph."""

SEQUENCE_NAMES = ("sequence", "sequences", "seq", "peptide")
TEXT_NAMES = ("text", "texts", "sentence", "abstract", *SEQUENCE_NAMES)
"""Text or sequences, unless they hold numbers."""

POSSIBLE_TEXT_NAMES = (
    *("title", "headline", "body", "content", "description", "summary", "review", "comment"),
    *("message", "question", "query", "tweet"),
)
"""Text if most of their cells differ, however short those are."""

EVIDENCE_NAMES = ("evidence", "evidencecode")
QUALIFIER_NAMES = ("qualifier",)

KNOWN_NAMES = frozenset(
    {*ID_NAMES, *POSSIBLE_ID_NAMES, *LABEL_NAMES, *POSSIBLE_LABEL_NAMES, *TEXT_NAMES} - {""}
)


def is_id_name(name: str) -> bool:
    """Return whether a name reads as ``patient_id`` or ``PatientID`` does."""
    return bool(re.search(r"[\s_.-](?i:id)$|[a-z]I[dD]$", name))


def is_label_name(name: str) -> bool:
    """Return whether a name is ``labels`` or the like, perhaps numbered as in ``label 2``."""
    return re.sub(r"\(?\d+\)?$", "", name_key(name)) in LABEL_NAMES


def without_label_prefix(name: str) -> str:
    """Return ``dog`` for ``label_dog``, and any other name as it is."""
    return re.sub(r"(?i)^labels?[\s_.:=-]+(?=.)", "", name)
