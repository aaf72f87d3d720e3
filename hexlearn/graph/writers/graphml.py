"""GraphML, written as a stream: networkx would hold a million exclusions as objects."""

import json
import re
from typing import TextIO
from xml.sax.saxutils import escape, quoteattr

from hexlearn.graph.writers.rows import ExportedEdges

_KEYS = {
    "graph": ("generator", "obsolete"),
    "node": ("name", "definition", "namespace", "synonyms", "aliases"),
    "edge": ("kind", "origin"),
}
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def write(selection: ExportedEdges, stream: TextIO) -> None:
    """Write a node for each label and an edge for each constraint. Lists are JSON text."""
    graph, aliases = selection.graph, selection.aliases_by_label()
    stream.write('<?xml version="1.0" encoding="UTF-8"?>\n')
    stream.write('<graphml xmlns="http://graphml.graphdrawing.org/xmlns">\n')
    for owner, keys in _KEYS.items():
        for key in keys:
            stream.write(f'<key id="{key}" for="{owner}" attr.name="{key}" attr.type="string"/>\n')
    stream.write('<graph edgedefault="directed">\n')
    stream.write(_data(generator="hexlearn", obsolete=sorted(graph.obsolete)) + "\n")
    ids = {label: quoteattr(_NOT_XML.sub(" ", label)) for label in graph.labels}
    for term in graph.terms:
        data = _data(
            name=term.name,
            definition=term.definition,
            namespace=term.namespace,
            synonyms=list(term.synonyms),
            aliases=aliases.get(term.id, []),
        )
        stream.write(f"<node id={ids[term.id]}>{data}</node>\n")
    for kind, (source, target, origin) in selection.rows():
        data = _data(kind=kind, origin=origin)
        stream.write(f"<edge source={ids[source]} target={ids[target]}>{data}</edge>\n")
    stream.write("</graph>\n</graphml>\n")


def _data(**values: str | list[str]) -> str:
    texts = {
        key: value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
        for key, value in values.items()
        if value
    }
    return "".join(
        f'<data key="{key}">{escape(_NOT_XML.sub(" ", text))}</data>' for key, text in texts.items()
    )
