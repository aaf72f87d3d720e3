"""From what the readers found to a HEX graph: choose relations, merge sources, cut a branch."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from difflib import get_close_matches

from hexlearn.errors import HexlearnError, Note, plural, tally
from hexlearn.graph.edges import Edges
from hexlearn.graph.entailed import unreasoned_note, with_entailed
from hexlearn.graph.hexgraph import HexGraph
from hexlearn.graph.lookup import LabelFinder
from hexlearn.graph.recipe import Recipe
from hexlearn_ontologies.identifiers import relation_name, short_id
from hexlearn_ontologies.records import (
    ASSUMED,
    ENTAILED,
    Edge,
    Logic,
    Metadata,
    Ontology,
    Term,
    on_cycles,
)
from hexlearn_ontologies.relation_names import RelationNamer

# The last is what an export calls a mined implication.
_DEFAULT_RELATIONS = ("is_a", "part_of", "cooccurrence")


def assemble(
    sources: Sequence[Ontology], recipe: Recipe | None = None, *, strict: bool = False
) -> HexGraph:
    """Merge sources, choose their edges and their branch, and check the result.

    The branch is cut first, so that a fault elsewhere in a source does not stand in the way.
    """
    recipe = recipe or Recipe()
    ontology = merge(keep_relations(_named_alike(sources), recipe.relations))
    if not ontology.terms:
        raise HexlearnError("There is no live term to make a graph of. Check the source.")
    if not recipe.cross_namespace:
        chosen = {edge for one in sources if one.relations_chosen for edge in one.implications}
        ontology = _within_namespaces(ontology, chosen)
    if recipe.reason:
        ontology = with_entailed(ontology, strict)
    if recipe.namespace or recipe.root:
        ontology = cut_branch(ontology, recipe.namespace, recipe.root)
    if not recipe.reason and any(edge.origin == "is_a" for edge in ontology.implications):
        ontology = replace(ontology, notes=[*ontology.notes, *unreasoned_note(ontology)])
    index = {term.id: place for place, term in enumerate(ontology.terms)}
    return HexGraph.validated(
        ontology.terms,
        Edges.of(_by_origin(ontology.implications, index)),
        Edges.of(_by_origin(ontology.exclusions, index), symmetric=True),
        aliases=ontology.aliases,
        obsolete=ontology.obsolete,
        notes=ontology.notes,
        other_relations=_other_relations(ontology, index),
        logic=ontology.logic,
        metadata=ontology.metadata,
        retired=ontology.retired,
        recipe=recipe,
        strict=strict,
    )


def as_records(graph: HexGraph) -> Ontology:
    """Return a graph as a source, so that it can be merged or cut."""
    labels = graph.labels
    implications, exclusions = (
        [
            Edge(labels[source], labels[target], origin)
            for origin, pairs in edges.by_origin().items()
            for source, target in pairs.tolist()
        ]
        for edges in (graph.asserted_implications, graph.asserted_exclusions)
    )
    return Ontology(
        graph.terms,
        implications,
        exclusions,
        aliases=graph.aliases,
        obsolete=graph.obsolete,
        relations_chosen=True,
        exclusions_chosen=True,
        logic=Logic.union(
            [graph.logic, Logic(disjoint=graph.spell(graph.clashing_exclusions.pairs))]
        ),
        metadata=graph.metadata,
        retired=graph.retired,
    )


def _other_relations(ontology: Ontology, index: Mapping[str, int]) -> Edges:
    """Return the pairs of labels that only a relation which was left out joins."""
    used = {edge[:2] for edge in ontology.implications}
    pairs = [
        (index[source], index[target])
        for source, target, _ in (*ontology.logic.edges, *ontology.logic.remarks)
        if (source, target) not in used and source in index and target in index
    ]
    return Edges.of({"other": pairs})


def _keeping(ontology: Ontology, wanted: Callable[[Edge], bool]) -> tuple[Ontology, list[Edge]]:
    """Return a source whose unwanted implications are only axioms, and those implications."""
    kept, others = list[Edge](), list[Edge]()
    for edge in ontology.implications:
        (kept if wanted(edge) else others).append(edge)
    stated = (edge for edge in others if edge.origin not in (*ASSUMED, ENTAILED))
    logic = replace(ontology.logic, edges=(*ontology.logic.edges, *stated))
    return replace(ontology, implications=kept, logic=logic), others


def _named_alike(sources: Sequence[Ontology]) -> Sequence[Ontology]:
    """Give a relation one name in all sources: an editors' file knows it only by its id."""
    namer = RelationNamer()
    relations = [entry for source in sources for entry in source.metadata.relations.items()]
    names = {
        relation.iri: namer.name(name.partition("@")[0], relation.iri)
        for name, relation in sorted(relations, key=lambda one: ":" in one[0].partition("@")[0])
    }

    def renamed(source: Ontology) -> Ontology:
        own = source.metadata.relations
        changes = {old: names[own[old].iri] for old in own if names[own[old].iri] != old}
        if not changes:
            return source
        return replace(
            source,
            implications=[
                Edge(a, b, changes.get(name, name)) for a, b, name in source.implications
            ],
            relation_ids={key: changes.get(old, old) for key, old in source.relation_ids.items()},
            logic=source.logic.renamed(relation=lambda old: changes.get(old, old)),
            metadata=replace(source.metadata, relations={changes.get(k, k): own[k] for k in own}),
        )

    return list(map(renamed, sources))


