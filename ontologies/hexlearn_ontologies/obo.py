"""The OBO flat file format, versions 1.0 to 1.4.

fastobo, the parser behind pronto, reads the ids and the logic. It refuses a whole file for one bad
cross-reference, date or brace, so it is shown only the lines that make the graph. Names,
definitions and synonyms are taken as they are written, which is also twice as fast.
"""

import io
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import fastobo

from hexlearn.errors import MEND_OR_FETCH, file_error
from hexlearn.io.files import StrPath, is_gzipped, read_lines
from hexlearn_ontologies.draft import Draft, Skipped, TermDraft
from hexlearn_ontologies.identifiers import OBO_PURL, ontology_name, relation_name, short_id
from hexlearn_ontologies.obo_header import add_owl_axioms
from hexlearn_ontologies.records import Compound, Edge, Expression, Metadata, Ontology, scoped

_LOGIC = {
    "alt_id",
    "disjoint_from",
    "equivalent_to",
    "intersection_of",
    "is_a",
    "is_obsolete",
    "relationship",
    "replaced_by",
    "union_of",
}
_SYNONYMS = {"synonym", "exact_synonym", "narrow_synonym", "broad_synonym", "related_synonym"}
_QUOTED = re.compile(r'"([^"\\]*(?:\\.[^"\\]*)*)"')
_TRAILER = re.compile(r'\s(?:!.*|\{[^\s{}=]+="[^{}]*"\s*\}(?:\s+!.*)?)$')
_ESCAPE = re.compile(r"\\(.)")
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r", "f": "\f", "W": " "}
_VALUE = re.compile(r"((?:[^\\{!]++|\\.?)*+)(\{.*)?")
_CONDITION = re.compile(r"[{,]\s*gci_\w+\s*=")
_NOT_EXISTENTIAL = re.compile(
    r'[{,]\s*(all_only\s*=\s*"?true|(minC|c)ardinality\s*=\s*"?0)'
    r"|^(?!.*minCardinality).*[{,]\s*maxCardinality\s*="
)
_GCI = re.compile(r'gci_(relation|filler)\s*=\s*"?([^\s",}]+)')
_COUNTED = re.compile(r"[{,]\s*(\w*[cC]ardinality|all_only|all_some)\s*=")
_TITLE = re.compile(r"(?:dc|dce|dcterms|terms):title|http://purl\.org/dc/\S+/title")
_BEYOND_EL = {
    "inverse_of": "an inverse relation",
    "is_symmetric": "a symmetric relation",
    "is_asymmetric": "an asymmetric relation",
    "is_functional": "a functional relation",
    "is_inverse_functional": "a functional relation",
    "disjoint_from": "disjoint relations",
}
_STANZAS_PER_PARSE = 2_000


@dataclass(slots=True)
class _Stanza:
    """One stanza: its text, and the numbered lines that fastobo is to parse."""

    kind: str
    line: int
    id: tuple[int, str] | None = None
    text: TermDraft = field(default_factory=TermDraft)
    logic: list[tuple[int, str]] = field(default_factory=list)
    qualifiers: dict[int, str] = field(default_factory=dict)
    others: list[tuple[str, str]] = field(default_factory=list)


def read(path: StrPath, encoding: str | None = None) -> Ontology:
    """Read an OBO file. Imports are reported and never followed."""
    scanner = _Scanner(path)
    _parse(read_lines(path, encoding), scanner)
    number, line = scanner.last_line
    unfinished = ":" not in line or _has_open_quote(line)
    if _ends_in_mid_line(path) and (unfinished or _lacks_own_terms(scanner.draft)):
        cause = "the file ends in mid-line with parts missing, so it was cut short."
        raise file_error(path, f"{cause} Fetch it again.", number)
    return scanner.draft.finish()


