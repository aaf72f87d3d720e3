"""Predictions as a table: a line for each label of an instance, or for each instance."""

import numpy as np

from hexlearn.graph.lookup import display_name
from hexlearn.io.files import StrPath
from hexlearn.io.outputs import atomic_text, spreadsheet_id, spreadsheet_text
from hexlearn.model.terms import TermModel
from hexlearn.predicting.cells import cells, lines, spans
from hexlearn.predicting.explain import Explainer
from hexlearn.predicting.predictor import Counts, PredictionSummary, Predictor

COLUMNS = ("id", "label", "name", "score", "predicted", "namespace", "unusual")
WIDE_COLUMNS = ("id", "labels", "names", "scores", "unusual")


def write_table(predictor: Predictor, path: StrPath) -> PredictionSummary:
    """Write each row's best labels, or its most specific calls, by falling score."""
    model, rows, options = predictor.model, predictor.rows, predictor.options
    explainer = Explainer(model, rows) if options.explain else None
    if isinstance(model, TermModel) and not (options.raw or options.specific):
        return _write_placements(predictor, path)
    terms, counts = model.graph.terms, Counts(predictor)
    (names, namespaces), spelled = np.empty((2, len(terms)), object), np.zeros(len(terms), bool)
    reasons = np.full(len(rows.ids), "", object)
    reasons[[*rows.unusual]] = [cells(spreadsheet_text(why)) for why in rows.unusual.values()]
    with atomic_text(path) as stream:
        stream.write(cells(*COLUMNS, *(Explainer.COLUMNS if explainer else ())) + "\n")
        for listed in predictor.calls() if options.specific else predictor.best():
            best, flags = listed.best, listed.best.predicted()
            for label in np.unique(best.labels[~spelled[best.labels]]).tolist():
                term, spelled[label] = terms[label], True
                names[label] = cells(spreadsheet_id(term.id), spreadsheet_text(term.name))
                namespaces[label] = cells(spreadsheet_text(term.namespace))
            columns = [names[best.labels], best.scores, flags, namespaces[best.labels]]
            columns += [reasons[listed.start + best.rows]]
            columns += [explainer(listed)] if explainer else []
            layout = "\t%s\t%.6g\t%d" + "\t%s" * (len(columns) - 3) + "\n"
            ids = [*map(spreadsheet_id, listed.ids)]
            stream.writelines(lines(ids, best.rows, layout, columns))
            counts.add(listed, None if options.specific else flags)
    return counts.summary()


def write_wide(predictor: Predictor, path: StrPath) -> PredictionSummary:
    """Write a line for each instance, with its predicted labels in one cell."""
    terms, counts = predictor.model.graph.terms, Counts(predictor)
    with atomic_text(path) as stream:
        stream.write(cells(*WIDE_COLUMNS) + "\n")
        for listed in predictor.calls():
            best = listed.best
            for line, span in enumerate(spans(best.rows, len(listed.ids))):
                called = [terms[label] for label in best.labels[span].tolist()]
                parts = (
                    spreadsheet_id(";".join(term.id for term in called)),
                    spreadsheet_text(";".join(display_name(t).replace(";", ",") for t in called)),
                    ";".join(f"{score:.3g}" for score in best.scores[span].tolist()),
                    spreadsheet_text(predictor.rows.unusual.get(listed.start + line, "")),
                )
                stream.write(cells(spreadsheet_id(listed.ids[line]), *parts) + "\n")
            counts.add(listed)
    return counts.summary()


def write_stanzas(predictor: Predictor, path: StrPath) -> PredictionSummary:
    """Write an OBO stanza for each new term that has a place."""
    return _write_placements(predictor, path, as_stanzas=True)


def _write_placements(
    predictor: Predictor, path: StrPath, as_stanzas: bool = False
) -> PredictionSummary:
    from hexlearn.curation.placing.table import PlacedRequests

    options = predictor.options
    requests = PlacedRequests(predictor.model, predictor.rows.terms, predictor.progress)
    if as_stanzas:
        placed = requests.write_stanzas(path)
    else:
        placed = requests.write_table(path, options.top_k, options.min_score)
    counts = placed.rows, placed.predicted, placed.listed
    return PredictionSummary(*counts, placed.notes, placed.sentences, {"new_terms": placed.records})
