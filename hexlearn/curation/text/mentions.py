"""Find the terms that a definition names, and the part that each plays in its first sentence.

The rules are those of English, and know no ontology's words. ``definitions.py`` then learns from
each ontology's own edges how far each wording can be trusted there.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from enum import IntEnum, auto
from functools import lru_cache
from itertools import pairwise, takewhile
from typing import Any, NamedTuple

from hexlearn.curation.text.term_text import TermText
from hexlearn.encoders.tokens import tokens
from hexlearn.graph.hexgraph import HexGraph
from hexlearn_ontologies.records import Term, scope_of

Phrase = tuple[str, ...]


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_ARTICLES = _words("a an the any some")
_PREPOSITIONS = _words(
    "of in on at to for from by with within without into onto during between through throughout "
    "via over under upon as along across around after before against towards toward near inside "
    "outside above below among than due"
)
_RELATIVES = _words("that which who whose where whereby wherein when")
_COPULAS = _words("is are be being forms constitutes")
_ALTERNATIVES = _words("or /")
_DENIALS = _words(
    "not no non never except excluding lacks lack lacking unlike than resembling pseudo"
)
_BREAKS = _PREPOSITIONS | _RELATIVES | _COPULAS | _ALTERNATIVES | _words("and but has have , ; : .")
# These are singular, as every word is once it is read.
_KINDS = _words("type kind form subtype sort variety class subclass instance")
_AMOUNTS = _words("portion piece mass")
_PARTS = _words("part component subunit constituent subdivision region segment layer portion")
_LISTING = _words(", and or")
_INSIDE = _words("in within inside")

_ID = r"[A-Za-z]\w*[:_]\d+"
_CITATION = re.compile(rf"\(\s*({_ID})\s*\)|\[({_ID})\]|\b([A-Za-z]\w*:\d+)\b")
_ASIDE = re.compile(r"(?:^|\s)(?:\([^()§]{3,}\)|\[[^\[\]§]*\])(?![\w-])")
_SENTENCE_END = re.compile(r"(?<=[\w)§]{2})\s*[.;]\s+(?=[A-Z/])|(?<=§ )\.")
_SKIPPED = _words("- ' \" ( )")
_MOST_WORDS, _SHORTEST = 60, 4
_LOOSE = ("BROAD", "RELATED")


class Role(IntEnum):
    """What a sentence says of a term that it names. The examples name X."""

    GENUS = auto()
    """An X that ...; a type of X."""
    AMOUNT = auto()
    """A portion of X, which is some X if X is a material, and otherwise a part of one."""
    WHOLE = auto()
    """... that is part of an X."""
    OUTER_WHOLE = auto()
    """... that is part of the wall of an X."""
    PLACE = auto()
    """The tip of an X; ... found in an X."""
    OTHER = auto()


class Mention(NamedTuple):
    """One term in one definition.

    Attributes:
        lead: The words that introduce its noun phrase, such as "located in".
        modified: Whether other words come first in that phrase, as in "a large X".
        follower: The word after it, or "" if the phrase ends with it. "an X assay" is no X.
        source: What names the term: its ``name``, a ``synonym``, its ``id`` or ``both`` of those.
    """

    label: int
    role: Role
    lead: str = ""
    modified: bool = False
    follower: str = ""
    source: str = "name"


class MentionFinder:
    """Reads definitions against the names, synonyms and ids of some terms."""

    def __init__(self, facts: HexGraph, text: TermText) -> None:
        self._names = [*map(_phrase, text.name_tokens)]
        self._heads = {name[-1] for name in self._names if name}
        self._ids = {old: facts.index.get(new, -1) for old, new in facts.aliases.items()}
        self._ids |= facts.index
        holders = defaultdict(set)
        for label, synonyms in enumerate(text.synonym_tokens):
            stated = zip(facts.terms[label].synonyms, synonyms, strict=True)
            for phrase in (
                _phrase(words) for each, words in stated if scope_of(each) not in _LOOSE
            ):
                # One that only leaves words out, as "steatosis" for the liver's, is too broad.
                if sum(map(len, phrase)) >= _SHORTEST and not {*phrase} < {*self._names[label]}:
                    holders[phrase].add(label)
        phrases = {
            each: (*labels, "synonym") for each, labels in holders.items() if len(labels) == 1
        }
        phrases |= {name: (label, "name") for label, name in enumerate(self._names)}
        # A tree of words. What a path names stands under the key "".
        self._tree: dict[str, Any] = {}
        for phrase, named in phrases.items():
            if not _BREAKS.issuperset(phrase):
                node = self._tree
                for word in phrase:
                    node = node.setdefault(word, {})
                node[""] = named

    def find(self, term: Term, own: int = -1) -> list[Mention]:
        """Return the mentions in a term's definition. ``own`` is its label, if it has one."""
        cited = [self._ids.get(_curie(each), -1) for each in _CITATION.finditer(term.definition)]
        text = _ASIDE.sub(" ", _CITATION.sub(" § ", term.definition.replace("§", " ")))
        sentence = _Sentence(_SENTENCE_END.split(text, 1)[0], cited, term, self._heads)
        spans = self._with_citations(sentence, dict(self._spans(sentence.words, own)))
        found = [
            sentence.mention(start, stop, *named)
            for (start, stop), named in spans.items()
            if named[0] != own
        ]
        rest = set(cited) - {mention.label for mention in found} - {own, -1}
        return [*found, *(Mention(label, Role.OTHER, source="id") for label in sorted(rest))]

    def _spans(self, words: Phrase, own: int) -> Iterator[tuple[tuple[int, int], tuple[int, str]]]:
        """Yield each run of words that names another term, unless a longer one holds it."""
        covered = 0
        for start, word in enumerate(words):
            node, stop, longest = self._tree.get(word), start + 1, None
            while node:
                if (named := node.get("")) and named[0] != own and stop > covered:
                    longest = (start, stop), named
                stop += 1 + (words[stop : stop + 1] in ((",",), ("/",)))
                node = node.get(words[stop - 1]) if stop <= len(words) else None
            if longest:
                covered = longest[0][1]
                yield longest

    def _with_citations(
        self, sentence: "_Sentence", spans: dict[tuple[int, int], tuple[int, str]]
    ) -> dict[tuple[int, int], tuple[int, str]]:
        """An id stands for the words before it, unless they name another term."""
        for stop, label in sentence.citations.items():
            name, first = self._names[label], sentence.phrase_start(stop)
            start = max(first, stop - max(len(name), 1))
            shared = len(set(name) & set(sentence.words[start:stop]))
            ending = next((span for span in spans if span[1] == stop), None)
            if ending and spans[ending][0] == label:
                spans[ending] = label, "both"
            elif not ending or (2 * shared >= len(name) and ending[0] > first):
                spans = {span: each for span, each in spans.items() if not start < span[1] <= stop}
                spans[start, stop] = label, "id"
        return spans