def _parse(lines: Iterable[tuple[int, str]], scanner: "_Scanner") -> None:
    draft, path = scanner.draft, scanner.path
    batch: list[_Stanza] = []
    header, axioms = dict[str, str](), list[str]()
    for stanza in scanner.stanzas(lines):
        if stanza.kind == "header":
            draft.metadata = _metadata(stanza.others)
            header = dict(stanza.others)
            axioms = [_unescape(value) for tag, value in stanza.others if tag == "owl-axioms"]
        if stanza.kind == "instance":
            draft.unused.append(("an [Instance] stanza", f"line {stanza.line}"))
        if stanza.kind not in ("term", "typedef"):
            continue
        if stanza.id is None:
            raise file_error(path, f"this stanza has no id. {MEND_OR_FETCH}", stanza.line)
        if stanza.kind == "typedef":
            _add_relation(short_id(_plain(stanza.id[1][3:])), stanza, draft)
            continue
        batch.append(stanza)
        if len(batch) == _STANZAS_PER_PARSE:
            _add_terms(batch, draft, path)
            batch = []
    _add_terms(batch, draft, path)
    for term in draft.terms.values():
        term.namespace = term.namespace or scanner.default_namespace
    # As OWL tools read it, a relation with no prefix and no cross-reference is the ontology's own.
    if own := _plain(header.get("ontology", "")):
        used = {edge.origin for edge in draft.implications} - {"is_a"}
        for key in {*used, *draft.relation_labels} - draft.relation_iris.keys():
            if ":" not in key:
                draft.relation_iris[key] = f"{own if '://' in own else OBO_PURL + own}#{key}"
    for text in axioms:
        add_owl_axioms(text, draft)


def _metadata(header: list[tuple[str, str]]) -> Metadata:
    values = {tag: _plain(value) for tag, value in header}
    spaces = (value.split() for tag, value in header if tag == "idspace")
    titles = (
        _quoted(value.split(None, 1)[-1])
        for tag, value in header
        if tag == "property_value" and _TITLE.match(value.lstrip())
    )
    own = values.get("ontology", "")
    return Metadata(
        name=ontology_name(own),
        title=next(titles, ""),
        version=values.get("data-version", ""),
        iri=own if "://" in own or not own else f"{OBO_PURL}{own}.owl",
        idspaces={words[0]: words[1] for words in spaces if len(words) > 1},
    )


def _add_relation(key: str, stanza: _Stanza, draft: Draft) -> None:
    draft.relation_labels[key] = stanza.text.name
    logic = [line.partition(":")[::2] for _, line in stanza.logic]
    references = []
    for tag, value in [*logic, *stanza.others]:
        match tag, [short_id(word) for word in _plain(value).split()]:
            case "xref", [reference, *_] if ":" in reference:
                references.append(reference)
            case "is_a", [wider]:
                draft.chains.append(((key,), wider))
            case "equivalent_to", [same]:
                draft.chains += [((key,), same), ((same,), key)]
            case "is_transitive", ["true"]:
                draft.chains.append(((key, key), key))
            case "transitive_over", [second]:
                draft.chains.append(((key, second), key))
            case "holds_over_chain" | "equivalent_to_chain", [first, second]:
                draft.chains.append(((first, second), key))
            case "domain", [domain]:
                draft.restrict_domain(key, domain)
            case "range", [filler]:
                draft.ranges.append((key, filler))
            case "is_metadata_tag", ["true"]:
                draft.annotation_relations.add(key)
            case "is_reflexive", ["true"]:
                draft.make_reflexive(key)
        if tag in _BEYOND_EL and _plain(value) != "false":
            draft.unused.append((_BEYOND_EL[tag], key))
    if any(relation_name(reference) == "part_of" for reference in references):
        draft.relation_labels[key] = "part of"
    if ":" in key:
        draft.relation_iris[key] = draft.metadata.expand(key)
    elif references:
        best = min(references, key=lambda each: not each.startswith(("BFO:", "RO:")))
        draft.relation_iris[key] = draft.metadata.expand(best)


