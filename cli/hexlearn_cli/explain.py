"""``hexlearn explain``."""

from typing import TYPE_CHECKING, Any

import click

from hexlearn import shell
from hexlearn.progress import Progress
from hexlearn_cli.console import Result, reporting
from hexlearn_cli.infer_relations import decisions_option
from hexlearn_cli.options import model_option, model_words

if TYPE_CHECKING:
    from hexlearn.curation.duplicates import Duplicate
    from hexlearn.curation.explain import PairExplanation, Verdict
    from hexlearn.curation.neighbours import Neighbours, Step

_OF_A_SUSPECT = ("confidence", "evidence", "replacement")
_RELATED = {
    "implies": "The graph holds that {0} implies {1}:",
    "implied": "The graph holds the reverse, that {1} implies {0}:",
    "implies, as a part": "The graph holds that {0} is part of {1}, not that it is a kind of it:",
    "implied, as a part": "The graph holds the reverse, that {1} is part of {0}:",
    "excludes": "The graph holds that {0} and {1} exclude each other:",
    "": "Neither implies nor excludes the other in the graph.",
}


@click.command(short_help="Show what is known of a term, or of a pair.")
@click.argument("term")
@click.argument("other", metavar="[TERM]", required=False)
@model_option
@decisions_option
@reporting
def explain(
    term: str, other: str | None, model_path: str, decisions_path: str | None, progress: Progress
) -> Result:
    """Give one term, by id or name, for its definition, parents and best candidates. Give two for
    the path by which the graph relates them; or else the confidence that the first lies under the
    second, the evidence for and against, and the ancestors that it would gain.

    \b
    Examples:
        hexlearn explain viola
        hexlearn explain viola "bowed string instrument"
    """
    with progress.task(f"Reading {model_path}"):
        from hexlearn.curation.explain import explain_pair, explain_term
        from hexlearn.curation.neighbours import Neighbours
        from hexlearn.curation.ranking.store import RankingStore
        from hexlearn.curation.review.decisions import Decisions
        from hexlearn.graph.lookup import LabelFinder

        store = RankingStore.open(model_path)
        finder, near = LabelFinder(store.graph), Neighbours(store.facts)
    labels = [finder.find(text) for text in (term, other) if text is not None]
    decisions = Decisions.read(store.graph, decisions_path)
    terms = [_term_data(near, label) for label in labels]
    lines = [line for each in terms for line in (*_term_lines(each), "")]
    where = model_words(model_path)

    if other is None:
        alone = explain_term(store, labels[0], decisions, progress)
        verdicts, duplicates = alone.verdicts, alone.duplicates
        data: dict[str, Any] = {"terms": terms}
        lines += ["Best candidates:" if verdicts else "It has no candidates."]
        lines += [f"  {_headline(verdict)}" for verdict in verdicts]
        ends = [verdicts[0].row.source, verdicts[0].row.target] if verdicts else []
        following = f"explain{where} {shell.join(ends)}" if ends else f"infer-relations{where}"
    else:
        pair = explain_pair(store, labels[0], labels[1], decisions, progress)
        verdicts, duplicates = pair.verdicts, pair.duplicates
        data = {"terms": terms, **_pair_data(near, pair)}
        is_part = any(step.relation == "part_of" for step in pair.path)
        lines += [_RELATED[pair.related + ", as a part" * is_part].format(*map(near.name, labels))]
        lines += [f"  {_spell(near, step)}" for step in pair.path]
        lines += [
            f"This edge is a suspect, at confidence {row.confidence:.2f}. {row.evidence}"
            for row in pair.doubts
        ]
        lines += [f"The source states: {_spell(near, step)}" for step in pair.links]
        lines += [line for verdict in verdicts for line in ("", *_verdict_lines(near, verdict))]
        following = f"explain{where} {shell.quote(terms[0]['id'])}"
    twins = [_duplicate_data(near, each) for each in duplicates]
    lines += [
        f"Likely duplicates: {' and '.join(each['names'])} ({each['reason']})" for each in twins
    ]
    data |= {"candidates": [_verdict_data(near, each) for each in verdicts], "duplicates": twins}
    text = "\n".join([*lines, f"Next: hexlearn {following}"])
    return Result(text, data, [*decisions.notes, *store.notes])


def _label(near: "Neighbours", label: int) -> dict[str, str]:
    return {"id": near.facts.labels[label], "name": near.name(label)}


