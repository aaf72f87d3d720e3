"""Build a HEX graph from ontologies, edge lists or labelled data."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import compress
from os import PathLike
from typing import Any

import numpy as np

from hexlearn.errors import HexlearnError, file_error, tally
from hexlearn.graph import assumptions
from hexlearn.graph.assembly import as_records, assemble, merge, respell
from hexlearn.graph.edges import Edges, pair_keys
from hexlearn.graph.hexgraph import HexGraph
from hexlearn.graph.lookup import LabelFinder
from hexlearn.graph.mining import MIN_CONFIDENCE, MIN_SUPPORT, indicators, mine_ontology
from hexlearn.graph.recipe import Recipe
from hexlearn.io.cells import fold
from hexlearn.io.files import StrPath
from hexlearn.io.formats import FileFormat, sniff
from hexlearn.io.options import NO_OPTIONS, ReadOptions
from hexlearn.progress import SILENT, Progress
from hexlearn_ontologies.reading import (
    ONTOLOGY_KINDS,
    catalog_note,
    read_imports,
    read_object,
    read_ontology,
)
from hexlearn_ontologies.records import Logic, Ontology, Term, is_named

_EXCLUSIONS = ("declared", "siblings", "cooccurrence", "none")


def build_hex(
    source: Any = (),
    *,
    relations: str | Iterable[str] | None = None,
    namespace: str | Iterable[str] | None = None,
    root: str | Iterable[str] | None = None,
    exclusions: str | None = None,
    cross_namespace: bool = False,
    strict: bool = False,
    from_cooccurrence: bool = False,
    data: StrPath | Sequence[StrPath] | None = None,
    labels: StrPath | None = None,
    evidence: str = "experimental",
    add_labels: bool = False,
    min_support: int | None = None,
    min_confidence: float | None = None,
    catalog: StrPath | None = None,
    reason: bool = False,
    reading: ReadOptions = NO_OPTIONS,
    progress: Progress = SILENT,
) -> HexGraph:
    """Build a HEX graph. Its ``notes`` count whatever was dropped, merged or made up.

    Args:
        source: A path, a ``pronto.Ontology``, an ``rdflib.Graph``, a ``networkx.DiGraph`` with
            edges from child to parent, or a ``HexGraph``; or a list of these, which are merged.
        relations: The relations that are implications; by default ``is_a`` and ``part_of``.
        namespace: Keep only this namespace, or these.
        root: Keep only this term, or these, and all below.
        exclusions: ``declared`` or ``none``; or ``siblings`` or ``cooccurrence``, which add to
            the declared ones. The default is ``siblings``, or ``cooccurrence`` for a mined graph.
        cross_namespace: Keep ``part_of`` edges between two namespaces.
        strict: Raise an error for an exclusion that makes a label impossible, and do not drop it.
        from_cooccurrence: The sources are labelled data, and the graph is mined from them.
        data: Labelled data, to mine exclusions from. Those that it contradicts are dropped.
        labels: A separate file of labels or annotations, with ``data`` or alone.
        evidence: The annotations that count: ``experimental``, ``all``, or evidence codes.
        add_labels: Add the data's labels that the sources lack, with no parent.
        min_support: The instances that a mined edge needs; by default 5.
        min_confidence: The least P(parent | child) of a mined implication; by default 1.
        catalog: An XML catalogue, which maps the sources' imports to local files.
        reason: Add the implications that the logical definitions entail.
        reading: How to read the tables among the sources and the data.
        progress: For the command line's own use.

    >>> import networkx
    >>> build_hex(networkx.DiGraph([("cat", "pet"), ("dog", "pet")])).exclusions
    (('cat', 'dog'),)
    """
    sources, data_files = _as_list(source), _as_list(data)
    if from_cooccurrence:
        sources, data_files = [], [*sources, *data_files]
        exclusions = exclusions or "cooccurrence"
    elif exclusions == "cooccurrence" and not (data_files or labels):
        data_files = [one for one in sources if _is_path(one) and sniff(one) is FileFormat.ARFF]
    if not all(map(_is_path, data_files)):
        raise HexlearnError("Labelled data is read from files. Pass their paths.")
    has_data = bool(data_files or labels)
    _check_request(bool(sources), has_data, from_cooccurrence, exclusions)
    _check_thresholds(min_support, min_confidence, from_cooccurrence, exclusions)
    # With no other data, the options that name labels can only be about the sources.
    spell_paths = bool(reading.label_columns or reading.levels) and not has_data
    has_table = any(_is_path(one) and sniff(one) not in ONTOLOGY_KINDS for one in sources)
    ignored = {
        "--min-confidence": min_confidence and not from_cooccurrence,
        "--evidence": evidence != "experimental" and not has_data,
        "--ignore-column": reading.ignore_columns and not (has_data or has_table),
        "--parent-column": reading.parent_columns and (spell_paths or not has_table),
        "--feature-column": reading.feature_columns and not (has_data or spell_paths),
    }
    min_support, min_confidence = min_support or MIN_SUPPORT, min_confidence or MIN_CONFIDENCE
    if from_cooccurrence and (relations or namespace):
        raise HexlearnError("A mined graph has no --relations and no --namespace. Leave them out.")
    if from_cooccurrence and (catalog or reason):
        raise HexlearnError(
            "A mined graph has no imports and no axioms. Leave out --catalog and --reason."
        )
    if add_labels and not has_data:
        raise HexlearnError("--add-labels needs labelled data. Add --data FILE.")

    ontologies = _read_sources(sources, exclusions is None, spell_paths, catalog, reading, progress)
    reading = reading.for_data() if has_data else reading
    if add_labels and ontologies:
        ontologies[-1] = _with_labels_of(data_files, labels, evidence, reading, ontologies)
    if from_cooccurrence:
        with progress.task("Mining the labels"):
            from hexlearn.data.loading import read_full_label_sets

            label_sets = read_full_label_sets(
                data_files, labels=labels, evidence=evidence, reading=reading
            )
            names = sorted({name for row in label_sets.labels for name in row})
            seen = indicators(label_sets.labels, names)
            mined = mine_ontology(names, seen, min_support, min_confidence)
            ontologies = [replace(mined, notes=[*label_sets.notes, *mined.notes])]
    paths = tuple(str(one) for one in sources if _is_path(one))
    recipe = Recipe(
        relations=None if relations is None else _words(relations),
        namespace=_words(namespace),
        root=tuple(_as_list(root)),
        cross_namespace=cross_namespace,
        reason=reason,
        catalog=str(catalog) if catalog else None,
        sources=paths if len(paths) > 1 else (),
        reading=NO_OPTIONS if has_data else reading,
    )
    with progress.task("Checking the hierarchy"), _naming(sources or data_files):
        graph = assemble(ontologies, recipe, strict=strict and exclusions != "none")
    message = "Ignored {} option[|s] that [does|do] not apply to these sources."
    graph = graph.with_edges(
        notes=tally("unused_options", message, [flag for flag in ignored if ignored[flag]])
    )
    if exclusions is None:
        exclusions = "declared" if all(one.exclusions_chosen for one in ontologies) else "siblings"
    if exclusions == "none":
        return _remembering(graph, graph.with_edges(exclusions=Edges.of({})))
    if exclusions == "siblings":
        with progress.task("Pairing siblings"):
            graph = assumptions.with_sibling_exclusions(graph)
    if not has_data:
        return graph

    with progress.task("Testing exclusions on the data"):
        if from_cooccurrence:
            targets = indicators(label_sets.labels, graph.labels)
        else:
            from hexlearn.data.loading import load_targets

            loaded = load_targets(
                data_files, graph, labels=labels, evidence=evidence, reading=reading
            )
            graph, targets = graph.with_edges(notes=loaded.notes), loaded.labels.true
        graph = _remembering(graph, assumptions.without_contradicted(graph, targets))
        if exclusions == "cooccurrence":
            graph = assumptions.with_mined_exclusions(graph, targets, min_support)
    return graph


def _check_request(has_sources: bool, has_data: bool, mined: bool, exclusions: str | None) -> None:
    if exclusions not in (None, *_EXCLUSIONS):
        raise HexlearnError(f"exclusions must be one of {', '.join(_EXCLUSIONS)}: {exclusions!r}.")
    if not (has_data if mined else has_sources):
        raise HexlearnError(
            "There is no source. Give an ontology, as in: hexlearn build-hex go.obo, or labelled "
            "data, as in: hexlearn build-hex --from-cooccurrence train.csv"
        )
    if exclusions == "cooccurrence" and not has_data:
        raise HexlearnError("--exclusions cooccurrence needs labelled data. Add --data FILE.")


def _check_thresholds(
    support: int | None, confidence: float | None, mined: bool, exclusions: str | None
) -> None:
    if support is not None and support < 1:
        raise HexlearnError(f"--min-support counts instances and must be 1 or more, not {support}.")
    if confidence is not None and not 0 < confidence <= 1:
        raise HexlearnError(f"--min-confidence must be above 0 and at most 1, not {confidence}.")
    if (support or confidence) and not (mined or exclusions == "cooccurrence"):
        raise HexlearnError(
            "--min-support and --min-confidence apply only to mining. Add --from-cooccurrence or "
            "--exclusions cooccurrence, or leave them out."
        )


def _read_sources(
    sources: list[Any],
    keep_assumed: bool,
    spell_paths: bool,
    catalog: StrPath | None,
    reading: ReadOptions,
    progress: Progress,
) -> list[Ontology]:
    paths = list(filter(_is_path, sources))
    data = [path for path in paths if spell_paths and sniff(path) not in ONTOLOGY_KINDS]
    if spell_paths and not data:
        raise HexlearnError(
            "--label-column and --levels name a table's columns, and no source is a table. "
            "Add one, or leave them out."
        )
    ontologies = []
    for source in (one for one in sources if not any(one is path for path in data)):
        ontology = _read(source, keep_assumed, reading, progress)
        if _is_path(source) and not catalog:
            ontology = replace(ontology, notes=[*ontology.notes, *catalog_note(source, ontology)])
        ontologies.append(ontology)
    if data:
        from hexlearn.data.taxonomy import read_taxonomy

        with progress.task("Reading the labels' paths"):
            ontologies.append(read_taxonomy(data, reading))
    if catalog:
        ontologies = read_imports(ontologies, paths, catalog, progress)
    return _spelled_alike(_with_prefixed_ids(ontologies))


def _remembering(before: HexGraph, after: HexGraph) -> HexGraph:
    """A declared exclusion that leaves the graph still binds a reasoner."""
    edges = before.asserted_exclusions
    declared = edges.pairs[edges.declared()]
    lost = declared[~np.isin(pair_keys(declared), pair_keys(after.asserted_exclusions.pairs))]
    if not len(lost):
        return after
    return replace(after, logic=Logic.union([after.logic, Logic(disjoint=before.spell(lost))]))


def _with_prefixed_ids(sources: list[Ontology]) -> list[Ontology]:
    """Spell an IRI as an id, where an OBO file's ``idspace`` says that it is one."""
    spaces = {
        iri: prefix
        for source in sources[::-1]
        for prefix, iri in source.metadata.idspaces.items()
        if any(term.id.startswith(f"{prefix}:") for term in source.terms) or source.has_expanded_ids
    }
    starts = tuple(sorted(spaces, key=len, reverse=True))

    def spell(key: str) -> str:
        start = next((iri for iri in starts if key.startswith(iri) and key != iri), None)
        return f"{spaces[start]}:{key.removeprefix(start)}" if start else key

    return [
        respell(source, spell)
        if any(term.id.startswith(starts) for term in source.terms)
        else source
        for source in sources
    ]


