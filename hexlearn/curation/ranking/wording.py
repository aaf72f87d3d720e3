"""Spell out scored pairs as rows that a curator can judge."""

from collections.abc import Sequence

from hexlearn.curation.exclusions import exclusion_reasons
from hexlearn.curation.ranking.graph_context import GraphContext
from hexlearn.curation.ranking.result import Reasons, ScoredPairs
from hexlearn.curation.signals import registry
from hexlearn.curation.suggestions import PRECEDENT_SEPARATOR, Suggestion
from hexlearn.curation.suspects import suspect_reasons
from hexlearn.graph.edges import Pairs

_NO_REASON = "no single reason stands out"


def build_rows(
    context: GraphContext,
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
    terms, rows = context.facts.terms, []
    columns = {name: values.tolist() for name, values in scored.columns.items()}
    for at, reasons in enumerate(_reasons(context, kind, scored.pairs, existing)):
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
                evidence=_sentence(supporting or [_NO_REASON] * bool(scored.confidences[at])),
                against=_sentence(opposing),
                precedents=PRECEDENT_SEPARATOR.join(reasons.precedents),
                group=reasons.group,
                existing=existing,
            )
        )
    return rows


def clauses_of(sentence: str) -> list[str]:
    """Return the separate reasons in a row's ``evidence`` or ``against``."""
    return [_capitalised(clause) for clause in sentence.removesuffix(".").split("; ") if clause]


def _reasons(context: GraphContext, kind: str, pairs: Pairs, existing: bool) -> list[Reasons]:
    if existing:
        return suspect_reasons(context, kind, pairs)
    return (registry.reasons if kind == "implication" else exclusion_reasons)(context, pairs)


def _sentence(clauses: Sequence[str]) -> str:
    text = "; ".join(clause.replace("; ", ", ") for clause in clauses)
    return text and f"{_capitalised(text)}."


def _capitalised(clause: str) -> str:
    """A clause may begin with a name such as mRNA, so only a plain word gets a capital."""
    return clause[0].upper() + clause[1:] if clause.partition(" ")[0].islower() else clause
