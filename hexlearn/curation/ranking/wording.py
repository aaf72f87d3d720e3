"""Spell out scored pairs as rows that a curator can judge."""

from collections.abc import Mapping, Sequence

import numpy as np

from hexlearn.curation.exclusions import exclusion_reasons
from hexlearn.curation.ranking.graph_context import GraphContext
from hexlearn.curation.ranking.result import Reasons, ScoredPairs
from hexlearn.curation.signals import registry
from hexlearn.curation.suggestions import PRECEDENT_SEPARATOR, Suggestion
from hexlearn.curation.suspects import suspect_reasons
from hexlearn.graph.edges import Mask

_NEAREST = "the model counts it among the nearest terms, and nothing else speaks for it"


class Wording:
    """Asks the signals for their sentences, once for each pair.

    Attributes:
        known: The reasons so far for missing parents, as in ``Ranking.reasons``.
    """

    def __init__(self, context: GraphContext, known: Mapping[str, Reasons] | None = None) -> None:
        self._context, self.known = context, dict(known or {})

    def of_parents(self, scored: ScoredPairs) -> list[Reasons]:
        """Return what the graph and its text say of each missing parent, under its relation."""
        keys = [f"{source} {target}" for source, target in scored.pairs.tolist()]
        new = np.array([key not in self.known for key in keys], bool)
        for relation in np.unique(scored.relations[new]).tolist():
            rows = np.flatnonzero(new & (scored.relations == relation))
            found = registry.reasons(self._context.along(relation), scored.pairs[rows])
            self.known.update(zip((keys[row] for row in rows), found, strict=True))
        return [self.known[key] for key in keys]

    def has_reason(self, scored: ScoredPairs) -> Mask:
        """Return for which missing parents there is more to say than that the model likes them."""
        in_words = np.array([bool(each.supporting) for each in self.of_parents(scored)], bool)
        return in_words | (scored.columns.get("supporting", np.zeros(1)) > 0)

    def rows(
        self,
        kind: str,
        scored: ScoredPairs,
        calibrated: bool = False,
        existing: bool = False,
        rejected: Sequence[Suggestion] = (),
    ) -> list[Suggestion]:
        """Return a row for each pair, with the graph's reasons and then the model's.

        Args:
            existing: Whether the pairs are edges of the graph, put in doubt.
            rejected: The rows that the column ``kindred`` points to.
        """
        if not len(scored.pairs):
            return []
        terms, rows = self._context.facts.terms, []
        columns = {name: values.tolist() for name, values in scored.columns.items()}
        for at, reasons in enumerate(self._reasons(kind, scored, existing)):
            source, target = (terms[label] for label in scored.pairs[at])
            figures = {name: values[at] for name, values in columns.items()}
            supporting, opposing = list(reasons.supporting), list(reasons.opposing)
            for clause, holds in registry.recalled(figures, kind == "implication"):
                (supporting if holds != existing else opposing).append(clause)
            if figures.get("inferable"):
                supporting.insert(0, "a reasoner infers it from the ontology's own axioms")
            if figures.get("kindred", -1) >= 0:
                kin = rejected[figures["kindred"]].statement
                opposing.insert(0, f"confidence halved, since you rejected the kindred '{kin}'")
            rows.append(
                Suggestion(
                    kind,
                    source.id,
                    source.name,
                    target.id,
                    target.name,
                    float(scored.confidences[at]),
                    str(scored.relations[at]),
                    calibrated,
                    figures.get("margin"),
                    figures.get("supporting"),
                    figures.get("contradicting"),
                    evidence=_sentence(supporting or [_NEAREST] * bool(scored.confidences[at])),
                    against=_sentence(opposing),
                    precedents=PRECEDENT_SEPARATOR.join(reasons.precedents),
                    group=reasons.group,
                    existing=existing,
                    replacement=figures.get("replacement", ""),
                )
            )
        return rows

    def _reasons(self, kind: str, scored: ScoredPairs, existing: bool) -> list[Reasons]:
        if existing:
            return suspect_reasons(self._context, kind, scored.pairs)
        if kind == "exclusion":
            return exclusion_reasons(self._context, scored.pairs)
        return self.of_parents(scored)


def clauses_of(sentence: str) -> list[str]:
    """Return the separate reasons in a row's ``evidence`` or ``against``."""
    return [_capitalised(clause) for clause in sentence.removesuffix(".").split("; ") if clause]


def _sentence(clauses: Sequence[str]) -> str:
    text = "; ".join(clause.replace("; ", ", ") for clause in clauses)
    return text and f"{_capitalised(text)}."


def _capitalised(clause: str) -> str:
    """A clause may begin with a name such as mRNA, so only a plain word gets a capital."""
    return clause[0].upper() + clause[1:] if clause.partition(" ")[0].islower() else clause