def _read(source: object, keep_assumed: bool, reading: ReadOptions, progress: Progress) -> Ontology:
    if isinstance(source, HexGraph):
        edges = source.asserted_exclusions
        kept = edges if keep_assumed else edges[edges.declared()]
        return as_records(source.with_edges(exclusions=kept))
    if not isinstance(source, str | PathLike):
        return read_object(source)
    with progress.task(f"Reading {source}"):
        if sniff(source) is FileFormat.HEX_JSON:
            return _read(HexGraph.load(source), keep_assumed, reading, progress)
        return read_ontology(source, reading)


def _with_labels_of(
    data: Sequence[StrPath],
    labels: StrPath | None,
    evidence: str,
    reading: ReadOptions,
    sources: list[Ontology],
) -> Ontology:
    """Return the last source, with a term for each label of the data that no source knows."""
    from hexlearn.data.loading import read_label_sets

    matcher = LabelFinder(assemble(sources))
    rows = read_label_sets(data, labels=labels, evidence=evidence, reading=reading).labels
    names = sorted({name for row in rows for name in row}, reverse=True)
    new = sorted({fold(n): n for n in names if matcher.match(n).way == "unknown"}.values())
    notes = tally("added_labels", "Added {} label[|s] of the data that the sources lack.", new)
    last = sources[-1]
    return replace(last, terms=[*last.terms, *map(Term, new)], notes=[*last.notes, *notes])


