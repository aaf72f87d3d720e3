"""Predictions as GO annotations: GAF 2.2, with the evidence code IEA."""

import re
from datetime import date
from typing import NamedTuple

import numpy as np

from hexlearn.errors import HexlearnError, Note, tally
from hexlearn.io.files import StrPath
from hexlearn.io.outputs import atomic_text, spreadsheet_id
from hexlearn.model.classifier import Classifier
from hexlearn.model.trained import Model
from hexlearn.predicting.predictor import Counts, PredictionOptions, PredictionSummary, Predictor

# Each aspect's namespace, and GO's default relation for it.
_ASPECTS = {
    "molecular_function": ("F", "enables"),
    "biological_process": ("P", "involved_in"),
    "cellular_component": ("C", "located_in"),
}
_COMPLEX, _PROTEIN_BINDING = "GO:0032991", "GO:0005515"
# What stands in a required column until the user says more.
_UNIDENTIFIED_TAXON, _NO_DATABASE, _NO_REFERENCE = 32644, "local", "GO_REF:0000000"

_PREFIX = r"[A-Za-z][\w.-]*"
_REFERENCE = r"GO_REF:\d{7}|PMID:\d+|DOI:10\.\d+/[^\s|]+"
_UNIPROT_HEADER = re.compile(r"(?:sp|tr)\|([^|]+)\|?([^|\s]*)")
_UNIPROT = re.compile(r"([OPQ]\d[A-Z\d]{3}\d|[A-NR-Z]\d(?:[A-Z][A-Z\d]{2}\d){1,2})(-\d+)?")
_OTHER_ACCESSIONS = {"RefSeq": r"[ANWXY]P_\d+(\.\d+)?", "ENSEMBL": r"ENS[A-Z]*[GPT]\d{11}(\.\d+)?"}


class Product(NamedTuple):
    """Columns 1, 2, 3 and 17."""

    database: str
    id: str
    symbol: str
    form: str = ""


def check_gaf(model: Model, options: PredictionOptions) -> None:
    """Refuse a model or options from which no valid file could be written."""
    if not any(term.namespace in _ASPECTS for term in model.graph.terms):
        raise HexlearnError(
            f"A GAF file holds GO terms, and none of the model's labels is in {', '.join(_ASPECTS)}"
            ". Use --format tsv or wide."
        )
    if options.database is not None and not re.fullmatch(_PREFIX, options.database):
        raise HexlearnError(
            f"--database {options.database!r} is no prefix. Give one that GO has registered, such "
            "as UniProtKB, SGD or RefSeq."
        )
    references = [] if options.reference is None else options.reference.split("|")
    if not all(re.fullmatch(_REFERENCE, each) for each in references):
        raise HexlearnError(
            f"--reference {options.reference!r} cannot stand in a GAF file. Write it as "
            "PMID:1234567, DOI:10.1000/abc or GO_REF:0000001."
        )


