"""Placed requests as OBO stanzas, to paste into the editors' file."""

import re
from collections import Counter
from collections.abc import Sequence

from hexlearn.curation.placement import Placement
from hexlearn.curation.scope import prefix_of
from hexlearn.graph.hexgraph import HexGraph
from hexlearn_ontologies.obo_writer import edge_line, text_lines
from hexlearn_ontologies.records import Edge, Term

_ID = re.compile(r"[A-Za-z]\w*:[\w.-]+|https?://\S+", re.ASCII)


def stanza_ids(graph: HexGraph, requests: Sequence[Term]) -> list[str]:
    """Return each request's own id or, if it has none that is free, one such as ``PO:NEW1``.

    An editor takes ids from a range of their own, which only they know.
    """
    prefixes = Counter(filter(str.isidentifier, map(prefix_of, graph.labels)))
    prefix = prefixes.most_common(1)[0][0] if prefixes else "NEW"
    taken, ids = {*graph.labels, *graph.aliases, *graph.obsolete}, []
    asked, number = {request.id for request in requests}, 0
    for request in requests:
        id_ = request.id
        while not _ID.fullmatch(id_) or id_ in taken or (id_ != request.id and id_ in asked):
            id_ = f"{prefix}:NEW{(number := number + 1)}"
        taken.add(id_)
        ids.append(id_)
    return ids


def stanza(graph: HexGraph, term: Term, placement: Placement, warnings: Sequence[str]) -> str:
    """Return a placed term's stanza, with ``warnings`` as a comment after its id."""
    parents = [(each.relation, graph.terms[each.label]) for each in placement.parents]
    lines = ["[Term]", *text_lines(term._replace(namespace=parents[0][1].namespace))]
    # A line of its own would do for OBO, but between two stanzas it crashes fastobo.
    lines[1] += f" ! Check: {' '.join('; '.join(warnings).split())}" * bool(warnings)
    for relation, parent in sorted(parents, key=lambda each: (each[0], each[1].id)):
        line = edge_line(Edge(term.id, parent.id, relation), graph.metadata, {}).rstrip()
        lines.append(line + f" ! {' '.join(parent.name.split())}" * bool(parent.name))
    return "\n".join(lines) + "\n"