class _Sentence:
    """The words of a definition's first sentence, less its articles and a subject that restates.

    Attributes:
        citations: The label whose id follows each number of words.
    """

    def __init__(self, text: str, cited: Sequence[int], term: Term, heads: set[str]) -> None:
        words: list[str] = []
        self.citations: dict[int, int] = {}
        self._opens, ids = {0}, iter(cited)  # where a new phrase is sure to start
        found = tokens(text, marks=True)[:_MOST_WORDS]
        for word in found[_subject_length(found, term) :]:
            if word == "§":
                self._opens.add(len(words))
                if (label := next(ids, -1)) >= 0:
                    self.citations[len(words)] = label
            elif word in _ARTICLES and not _is_letter(word, words):
                self._opens.add(len(words))
            elif word not in _SKIPPED:
                words.append(_singular(word))
        self.words, self._heads = tuple(words), heads
        # In "a cell containing starch", the participle ends the phrase.
        self._breaks = [
            word in _BREAKS
            or (word.endswith(("ing", "ed")) and before in heads and word not in heads)
            for before, word in pairwise(["", *words])
        ]
        # The first phrase may list adjectives: "a flat, thin X".
        ends = (at for at, word in enumerate(words) if self._breaks[at] and word not in _LISTING)
        self._first_end = min([next(ends, len(words)), *(at - 1 for at in self._opens if at)])

    def phrase_start(self, place: int) -> int:
        """Return where the noun phrase starts that holds the word before ``place``."""
        while place > 0 and not self._breaks[place - 1]:
            place -= 1
            if place in self._opens:
                break
        return place

    def mention(self, start: int, stop: int, label: int, source: str) -> Mention:
        """Say what part the words from ``start`` to ``stop`` play."""
        first, words = self._opening(start), self.words
        before = words[max(first - 3, 0) : start]
        follower = self._follower(stop)
        if not _DENIALS.isdisjoint(before) or self._is_alternative(first, start):
            return Mention(label, Role.OTHER, "or not", first < start, follower, source)
        lead = words[max(first - 2, 0) : first]
        lead = lead if not _PREPOSITIONS.isdisjoint(lead[-1:]) else lead[-1:]
        return Mention(label, self._role(first), " ".join(lead), first < start, follower, source)

    def _opening(self, start: int) -> int:
        """Return the start of the phrase that holds the word at ``start``."""
        if start <= self._first_end:
            return 0
        return start if start in self._opens else self.phrase_start(start)

    def _role(self, first: int) -> Role:
        """Return the role of the phrase that starts at ``first``."""
        words = self.words
        if first == 0:
            return Role.GENUS
        if first < 2 or (joint := words[first - 1]) not in ("of", *_INSIDE):
            return Role.OTHER
        noun, outer = words[first - 2], self._opening(first - 2)
        if outer and words[outer - 1] in _PREPOSITIONS and not noun.endswith("ed"):
            is_inner = self._role(outer) in (Role.WHOLE, Role.OUTER_WHOLE)
            return Role.OUTER_WHOLE if is_inner else Role.OTHER
        if sum(word in _RELATIVES for word in words[:first]) > 1:
            return Role.OTHER
        if joint == "of" and outer == 0 and noun in _KINDS:
            return Role.GENUS
        if joint == "of" and first == 2 and noun in _AMOUNTS and first not in self._opens:
            return Role.AMOUNT
        is_said_of_it = outer == 0 or words[outer - 1] in _COPULAS | _RELATIVES | {"and", ","}
        if joint == "of" and noun in _PARTS and is_said_of_it and "has" not in words[:first]:
            return Role.WHOLE
        return Role.PLACE if outer == 0 or joint in _INSIDE else Role.OTHER

    def _is_alternative(self, first: int, start: int) -> bool:
        """Return whether a term is the second of two, as in "absence or severe hypoplasia"."""
        return any(
            self.words[place] in _ALTERNATIVES
            and (place in (start - 1, first - 1) or self.words[place - 1] in self._heads)
            for place in range(max(first - 1, 0), start)
        )

    def _follower(self, stop: int) -> str:
        word, after = (*self.words[stop : stop + 2], "", "")[:2]
        listed = takewhile(lambda w: w in (",", "or") or w not in _BREAKS, self.words[stop:][:6])
        if word in _ALTERNATIVES or (word == "," and "or" in listed):
            return "or"
        if word in ("has", "have", "is", "are"):  # it is the subject of a remark
            return word
        acts = word.endswith(("ing", "ed")) and (after in _PREPOSITIONS or stop + 1 in self._opens)
        acts |= word.endswith("ing") and self._breaks[stop]
        return "" if word in _BREAKS or stop in self._opens or acts else word


