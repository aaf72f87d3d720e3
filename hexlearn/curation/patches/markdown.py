"""A list as a comment on a pull request. Names come from the change, so all of them stay text."""

import re
from collections.abc import Iterable, Sequence
from itertools import accumulate, chain
from urllib.parse import quote

from hexlearn.curation.changes import Changes, Unsatisfiable
from hexlearn.curation.duplicates import Duplicate
from hexlearn.curation.neighbours import link_of, title_of
from hexlearn.curation.ranking.result import Ranking
from hexlearn.curation.suggestions import PRECEDENT_SEPARATOR, Suggestion
from hexlearn.errors import Note, plural
from hexlearn.graph.hexgraph import HexGraph

_MOST_CHARACTERS = 60_000  # GitHub refuses a comment of more than 65,536
_MOST_ITEMS = 20
_RULE = "|---:" + "|---" * 5 + "|"
_MARKS = re.compile(r"[\\`*\[\]|~$]|(?<![^\W_])_|_(?![^\W_])")
# GitHub makes links and notifications of these, even after a backslash. A word joiner parts them.
_TRIGGERS = re.compile(r"@(?=\w)|#(?=\d)|:(?=//|\w+:)|(?<=www)(?=\.)", re.IGNORECASE)


def to_markdown(
    found: Ranking, graph: HexGraph, remarks: Sequence[str] = ()
) -> tuple[str, list[Note]]:
    """Return the comment, and a note if it had to be cut to fit into one."""
    changes = (
        found if isinstance(found, Changes) else Changes(found.rows, duplicates=found.duplicates)
    )
    headings = changes.headings
    title = ", ".join(headings.values()) or "nothing to report"
    opening = [f"### hexlearn: {title} in {escape(title_of(graph))}", *map(escape, remarks)]
    warnings = [str(note) for note in found.notes if note.code == "unused_axioms"]
    closing = [escape(line) for line in (found.ending, *warnings) if line]
    sections = {
        "unsatisfiable": _first(_unsatisfiable(each, graph) for each in changes.unsatisfiable),
        "suspects": [
            "| Chance that it is wrong | Source | Relation | Target | Why | Why not |",
            _RULE,
        ],
        "duplicates": _first(_duplicate(each, graph) for each in found.duplicates),
        "missing": ["| Confidence | Source | Relation | Target | For | Against |", _RULE],
    }
    room, notes = _MOST_CHARACTERS - len("".join(chain(opening, closing, *sections.values()))), []
    for written, row in enumerate(found.rows):
        line = _line(row, graph)
        if (room := room - len(line) - 1) < 0:
            cut = len(found.rows) - written
            message = "Left out the last {} row[|s], to fit into a comment. TSV holds them all."
            notes.append(Note("markdown_cut", cut, plural(cut, message)))
            break
        sections["suspects" if row.existing else "missing"].append(line)
    body = (f"#### {text}\n\n" + "\n".join(sections[kind]) for kind, text in headings.items())
    return "\n\n".join([*opening, *body, *map(str, notes), *closing]) + "\n", notes


def escape(text: str) -> str:
    r"""Return one line that Markdown shows letter for letter.

    >>> escape("a|b *c* <d> is_a")
    'a\\|b \\*c\\* &lt;d&gt; is_a'
    """
    line = " ".join(text.split()).replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    return _TRIGGERS.sub(r"\g<0>&#8288;", _MARKS.sub(r"\\\g<0>", line))


def _line(row: Suggestion, graph: HexGraph) -> str:
    like = row.precedents.replace(PRECEDENT_SEPARATOR, "; ")
    decision = row.decision and f" Marked {row.decision}{row.note and f': {row.note}'}"
    cells = (
        "" if row.confidence != row.confidence else f"{row.confidence:.2f}",
        _term(graph, row.source, row.source_name),
        escape(row.verb),
        _term(graph, row.target, row.target_name),
        escape(row.evidence + (like and f" Like: {like}.")),
        escape(row.against + decision),
    )
    return f"| {' | '.join(cells)} |"


def _term(graph: HexGraph, label: str, name: str) -> str:
    link = link_of(graph, label)
    id_ = f"[{escape(label)}]({quote(link, safe=':/#?=&%')})" if link else escape(label)
    return f"{escape(name)} ({id_})" if name else id_


def _unsatisfiable(found: Unsatisfiable, graph: HexGraph) -> str:
    opening = f"- Nothing can be {_term(graph, found.term.id, found.term.name)}"
    opening += plural(len(found.dependents), ", or {} class[|es] that lead[s|] to it") * bool(
        found.dependents
    )
    axioms = (
        f"  - {'**New:** ' if axiom in found.new_axioms else 'Before: '}{escape(axiom)}"
        for axiom in found.axioms
    )
    return "\n".join([opening + (". These axioms cause it:" if found.axioms else "."), *axioms])


def _duplicate(found: Duplicate, graph: HexGraph) -> str:
    terms = (graph.terms[found.first], graph.terms[found.second])
    pair = " and ".join(_term(graph, term.id, term.name) for term in terms)
    return f"- Compare {pair}: {escape(found.reason)}"


def _first(items: Iterable[str]) -> list[str]:
    """Return as many items as a part of a comment has room for, and a count of the rest."""
    items = list(items)
    fitting = sum(size <= _MOST_CHARACTERS // 4 for size in accumulate(map(len, items)))
    more = len(items) - (shown := min(fitting, _MOST_ITEMS))
    return items[:shown] + [f"- and {more:,} more"] * (more > 0)