def _within_namespaces(ontology: Ontology, chosen: Collection[Edge]) -> Ontology:
    """Annotations do not pass from a function to the process that it is part of."""
    spaces = {term.id: term.namespace for term in ontology.terms if term.namespace}

    def stays(edge: Edge) -> bool:
        if edge.origin != "part_of" or edge in chosen:
            return True
        here, there = spaces.get(edge.source), spaces.get(edge.target)
        return not (here and there and here != there)

    ontology, dropped = _keeping(ontology, stays)
    crossing = {f"{edge.source} part_of {edge.target}" for edge in dropped}
    message = "Dropped {} part_of edge[|s] between namespaces; --cross-namespace keeps [it|them]."
    notes = [*ontology.notes, *tally("cross_namespace_edges", message, sorted(crossing))]
    return replace(ontology, notes=notes)


def _by_origin(edges: Iterable[Edge], index: Mapping[str, int]) -> dict[str, list[int]]:
    ends = defaultdict[str, list[int]](list)
    for source, target, origin in edges:
        ends[origin] += index[source], index[target]
    return ends


def keep_relations(
    sources: Sequence[Ontology], relations: Collection[str] | None
) -> list[Ontology]:
    """Keep the edges of the relations named, by word or by id. None is the default choice."""
    if relations is not None and not relations:
        raise HexlearnError("--relations is empty. Name some, such as is_a,part_of.")
    by_id = {key: name for source in sources for key, name in source.relation_ids.items()}
    found = Counter(edge.origin for source in sources for edge in source.implications)
    wanted = set()
    for asked in _DEFAULT_RELATIONS if relations is None else relations:
        name = asked if asked in found else by_id.get(short_id(asked), relation_name(asked))
        if name not in found and name not in _DEFAULT_RELATIONS:
            choices = ", ".join(name for name, _ in found.most_common(30)) or "no edges"
            raise HexlearnError(f"--relations names {asked!r}, but the source has: {choices}.")
        wanted |= {name, *(each for each in found if each.partition("@")[0] == asked)}
    if "is_a" in wanted:
        wanted.add(ENTAILED)
    parts = _kinds_of("part_of", sources) - wanted if "part_of" in wanted else set()
    kept, left_out, derived = [], Counter[str](), list[Edge]()
    for source in sources:
        if relations is not None or not source.relations_chosen:
            source, others = _keeping(source, lambda edge: edge.origin in wanted)
            left_out.update(edge.origin for edge in others if edge.origin not in parts)
            derived += [edge for edge in others if edge.origin in parts]
        kept.append(source)
    if derived:
        circular = on_cycles([*derived, *(edge for one in kept for edge in one.implications)])
        left_out.update(edge.origin for edge in derived if edge in circular)
        derived = [edge for edge in derived if edge not in circular]
        message = "Read {} edge[|s] as part_of, since [its|their] relation is a kind of it."
        notes = tally("kinds_of_part_of", message, [f"{a} {name} {b}" for a, b, name in derived])
        edges = [*kept[-1].implications, *(Edge(*edge[:2], "part_of") for edge in derived)]
        kept[-1] = replace(kept[-1], implications=edges, notes=[*kept[-1].notes, *notes])
    if left_out:
        message = plural(
            left_out.total(), "Left out {} edge[|s] whose relation is not in --relations."
        )
        examples = tuple(f"{count:,} {name}" for name, count in left_out.most_common(5))
        note = Note("other_relations", left_out.total(), message, examples)
        kept[-1] = replace(kept[-1], notes=[*kept[-1].notes, note])
    return kept