def _spelled_alike(sources: list[Ontology]) -> list[Ontology]:
    """Spell the bare ids of an ARFF header or an edge list as the ontologies beside it do."""
    described = [is_named(source.terms) for source in sources]
    if all(described) or not any(described):
        return sources

    known = merge(list(compress(sources, described)))
    spellings = [term.id for term in known.terms] + [*known.aliases, *sorted(known.obsolete)]
    matcher = LabelFinder(HexGraph.from_edges(labels=spellings))

    def spell(key: str) -> str:
        place = matcher.match(key).place
        return key if place is None else spellings[place]

    return [
        source if is_described else respell(source, spell)
        for source, is_described in zip(sources, described, strict=True)
    ]


@contextmanager
def _naming(sources: list[Any]) -> Iterator[None]:
    """A fault of the hierarchy belongs to no one line, but it does to these files."""
    try:
        yield
    except HexlearnError as error:
        if paths := [str(source) for source in sources if _is_path(source)]:
            raise file_error(", ".join(paths), str(error)) from None
        raise


def _is_path(value: object) -> bool:
    return isinstance(value, str | PathLike)


def _as_list(value: Any) -> list[Any]:
    if value is None:
        return []
    # A graph is iterable too, and is one source.
    return list(value) if isinstance(value, list | tuple | set | Iterator) else [value]


def _words(value: str | Iterable[str] | None) -> tuple[str, ...]:
    words = (word.strip() for text in _as_list(value) for word in text.split(","))
    return tuple(filter(None, words))
