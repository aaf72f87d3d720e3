"""The ``owl-axioms`` header, where an OBO file keeps what OBO cannot state."""

import re
from importlib.util import find_spec

from hexlearn.errors import HexlearnError
from hexlearn_ontologies import owl_syntaxes
from hexlearn_ontologies.draft import Draft
from hexlearn_ontologies.records import NOTHING, Compound, Expression, renamed

_LOGICAL = re.compile(r"(?m)^\s*(?!Prefix|Declaration|\w*Annotation|Ontology\s*\(\s*$)\w+\s*\(")


def add_owl_axioms(text: str, draft: Draft) -> None:
    """Add the header's axioms, which are in functional syntax, once all terms are read.

    They make no labels, and no edges but the exclusions between the file's own terms.
    """
    if not _LOGICAL.search(text):
        return
    if find_spec("pyhornedowl") is None:
        draft.unused.append(("an owl-axioms header, which needs the 'owl' extra", ""))
        return
    try:
        header = owl_syntaxes.functional_axioms("owl-axioms", text).draft
    except HexlearnError:
        draft.unused.append(("an owl-axioms header that is not valid OWL", ""))
        return
    spaces = sorted(draft.metadata.idspaces.items(), key=lambda entry: -len(entry[1]))

    def as_id(key: str) -> str:
        return next((f"{k}:{key[len(iri) :]}" for k, iri in spaces if key.startswith(iri)), key)

    def spell(expression: Expression) -> Expression:
        return renamed(expression, as_id, str)

    inclusions = [*header.inclusions, *header.equivalences, *(p[::-1] for p in header.equivalences)]
    inclusions += [
        (source, target if relation == "is_a" else Compound("some", (target,), relation))
        for source, target, relation in header.implications
    ]
    for first, second, _ in header.exclusions:
        if as_id(first) in draft.terms and as_id(second) in draft.terms:
            draft.exclude(as_id(first), as_id(second))
        else:
            inclusions.append((Compound("and", (first, second)), NOTHING))
    draft.exclusions.sort()  # the parser keeps no order
    draft.inclusions += sorted(((spell(a), spell(b)) for a, b in inclusions), key=repr)
    draft.definitions += sorted(((as_id(a), spell(b)) for a, b in header.definitions), key=repr)
    draft.ranges += sorted(((name, spell(filler)) for name, filler in header.ranges), key=repr)
    draft.chains += header.chains
    draft.unused += header.unused