def _kinds_of(relation: str, sources: Sequence[Ontology]) -> set[str]:
    """Return a relation with its sub-relations."""
    chains = (chain for source in sources for chain in source.logic.chains)
    return _descendants(
        [Edge(path[0], name, "") for path, name in chains if len(path) == 1], {relation}
    )


def merge(sources: Sequence[Ontology]) -> Ontology:
    """Join sources by id. Where they describe a term differently, the first one wins."""
    obsolete = frozenset[str]().union(*(source.obsolete for source in sources))
    aliases = {old: new for source in sources[::-1] for old, new in source.aliases.items()}
    terms: dict[str, Term] = {}
    for term in (term for source in sources for term in source.terms):
        # A bare id in an edge list does not outweigh an ontology that calls it an alias.
        if term.id not in obsolete and (term.name or term.id not in aliases):
            terms[term.id] = _combine(terms[term.id], term) if term.id in terms else term
    current = _follow(aliases, obsolete, terms)
    merged = _merge_equivalents(sources, terms, current)

    implications, exclusions, dead = list[Edge](), list[Edge](), list[str]()
    for source in sources:
        implications += _resolve(source.implications, source.obsolete, current, dead)
        exclusions += _resolve(source.exclusions, source.obsolete, current, dead)
    named = {end for edge in (*implications, *exclusions) for end in edge[:2]}
    stubs = sorted(named.union(filter(None, current.values())) - terms.keys())
    notes = [note for source in sources for note in source.notes]
    if obsolete:
        replaced = sum(current[key] is not None for key in obsolete)
        message = plural(len(obsolete), "Left out {} obsolete term[|s]; ")
        message += plural(replaced, "{} lead[s|] to a successor.")
        notes.append(Note("obsolete_terms", len(obsolete), message))
    notes += tally("obsolete_edges", "Dropped {} edge[|s] at an obsolete term.", dead)
    notes += tally("equivalent_labels", "Merged {} label[|s] into an equivalent one.", merged)
    notes += tally(
        "stub_labels",
        "Made a stub label for {} term[|s] that an edge names but no source declares.",
        stubs,
    )
    return Ontology(
        terms=[*terms.values(), *map(Term, stubs)],
        implications=implications,
        exclusions=exclusions,
        aliases={old: new for old, new in current.items() if new is not None},
        obsolete=frozenset(old for old, new in current.items() if new is None),
        notes=notes,
        logic=Logic.union(_resolved(source, current) for source in sources),
        metadata=Metadata.union([source.metadata for source in sources]),
        retired=list({term.id: term for one in sources[::-1] for term in one.retired}.values()),
    )


def _resolved(source: Ontology, current: Mapping[str, str | None]) -> Logic:
    edges = _resolve(source.logic.edges, source.obsolete, current, [])
    axioms = replace(source.logic, edges=()).renamed(lambda key: current.get(key) or key)
    return replace(axioms, edges=tuple(edges))


def respell(source: Ontology, spell: Callable[[str], str]) -> Ontology:
    """Return a source with other ids in its terms and edges."""

    def edges(old: Iterable[Edge]) -> list[Edge]:
        return [Edge(spell(edge.source), spell(edge.target), edge.origin) for edge in old]

    changes = [
        f"{term.id} as {spell(term.id)}" for term in source.terms if spell(term.id) != term.id
    ]
    return replace(
        source,
        terms=[term._replace(id=spell(term.id)) for term in source.terms],
        implications=edges(source.implications),
        exclusions=edges(source.exclusions),
        equivalences=[(spell(first), spell(second)) for first, second in source.equivalences],
        aliases={old: spell(new) for old, new in source.aliases.items()},
        obsolete=frozenset(map(spell, source.obsolete)),
        retired=[term._replace(id=spell(term.id)) for term in source.retired],
        logic=source.logic.renamed(spell),
        notes=[
            *source.notes,
            *tally("respelled_ids", "Spelled {} id[|s] as another source does.", changes),
        ],
    )


def _combine(first: Term, second: Term) -> Term:
    name = first.name or second.name
    synonyms = dict.fromkeys([*first.synonyms, second.name, *second.synonyms])
    return Term(
        first.id,
        name,
        first.definition or second.definition,
        tuple(synonym for synonym in synonyms if synonym not in ("", name)),
        first.namespace or second.namespace,
    )


def _follow(
    aliases: Mapping[str, str], obsolete: Collection[str], live: Collection[str]
) -> dict[str, str | None]:
    """Map each id that is out of use to the live term at the end of its chain, or to None."""
    current: dict[str, str | None] = {}
    for key in (*aliases, *sorted(obsolete)):
        chain = []
        while key not in live and key not in current and (key in aliases or key in obsolete):
            current[key] = None  # also what a chain that bites its own tail comes to
            chain.append(key)
            key = aliases.get(key, key)
        current.update(dict.fromkeys(chain, key if key in live else current.get(key)))
    return current


