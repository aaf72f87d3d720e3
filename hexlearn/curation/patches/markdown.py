"""A list as a comment on a pull request. Names come from the change, so all of them stay text."""

import re
from collections.abc import Sequence
from urllib.parse import quote

from hexlearn.curation.neighbours import link_of, title_of
from hexlearn.curation.ranking.result import Ranking
from hexlearn.curation.suggestions import PRECEDENT_SEPARATOR, Suggestion
from hexlearn.errors import Note
from hexlearn.graph.hexgraph import HexGraph

_MOST_CHARACTERS = 60_000  # GitHub refuses a comment of more than 65,536
_MOST_DUPLICATES = 20
_MARKS = re.compile(r"[\\`*\[\]|~$]|(?<![^\W_])_|_(?![^\W_])")
# GitHub makes links and notifications of these, even after a backslash. A word joiner parts them.
_TRIGGERS = re.compile(r"@(?=\w)|#(?=\d)|:(?=//|\w+:)|(?<=www)(?=\.)", re.IGNORECASE)


def to_markdown(
    found: Ranking, graph: HexGraph, remarks: Sequence[str] = ()
) -> tuple[str, list[Note]]:
    """Return the comment, and a note if it had to be cut to fit into one."""
    rows = found.rows
    doubts = any(row.existing for row in rows)
    what = "doubtful edge(s)" if doubts else "suggested relation(s)"
    lines = [f"### hexlearn: {len(rows):,} {what} in {escape(title_of(graph))}", ""]
    lines += [line for remark in remarks for line in (escape(remark), "")]
    closing = ["", escape(found.ending), *_duplicates(found, graph)]
    table = []
    if rows:
        headings = (
            ("Doubt", "Why doubt it", "Why keep it") if doubts else ("Confidence", "For", "Against")
        )
        lines += [
            "| {} | Source | Relation | Target | {} | {} |".format(*headings),
            "|---:" + "|---" * 5 + "|",
        ]
    room = _MOST_CHARACTERS - sum(map(len, lines + closing))
    for row in rows:
        line = _line(row, graph)
        if (room := room - len(line) - 1) < 0:
            break
        table.append(line)
    notes = []
    if cut := len(rows) - len(table):
        message = f"Left out the last {cut:,} row(s), to fit into a comment. TSV holds them all."
        notes, closing = [Note("markdown_cut", cut, message)], ["", message, *closing]
    return re.sub("\n{3,}", "\n\n", "\n".join([*lines, *table, *closing])) + "\n", notes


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


def _duplicates(found: Ranking, graph: HexGraph) -> list[str]:
    if not found.duplicates:
        return []
    lines = ["", f"{len(found.duplicates):,} pair(s) of terms may be duplicates:", ""]
    for each in found.duplicates[:_MOST_DUPLICATES]:
        terms = (graph.terms[each.first], graph.terms[each.second])
        pair = " and ".join(_term(graph, term.id, term.name) for term in terms)
        lines.append(f"- Compare {pair}: {escape(each.reason)}")
    more = len(found.duplicates) - _MOST_DUPLICATES
    return lines + [f"- and {more:,} more"] * (more > 0)
