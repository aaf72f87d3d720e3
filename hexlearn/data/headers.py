"""The column names that say what a column is, as `name_key` spells them."""

import re

from hexlearn.io.cells import name_key
from hexlearn.io.layouts import layout_names

ID_NAMES = (
    *("id", "ids", "entryid", "instanceid", "sampleid", "proteinid", "geneid", "targetid"),
    *("docid", "documentid", "rowid", "identifier", "uid", "uuid", "accession", "accessions"),
    *("dbobjectid", "uniprot", "uniprotid", "pmid"),
)
"""Best first. Such a column is never a feature."""

INDEX_NAMES = ("index", "row", "indexlevel0", "unnamed:0", "")
"""What pandas and R call the numbers of their rows."""

POSSIBLE_ID_NAMES = (
    *("entry", "protein", "proteins", "gene", "genes", "orf", "sample", "instance", "name"),
    *("names", "key", "keys", "symbol", "target", "patient", "subject", "sku", "barcode"),
    *INDEX_NAMES,
)
"""Ids if their values look like ids."""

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

KNOWN_NAMES = {*ID_NAMES, *POSSIBLE_ID_NAMES, *POSSIBLE_LABEL_NAMES, *TEXT_NAMES} - {""}
KNOWN_NAMES |= {
    a + b for a in ("label", "term", "goterm", "goid", "labelid", "termid") for b in ("", "s")
}
KNOWN_NAMES |= layout_names("annotations", "id", "labels")


def is_id_name(name: str) -> bool:
    """Return whether a name reads as ``patient_id`` or ``PatientID`` does."""
    return bool(re.search(r"[\s_.-](?i:id)$|[a-z]I[dD]$", name))


def is_label_name(name: str) -> bool:
    """Return whether a name is ``labels`` or the like, perhaps numbered as in ``label 2``."""
    pattern = r"((label|term)(id)?s?|go(term|id)s?|geneontologyids)(\(?\d+\)?)?"
    return bool(re.fullmatch(pattern, name_key(name)))


def without_label_prefix(name: str) -> str:
    """Return ``dog`` for ``label_dog``, and any other name as it is."""
    return re.sub(r"(?i)^(?:labels?|cats)[\s_.:=-]+(?=.)", "", name)