def write_gaf(predictor: Predictor, path: StrPath) -> PredictionSummary:
    """Write an annotation for each predicted term below the roots."""
    model, options, today = predictor.model, predictor.options, date.today()
    check_gaf(model, options)
    terms, labels, counts = model.graph.terms, np.array(model.graph.labels), Counts(predictor)
    has_aspect = np.array([term.namespace in _ASPECTS for term in terms])
    # A gene product is part of a complex, and not located in it.
    complexes = model.graph.ancestors @ (labels == _COMPLEX)
    proteins = isinstance(model, Classifier) and "protein" in model.inputs.columns.holds
    reference, taxon = options.reference or _NO_REFERENCE, options.taxon or _UNIDENTIFIED_TAXON
    kind = "protein" if proteins else "gene_product"
    ending = "", "", kind, f"taxon:{taxon}", f"{today:%Y%m%d}", "hexlearn", ""
    lines, strangers, binders, unplaced = 0, set[str](), list[str](), dict[str, None]()
    with atomic_text(path) as stream:
        stream.write(f"!gaf-version: 2.2\n!generated-by: hexlearn\n!date-generated: {today}\n")
        for listed in predictor.calls():
            counts.add(listed)
            calls = listed.best.only(~model.roots[listed.best.labels])
            strangers |= set(labels[calls.labels[~has_aspect[calls.labels]]].tolist())
            binding = labels[calls.labels] == _PROTEIN_BINDING
            binders += [listed.ids[row] for row in calls.rows[binding]]
            calls = calls.only(has_aspect[calls.labels] & ~binding)
            products = [product_of(id_, options.database) for id_ in listed.ids]
            for row, label in zip(calls.rows.tolist(), calls.labels.tolist(), strict=True):
                (aspect, relation), product = _ASPECTS[terms[label].namespace], products[row]
                relation = "part_of" if complexes[label] else relation
                middle = relation, terms[label].id, reference, "IEA", "", aspect
                stream.write("\t".join([*product[:3], *middle, *ending, product.form]) + "\n")
                if product.database == _NO_DATABASE and not options.database:
                    unplaced[product.id] = None
            lines += len(calls.rows)
    summary = counts.summary()
    notes = (
        *summary.notes,
        *tally("gaf_no_aspect", "Left out {} label[|s] in no aspect of GO.", sorted(strangers)),
        *tally(
            "gaf_protein_binding",
            "Left out 'protein binding' for {} row[|s]: GO accepts it only from experiments.",
            binders,
        ),
        *_placeholder_notes(options, [*unplaced]),
    )
    return PredictionSummary(summary.rows, summary.predicted, lines, notes)


def product_of(id_: str, database: str | None = None) -> Product:
    """Return the gene product that a row's id names.

    >>> tuple(product_of("sp|P69905-2|HBA_HUMAN"))
    ('UniProtKB', 'P69905', 'HBA_HUMAN', 'UniProtKB:P69905-2')
    >>> [product_of(id_).database for id_ in ("P69905", "SGD:S000000062", "NP_1.1", "YAL067C")]
    ['UniProtKB', 'SGD', 'RefSeq', 'local']
    """
    own, symbol = None, ""
    if header := _UNIPROT_HEADER.match(id_):
        own, (id_, symbol) = "UniProtKB", header.groups()
    elif (prefixed := re.fullmatch(rf"({_PREFIX}):(\S+)", id_)) and database in (None, prefixed[1]):
        # MGI's ids have the prefix twice: MGI:MGI:97490.
        own, id_ = prefixed[1], id_ if re.fullmatch(r"MGI:\d+", id_) else prefixed[2]
    id_ = re.sub(r"[\s|]+", "_", id_)  # a pipe would part two values, and a tab two columns
    accession = _UNIPROT.fullmatch(id_)
    known = (name for name, pattern in _OTHER_ACCESSIONS.items() if re.fullmatch(pattern, id_))
    database = database or own or ("UniProtKB" if accession else next(known, _NO_DATABASE))
    if database == "UniProtKB" and accession and accession[2]:
        return Product(database, accession[1], symbol or accession[1], f"{database}:{id_}")
    return Product(database, *map(spreadsheet_id, (id_, symbol or id_)))


def _placeholder_notes(options: PredictionOptions, unplaced: list[str]) -> list[Note]:
    message = (
        f"Wrote the database '{_NO_DATABASE}' for {{}} id[|s]. GO accepts only a registered one: "
        "name it with --database."
    )
    notes = tally("gaf_no_database", message, unplaced)
    if options.reference is None:
        message = f"Wrote the placeholder {_NO_REFERENCE}. Cite your method with --reference."
        notes.append(Note("gaf_no_reference", 1, message))
    if options.taxon is None:
        message = (
            f"Wrote taxon:{_UNIDENTIFIED_TAXON}, 'unidentified'. Name the species with --taxon."
        )
        notes.append(Note("gaf_no_taxon", 1, message))
    return notes