def _merge_equivalents(
    sources: Sequence[Ontology], terms: dict[str, Term], current: dict[str, str | None]
) -> list[str]:
    """Fold each group of equivalent terms into one, updating ``terms`` and ``current``."""
    stated = (pair for source in sources for pair in source.equivalences)
    pairs = [(current.get(first, first), current.get(second, second)) for first, second in stated]
    if not pairs:
        return []
    import networkx  # slow to import, and most sources have no equivalence

    leaders = {}
    for group in networkx.connected_components(networkx.Graph(filter(all, pairs))):
        leader, *others = sorted(group, key=lambda key: (key not in terms, key))
        for other in others:
            term = terms.pop(other, Term(other))
            known = terms.get(leader, Term(leader))
            # Without a name of its own, a label is known to people by its id.
            names = (term.name or other, *term.synonyms)
            name = term.name if known.name else ""
            terms[leader] = _combine(known, term._replace(name=name, synonyms=names))
            leaders[other] = leader
    for old, new in current.items():
        current[old] = leaders.get(new, new)
    current.update(leaders)
    return [f"{other} = {leader}" for other, leader in sorted(leaders.items())]


def _resolve(
    edges: Iterable[Edge],
    retired: Collection[str],
    current: Mapping[str, str | None],
    dead: list[str],
) -> list[Edge]:
    kept = []
    for edge in edges:
        if edge.source in current or edge.target in current:
            source, target = (current.get(end, end) for end in edge[:2])
            # What a file still says of a term that it retired does not pass to the successor.
            if source is None or target is None or edge.source in retired:
                dead.append(f"{edge.source} {edge.origin} {edge.target}")
                continue
            edge = Edge(source, target, edge.origin)
        kept.append(edge)
    return kept


def cut_branch(ontology: Ontology, namespaces: Collection[str], roots: Collection[str]) -> Ontology:
    """Keep the terms that lie in one of ``namespaces`` and at or below one of ``roots``."""
    kept = {term.id for term in ontology.terms}
    if namespaces:
        kept = _in_namespaces(ontology, namespaces)
    if roots:
        finder = LabelFinder(ontology)
        try:
            tops = {ontology.terms[finder.find(root)].id for root in roots}
        except HexlearnError as error:
            raise HexlearnError(f"--root {error}") from None
        kept &= _descendants(ontology.implications, tops)
    if not kept:
        raise HexlearnError("No term lies both in --namespace and below --root. Drop one of them.")
    outside = len(ontology.terms) - len(kept)
    note = Note(
        "outside_branch", outside, plural(outside, "Left out {} label[|s] outside the branch.")
    )
    ontology, _ = _keeping(ontology, lambda edge: kept.issuperset(edge[:2]))
    disjoint = [
        edge[:2]
        for edge in ontology.exclusions
        if edge.origin not in ASSUMED and not kept.issuperset(edge[:2])
    ]
    return replace(
        ontology,
        terms=[term for term in ontology.terms if term.id in kept],
        logic=replace(ontology.logic, disjoint=(*ontology.logic.disjoint, *disjoint)),
        exclusions=[edge for edge in ontology.exclusions if kept.issuperset(edge[:2])],
        aliases={old: new for old, new in ontology.aliases.items() if new in kept},
        notes=[*ontology.notes, note] if outside else ontology.notes,
    )


def _in_namespaces(ontology: Ontology, namespaces: Collection[str]) -> set[str]:
    present = {term.namespace for term in ontology.terms} - {""}
    if unknown := sorted(set(namespaces) - present):
        near = get_close_matches(unknown[0].lower(), sorted(present), 1)
        way_out = (
            "".join(f"Did you mean {name}? " for name in near)
            + f"Choose from: {', '.join(sorted(present)[:30])}."
            if present
            else "It declares none: cut out a branch with --root."
        )
        raise HexlearnError(f"The source has no namespace {unknown[0]!r}. {way_out}")
    return {term.id for term in ontology.terms if term.namespace in namespaces}


def _descendants(edges: Iterable[Edge], roots: set[str]) -> set[str]:
    children = defaultdict(list)
    for edge in edges:
        children[edge.target].append(edge.source)
    found, waiting = set(roots), list(roots)
    while waiting:
        new = set(children[waiting.pop()]) - found
        found |= new
        waiting += new
    return found