class _Scanner:
    """Splits lines into stanzas, and keeps the little that matters of the header."""

    def __init__(self, path: StrPath) -> None:
        self.path, self.draft = path, Draft()
        self.default_namespace = ""
        self.last_line = (0, "")

    def stanzas(self, lines: Iterable[tuple[int, str]]) -> Iterator[_Stanza]:
        stanza = _Stanza("header", 1)
        for number, line in self._logical_lines(lines):
            if line[0] == "[" and (title := _plain(line)).endswith("]"):
                yield stanza
                stanza = _Stanza(title[1:-1].strip().lower(), number)
                continue
            tag, colon, value = line.partition(":")
            tag = tag.rstrip().lower()
            if not colon or " " in tag or "\t" in tag:
                self._skip_stray(line, number)
            elif tag in _LOGIC:
                stanza.logic.append(self._for_fastobo(stanza, tag, value, number))
            elif tag in _SYNONYMS:
                stanza.text.synonyms.append(_synonym(tag, value))
            elif tag == "def":
                stanza.text.definition = _quoted(value)
            elif tag == "id":
                if stanza.id:
                    self._fail("a second id in one stanza, so a [Term] line is missing", number)
                stanza.id = self._for_fastobo(stanza, tag, value, number)
            elif tag == "name" and stanza.text.name:
                stanza.text.synonyms.append(_plain(value))
            elif tag == "name":
                stanza.text.name = _plain(value)
            elif tag == "namespace":
                stanza.text.namespace = _plain(value)
            elif tag == "default-namespace":
                self.default_namespace = _plain(value)
            elif tag == "import":
                self.draft.skipped[Skipped.IMPORTS].append(_plain(value))
            elif stanza.kind != "term" or tag == "property_value":
                stanza.others.append((tag, value))
        yield stanza

    def _logical_lines(self, lines: Iterable[tuple[int, str]]) -> Iterator[tuple[int, str]]:
        continued: list[str] = []
        for number, raw in lines:
            line = raw.strip()
            # OBO 1.2 lets a quoted text go on in the next line.
            if line.endswith("\\") and (continued or _has_open_quote(line)):
                continued.append(line[:-1])
                continue
            if continued:
                line, continued = "".join([*continued, line]), []
            if line and line[0] not in "!#":
                self.last_line = number, line
                yield self.last_line

    def _for_fastobo(self, stanza: _Stanza, tag: str, value: str, number: int) -> tuple[int, str]:
        # Comments only cost time, and fastobo refuses the unquoted qualifiers of OBO 1.2.
        if found := _VALUE.match(value):
            value, qualifiers = found.groups()
            if qualifiers:
                stanza.qualifiers[number] = qualifiers
        return number, f"{tag}: {(value.lower() if tag == 'is_obsolete' else value).strip()}"

    def _skip_stray(self, line: str, number: int) -> None:
        """A text that runs over its line does no harm, but a mistyped edge or stanza would."""
        if line[0] == "[" or line.split()[0] in {"id", *_LOGIC}:
            self._fail(f"expected 'tag: value' and found {line[:40]!r}", number)
        self.draft.skipped[Skipped.STRAY_LINES].append(f"line {number}")

    def _fail(self, cause: str, number: int) -> None:
        raise file_error(self.path, f"{cause}. {MEND_OR_FETCH}", number)


def _add_terms(stanzas: list[_Stanza], draft: Draft, path: StrPath) -> None:
    lines = [
        line
        for stanza in stanzas
        if stanza.id
        for line in ((stanza.line, "[Term]"), stanza.id, *stanza.logic)
    ]
    document = "".join(f"{text}\n" for _, text in lines).encode()
    try:
        frames = list(fastobo.iter(io.BytesIO(document), threads=1))
    except SyntaxError as error:
        number, line = lines[min(error.lineno or 1, len(lines)) - 1]
        raise file_error(
            path, f"{line[:60]!r} is not valid OBO ({error.msg}). {MEND_OR_FETCH}", number
        ) from None
    for stanza, frame in zip(stanzas, frames, strict=True):
        key, text = _id(frame.id), stanza.text
        term = draft.terms.setdefault(key, text)
        if term is not text:  # several stanzas may describe one term
            term.synonyms += [text.name, *text.synonyms]
            term.name, term.definition = term.name or text.name, term.definition or text.definition
            term.namespace = term.namespace or text.namespace
        members: list[Expression] = []
        for (number, line), clause in zip(stanza.logic, frame, strict=True):
            qualifiers = stanza.qualifiers.get(number, "")
            if line.startswith("intersection_of"):
                members.append(_expression(clause, qualifiers))
            elif qualifiers and _COUNTED.search(qualifiers):
                draft.unused.append(("a cardinality or 'only'", key))
            if qualifiers and _CONDITION.search(qualifiers):
                draft.skipped[Skipped.CONDITIONAL_EDGES].append(f"{key} ({_plain(line)})")
                _add_conditional(key, clause, qualifiers, draft)
            elif qualifiers and _NOT_EXISTENTIAL.search(qualifiers):
                draft.skipped[Skipped.EXPRESSIONS].append(f"{key} ({_plain(line)})")
            else:
                _add_clause(key, clause, draft)
        # One member alone is what is left when a release strips a definition of its imports.
        if len(members) > 1:
            draft.definitions.append((key, Compound("and", tuple(members))))
        for _, value in stanza.others:
            if '"' not in value and len(words := _plain(value).split()) == 2:
                draft.remarks.append(Edge(key, short_id(words[1]), short_id(words[0])))


