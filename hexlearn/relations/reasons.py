"""What speaks for a missing parent and against it, in a curator's words."""

from hexlearn.graph.edges import Pairs
from hexlearn.graph.lookup import display_name
from hexlearn.relations.graph_context import GraphContext
from hexlearn.relations.ranking import Reasons


def implication_reasons(context: GraphContext, pairs: Pairs) -> list[Reasons]:
    """Return the reasons for any pairs, candidates or not. They come from the graph alone."""
    templates, terms, found = context.templates, context.facts.terms, []
    for analogy in templates.best(pairs).tolist():
        if analogy < 0:
            found.append(Reasons())
            continue
        first, second = (display_name(terms[label]) for label in templates.fillers[analogy])
        text = templates.text(analogy)
        found.append(Reasons((f"{first} lies under {second}, in '{text}'",), group=text))
    return found
