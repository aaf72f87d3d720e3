"""Short spellings of a graph's content, for the tests of its readers and writers."""

from hexlearn.graph.axioms import axioms_of, logic_of, spell, stated_logic
from hexlearn.graph.justification import Justifier
from hexlearn.graph.reasoning import Reasoner
from hexlearn_ontologies.records import NOTHING


def spelled(graph, edges, mark):
    """Return each asserted edge as ``a>b`` or ``a|b``, with its origin unless that is the usual."""
    found = set()
    for origin, pairs in edges.by_origin().items():
        for pair in pairs.tolist():
            ends = [graph.labels[end].replace("TST:", "T") for end in pair]
            text = mark.join(sorted(ends) if mark == "|" else ends)
            found.add(text if origin in ("is_a", "declared") else f"{text} {origin}")
    return found


def stated(graph):
    """Return the implications, and the exclusions that are not assumed between siblings."""
    exclusions = spelled(graph, graph.asserted_exclusions, "|")
    kept = {edge for edge in exclusions if not edge.endswith(" sibling")}
    return spelled(graph, graph.asserted_implications, ">") | kept


def counts(graph):
    return {note.code: note.count for note in graph.notes}


def term(graph, label):
    return graph.terms[graph.index[label]]


def justified(graph):
    """Return each unsatisfiable class's justification, which must suffice with none to spare."""
    axioms, found = axioms_of(stated_logic(graph)), {}
    for key in Reasoner([], [], logic_of(axioms)).unsatisfiable():
        needed = Justifier(axioms).justify(key)
        for spared in (None, *needed):
            rest = logic_of(axiom for axiom in needed if axiom != spared)
            assert (NOTHING in Reasoner([], [], rest).superclasses(key)) == (spared is None)
        found[key] = [spell(axiom, graph) for axiom in needed]
    return found