def _expression(clause: Any, qualifiers: str) -> Expression:
    """Return the class that an is_a, a relationship or a member of an intersection names."""
    if qualifiers and _NOT_EXISTENTIAL.search(qualifiers):
        return Compound("other")
    if getattr(clause, "typedef", None) is None:
        return _id(clause.term)
    counted = qualifiers and _COUNTED.search(qualifiers)
    return Compound("count" if counted else "some", (_id(clause.term),), _id(clause.typedef))


def _add_conditional(key: str, clause: Any, qualifiers: str, draft: Draft) -> None:
    condition = {part: short_id(value) for part, value in _GCI.findall(qualifiers)}
    if len(condition) == 2 and clause.raw_tag() in ("is_a", "relationship"):
        restriction = Compound("some", (condition["filler"],), condition["relation"])
        lower = Compound("and", (key, restriction))
        draft.inclusions.append((lower, _expression(clause, qualifiers)))


def _add_clause(key: str, clause: Any, draft: Draft) -> None:
    match clause.raw_tag():
        case "is_a":
            draft.imply(key, _id(clause.term))
        case "relationship" | "intersection_of":
            relation = "is_a" if clause.typedef is None else _id(clause.typedef)
            draft.imply(key, _id(clause.term), relation)
        case "union_of":
            draft.union_members.append((_id(clause.term), key))
            draft.unused.append(("a union", key))
        case "disjoint_from":
            draft.exclude(key, _id(clause.term))
        case "equivalent_to":
            draft.equivalences.append((key, _id(clause.term)))
        case "alt_id":
            draft.alternative_ids[_id(clause.alt_id)] = key
        case "replaced_by":
            draft.replacements[key].add(_id(clause.term))
        case "is_obsolete" if clause.obsolete:
            draft.obsolete.add(key)


def _ends_in_mid_line(path: StrPath) -> bool:
    if is_gzipped(path):
        return False  # gzip has its own check
    with Path(path).open("rb") as raw:
        raw.seek(max(0, raw.seek(0, io.SEEK_END) - 4))
        return not raw.read().rstrip(b"\0").endswith((b"\n", b"\r"))


def _has_open_quote(line: str) -> bool:
    value = line.partition(":")[2].lstrip()
    return value.startswith('"') and not _QUOTED.match(value)


def _lacks_own_terms(draft: Draft) -> bool:
    """Tell a file that was cut from one that merely lacks its last newline."""
    shortest: dict[str, int] = {}
    for key in draft.terms:
        prefix = key.partition(":")[0]
        shortest[prefix] = min(len(key), shortest.get(prefix, len(key)))
    targets = {edge.target for edge in draft.implications}
    missing = targets - draft.terms.keys() - draft.alternative_ids.keys()
    own = [key for key in missing if key.partition(":")[0] in shortest]
    return len(own) >= 10 or any(len(key) < shortest[key.partition(":")[0]] for key in own)


def _id(ident: Any) -> str:
    if isinstance(ident, fastobo.id.PrefixedIdent):
        return f"{ident.prefix}:{ident.local}"
    return short_id(str(ident) if isinstance(ident, fastobo.id.Url) else ident.unescaped)


def _synonym(tag: str, value: str) -> str:
    """OBO 1.0 has the scope in the tag, and later versions after the text."""
    match = _QUOTED.match(value := value.lstrip())
    after = value[match.end() :].split(None, 1) if match and tag == "synonym" else []
    return scoped(_quoted(value), after[0] if after else tag.partition("_")[0].upper())


def _quoted(value: str) -> str:
    match = _QUOTED.match(value.lstrip())
    return _unescape(match[1]).strip() if match else _plain(value).strip('"')


def _plain(value: str) -> str:
    """Return an unquoted value without its qualifiers and comment."""
    if "!" in value or "{" in value:
        value = _TRAILER.sub("", value)
    return _unescape(value.strip())


def _unescape(text: str) -> str:
    if "\\" not in text:
        return text
    return _ESCAPE.sub(lambda match: _ESCAPES.get(match[1], match[1]), text)