def _step(near: "Neighbours", step: "Step") -> dict[str, str]:
    labels = near.facts.labels
    return {"source": labels[step.source], "relation": step.relation, "target": labels[step.target]}


def _spell(near: "Neighbours", step: "Step") -> str:
    return f"{near.name(step.source)}  {step.relation}  {near.name(step.target)}"


def _term_data(near: "Neighbours", label: int) -> dict[str, Any]:
    from hexlearn.curation.explain import links_of

    term = near.facts.terms[label]
    links = [step for step in links_of(near.facts, label) if step.source == label]
    return _label(near, label) | {
        "definition": term.definition,
        "synonyms": list(term.synonyms),
        "parents": [_label(near, s.target) | {"relation": s.relation} for s in near.parents(label)],
        "relations": [_label(near, s.target) | {"relation": s.relation} for s in links]
        + [_label(near, other) | {"relation": "disjoint_from"} for other in near.partners(label)],
        "descendants": near.count_descendants(label),
    }


def _term_lines(term: dict[str, Any]) -> list[str]:
    lines = [term["name"] + (f" ({term['id']})" if term["id"] != term["name"] else "")]
    lines.append(f"  {' '.join(term['definition'].split()) or 'No definition.'}")
    if term["synonyms"]:
        lines.append(f"  Synonyms: {'; '.join(term['synonyms'])}")
    for each in term["parents"] + term["relations"]:
        lines.append(f"  {each['relation']}  {each['name']} ({each['id']})")
    if not term["parents"]:
        lines.append("  It has no parent.")
    return lines


def _pair_data(near: "Neighbours", pair: "PairExplanation") -> dict[str, Any]:
    """The figures of the first under the second also stand at the top, where they apply."""
    asked = _verdict_data(near, pair.verdicts[0]) if pair.verdicts else {}
    return {
        "related": pair.related or None,
        "path": [_step(near, step) for step in pair.path],
        "suspect": next(
            ({key: getattr(row, key) for key in _OF_A_SUSPECT} for row in pair.doubts), None
        ),
        "links": [_step(near, step) for step in pair.links],
        **{key: asked.get(key) for key in ("confidence", "for", "against", "ancestors_gained")},
    }


def _verdict_data(near: "Neighbours", verdict: "Verdict") -> dict[str, Any]:
    from hexlearn.curation.ranking.wording import clauses_of
    from hexlearn.curation.suggestions import PRECEDENT_SEPARATOR

    row = verdict.row
    kept = ("kind", "source", "source_name", "relation", "target", "target_name", "confidence")
    return {name: getattr(row, name) for name in (*kept, "calibrated", "decision", "note")} | {
        "ranked": verdict.candidate,
        "inferable": verdict.inferable,
        "harm": verdict.harm,
        "for": clauses_of(row.evidence),
        "against": clauses_of(row.against),
        "precedents": list(filter(None, row.precedents.split(PRECEDENT_SEPARATOR))),
        "ancestors_gained": [_label(near, label) for label in verdict.gained],
    }


def _duplicate_data(near: "Neighbours", duplicate: "Duplicate") -> dict[str, Any]:
    pair = (duplicate.first, duplicate.second)
    ids = [near.facts.labels[label] for label in pair]
    return {"ids": ids, "names": list(map(near.name, pair)), "reason": duplicate.reason}


def _headline(verdict: "Verdict") -> str:
    row = verdict.row
    remarks = (
        verdict.candidate and not row.calibrated and "order only",
        verdict.inferable and "a reasoner infers this",
        verdict.harm and f"it would {verdict.harm}",
        row.decision and f"your decision: {row.decision}" + (row.note and f", {row.note!r}"),
    )
    said = "".join(f"  [{remark}]" for remark in remarks if remark)
    return f"{row.confidence:.2f}  {row.statement} ({row.target}){said}"


def _verdict_lines(near: "Neighbours", verdict: "Verdict") -> list[str]:
    data, lines = _verdict_data(near, verdict), [f"Confidence {_headline(verdict)}"]
    if not verdict.candidate:
        lines.append("  The ranking did not take this pair up as a candidate.")
    for title, key in (("For", "for"), ("Against", "against"), ("Like", "precedents")):
        lines += [
            f"  {title + ':':<9}{clause}"
            for clause in data[key] or ["nothing found"] * (key != "precedents")
        ]
    if verdict.row.kind == "implication":
        lines.append(f"  Further ancestors gained: {near.names(verdict.gained, 20) or 'none'}")
    return lines
