"""Predictions as GO annotations: GAF 2.2, with the evidence code IEA."""

import re
from datetime import date

import numpy as np
from numpy.typing import NDArray

from hexlearn.encoders.inputs import InstanceInputs
from hexlearn.errors import HexlearnError, Note, tally
from hexlearn.graph.hexgraph import HexGraph
from hexlearn.io.files import StrPath
from hexlearn.io.outputs import atomic_text
from hexlearn.predicting.predictor import Counts, PredictionSummary, Predictor

# Each aspect's namespace, and GO's default relation for it.
_ASPECTS = {
    "molecular_function": ("F", "enables"),
    "biological_process": ("P", "involved_in"),
    "cellular_component": ("C", "located_in"),
}
_COMPLEX = "GO:0032991"
_UNIDENTIFIED_TAXON = 32644
_UNIPROT = re.compile(r"(?:sp|tr)\|([^|]+)\|?(\S*)")
_PREFIXED = re.compile(r"([A-Za-z][\w.-]*):(\S+)")


def write_gaf(predictor: Predictor, path: StrPath) -> PredictionSummary:
    """Write an annotation for each predicted term below the roots."""
    model, taxon, today = predictor.model, predictor.options.taxon, date.today()
    terms, counts, lines = model.graph.terms, Counts(predictor), 0
    has_aspect = np.array([term.namespace in _ASPECTS for term in terms])
    if not has_aspect.any():
        raise HexlearnError(
            f"A GAF file holds GO terms, and none of the model's labels is in {', '.join(_ASPECTS)}"
            ". Use --format tsv or wide."
        )
    complexes, strangers = _complexes(model.graph), set[str]()
    proteins = isinstance(model.inputs, InstanceInputs) and "protein" in model.inputs.columns.holds
    ending = [
        *(
            "",
            "",
            "protein" if proteins else "gene_product",
            f"taxon:{taxon or _UNIDENTIFIED_TAXON}",
        ),
        *(f"{today:%Y%m%d}", "hexlearn", "", ""),
    ]
    with atomic_text(path) as stream:
        stream.write(f"!gaf-version: 2.2\n!generated-by: hexlearn\n!date-generated: {today}\n")
        for listed in predictor.calls():
            counts.add(listed)
            calls = listed.best.only(~model.roots[listed.best.labels])
            strangers |= {terms[label].id for label in calls.labels[~has_aspect[calls.labels]]}
            calls, products = calls.only(has_aspect[calls.labels]), [*map(_product, listed.ids)]
            for row, label in zip(calls.rows.tolist(), calls.labels.tolist(), strict=True):
                aspect, relation = _ASPECTS[terms[label].namespace]
                relation = "part_of" if complexes[label] else relation
                middle = relation, terms[label].id, "hexlearn:prediction", "IEA", "", aspect
                stream.write("\t".join([*products[row], *middle, *ending]) + "\n")
            lines += len(calls.rows)
    summary = counts.summary()
    notes = tally("gaf_no_aspect", "Left out {} label(s) in no aspect of GO.", sorted(strangers))
    if taxon is None:
        message = (
            f"Wrote taxon:{_UNIDENTIFIED_TAXON}, 'unidentified'. Name the species with --taxon."
        )
        notes.append(Note("gaf_no_taxon", 1, message))
    return PredictionSummary(summary.rows, summary.predicted, lines, (*summary.notes, *notes))


def _complexes(graph: HexGraph) -> NDArray[np.bool_]:
    """Return the protein-containing complexes, which a gene product is part of and not in."""
    return graph.ancestors @ (np.array(graph.labels) == _COMPLEX)


def _product(id_: str) -> tuple[str, str, str]:
    """Return a gene product's database, id and symbol.

    >>> _product("sp|P69905|HBA_HUMAN"), _product("SGD:S000000062")[0], _product("YAL067C")[0]
    (('UniProtKB', 'P69905', 'HBA_HUMAN'), 'SGD', 'local')
    """
    id_ = " ".join(id_.split())  # GAF has no quoting for a tab or a line break
    if found := _UNIPROT.fullmatch(id_):
        return "UniProtKB", found[1], found[2] or found[1]
    if found := _PREFIXED.fullmatch(id_):
        return found[1], found[2], found[2]
    return "local", id_, id_