def _subject_length(words: Sequence[str], term: Term) -> int:
    """Return the length of an opening such as "An interneuron is", or 0 if there is none."""
    for place, word in enumerate(words):
        if word in _RELATIVES:
            break
        if word in ("is", "are", "refers", ":") and place:
            subject = set(map(_singular, words[:place])) - _ARTICLES - _SKIPPED
            own = set(_phrase(tokens(" ".join((term.name, *term.synonyms)))))
            restates = words[0] == "this" or 2 * len(subject & own) >= len(subject)
            return (place + 1 + (word == "refers")) * (restates and "§" not in subject)
    return 0


def _phrase(name: Sequence[str]) -> Phrase:
    """Return a name's tokens as they would stand among the words of a sentence."""
    words: list[str] = []
    for word in name:
        if word not in _ARTICLES or _is_letter(word, words) or (words and word is name[-1]):
            words.append(_singular(word))
    return tuple(words)


def _is_letter(word: str, before: Sequence[str]) -> bool:
    """Tell the "A" of "vitamin A" from that of "part of a" or "secretes a"."""
    last = before[-1] if before else ","
    return word == "a" and last not in _BREAKS and last.endswith(("in", "type", "group", "class"))


@lru_cache(maxsize=100_000)
def _singular(word: str) -> str:
    if len(word) < 4 or word in _BREAKS or word in _DENIALS or word.endswith(("ss", "us", "is")):
        return word
    if word.endswith("ies"):
        return f"{word[:-3]}y"
    if word.endswith(("sses", "xes", "ches", "shes")):
        return word[:-2]
    return word[:-1] if word.endswith(("s", "ae")) else word


def _curie(citation: re.Match[str]) -> str:
    text = next(filter(None, citation.groups()))
    return text if ":" in text else ":".join(text.rsplit("_", 1))
