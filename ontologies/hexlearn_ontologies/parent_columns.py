"""Find the ids and the parents in a table.

A column's name only proposes a reading. It holds if the parents are ids of other rows.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import islice
from typing import NamedTuple

from hexlearn import shell
from hexlearn.errors import HexlearnError, file_error
from hexlearn.io.cells import NO_VALUE, fold, listing, name_key
from hexlearn.io.layouts import LAYOUTS, find_layout
from hexlearn.io.separators import Knows, other_splits, split_at, split_cells
from hexlearn_ontologies.grids import Grid, header_words, says_child, says_id, says_parent
from hexlearn_ontologies.identifiers import relation_name, short_id
from hexlearn_ontologies.records import Edge, on_cycles

THING = re.compile(r"(owl:|https?://www\.w3\.org/2002/07/owl#)Thing")
CURIE = re.compile(r"[A-Za-z]\w*:[^\s,;|]+")
RETIRED = re.compile(
    r"obsoleted?|deprecated|retired|inactive|deleted|archived|withdrawn|discontinued|superseded"
)

_NO_PARENT = re.compile(r"[0-]+|-1|#|false|[<(\[]?(nil|null|none|no parent)[>)\]]?")
_IN_A_LANGUAGE = re.compile(r"(?i)(pref(erred)?.?)?(label|name|title)[ _.@(-]+(?!id)[a-z]{2}\)?")
_NEARLY_ALL = 0.9
_SAMPLE = 200
_LONGEST_NAME = 120
_MOST_RELATIONS = 100
_MOST_TRIED, _MOST_IDS = 30, 6
# Columns that may well hold ids, or numbers that pass for them, and yet no parents.
_OTHER_LINKS = re.compile(
    r"replac|success|accepted|seealso|related|consider|similar|equiv|same|opposite|sibling|next"
    r"|prev|child|narrow|sub|disjoint|root|top|ancestor|level|depth|tier|rank|order|position|sort"
    r"|count|label|class$|target|original|basionym|^old|^former|weight|score|distance"
)


class NoParentsError(HexlearnError):
    """Neither the options nor the header name a column of parents, and the values show none."""


@dataclass(frozen=True)
class ParentColumns:
    """How a table is to be read. Columns go by position.

    Attributes:
        parents: Each column of parents, with its relation if it has one of its own.
        also: Further columns by which a parent may name a term.
        fields: The other columns, by their field in ``layouts.toml``.
        is_owl: The cells may hold class expressions.
        lists_edges: Each row is an edge, so a parent needs no row of its own.
        lists_children: The columns of ``parents`` hold children instead.
    """

    id: int
    parents: dict[int, str]
    fields: dict[str, list[int]]
    also: list[int] = field(default_factory=list)
    is_owl: bool = False
    lists_edges: bool = False
    lists_children: bool = False


def plain_id(text: str) -> str:
    """Return an id as every format spells it: an IRI without brackets, an OBO PURL in short."""
    return short_id(text.strip("<>")) if "://" in text or "urn:" in text else text


def id_key(text: str) -> str:
    """Return what two spellings of one id share. pandas writes 1 as 1.0, and 007 as 7.

    >>> id_key("GO_0005634") == id_key("<http://purl.obolibrary.org/obo/GO_0005634>")
    True
    """
    if text.isdecimal():
        return text.lstrip("0") or "0"
    text = fold(plain_id(text.strip("'\"")))
    if whole := re.fullmatch(r"0*(\d+)(?:[.,]0+)?", text):
        return whole[1]
    return re.sub(r"^([a-z]+)_(?=\d+$)", r"\1:", text)


def means_none(text: str) -> bool:
    """Return whether a parent, if it has no row, stands for "none", as 0 does in a database."""
    key = id_key(text)
    return key in NO_VALUE or bool(_NO_PARENT.fullmatch(key) or THING.fullmatch(plain_id(text)))


def split_parents(
    cells: Collection[str], has_row: Knows, separator: str | None
) -> dict[str, list[str]]:
    """Return the parents in each cell."""
    if separator:
        return {cell: split_at(cell, separator) for cell in cells}

    def knows(text: str) -> bool:
        return bool(has_row(text) or CURIE.fullmatch(text))

    def further(piece: str) -> list[str]:
        splits = () if has_row(piece) else other_splits(piece)
        return next((parts for _, parts in splits if all(map(has_row, parts))), [piece])

    bare = {
        cell: re.sub(r"""["']?\s*,\s*["']?""", "|", found[1].strip("'\" "))
        if (found := re.fullmatch(r"(?s)[\[{](.*)[]}]", cell)) and not has_row(cell)
        else cell
        for cell in cells
    }
    lists = split_cells({*bare.values()} - {""}, knows)
    return {
        cell: [part for piece in lists.get(text, ()) for part in further(piece)]
        for cell, text in bare.items()
    }


class _Links(NamedTuple):
    """What follows if one column holds the ids and another their parents.

    Attributes:
        share: That of the distinct parents which are ids.
        edges: Each term goes by its first row.
        tops: The rows that have no parent, or only themselves.
        strangers: The parents that are no ids.
    """

    id: int
    parent: int
    share: float
    edges: frozenset[tuple[int, int]]
    tops: frozenset[int]
    strangers: tuple[str, ...]

    @property
    def fits(self) -> bool:
        return bool(self.edges) and self.share >= 0.5


def find_columns(grid: Grid) -> ParentColumns:
    """Return the one reading that the options, the header and the values allow."""
    return _Finder(grid).find()


class _Finder:
    def __init__(self, grid: Grid) -> None:
        self.grid, self.names = grid, grid.names
        layout, self.fields = find_layout("edges", grid.names)
        self.layout = LAYOUTS["edges"][layout]
        self.given_id = next(iter(grid.find([grid.reading.id_column])), None)
        self.keys, self.links = cache(self._keys), cache(self._links)
        self.places = [at for at, name in enumerate(grid.names) if name]
        self.translations = [at for at in self.places if _IN_A_LANGUAGE.fullmatch(self.names[at])]
        if names := [*dict.fromkeys([*self.fields.get("name", ()), *self.translations])]:
            self.fields["name"] = names

    def find(self) -> ParentColumns:
        said, names = self.grid.reading, self.names
        if given := self.grid.find(said.parent_columns):
            return self._with_parents(given, exactly=True)
        known = self.fields.get("parent", [])
        parents = [*dict.fromkeys([*known, *(at for at in self.places if says_parent(names[at]))])]
        if parents := [at for at in parents if at != self.given_id]:
            return self._with_parents(parents, exactly=False)
        if self.layout.get("lists_terms"):
            return self._reading(self.fields["id"][0], [])
        if self.translations and (uri := self.grid.find(["uri"])):  # a vocabulary of Annif
            return self._reading(uri[0], [])
        if children := [at for at in self.fields.get("children", ()) if at != self.given_id]:
            return replace(self._with_parents(children, exactly=True), lists_children=True)
        return self._by_values()

    def _with_parents(self, parents: list[int], exactly: bool) -> ParentColumns:
        """Find the ids that the named parents refer to."""
        others = [at for at in self.places if at not in parents]
        if not others:
            raise self._refusal("it has a column of parents, and none of ids.")
        # Names may repeat, so a column of the parents' ids is the better witness.
        main = min(parents, key=lambda at: (not says_id(self.names[at]), parents.index(at)))
        fits = self._fits(others, [main]) or self._fits(others, parents)
        proposed = self._proposed_id(others)
        tops = any(not cell or means_none(cell) for cell in self.grid.columns[main])
        lists_edges = self._lists_edges(proposed, main, tops)
        if self.given_id is not None or (proposed is not None and self.layout.get("owl")):
            id_ = proposed
        elif lists_edges and (not tops or not fits):
            id_ = proposed
            if fits and not self.links(id_, main).edges and len(self.names) > 2:
                raise self._two_readings([self.links(id_, main), fits[0]])
        else:
            id_ = self._best(fits).id if fits else proposed
        settled = exactly and (self.given_id is not None or len(others) == 1)
        if id_ is None or not (fits or lists_edges or settled or self._needs_no_rows(id_, main)):
            raise self._strangers(others[0] if id_ is None else id_, main)
        fitting = [found.id for found in fits]
        also = fitting[:1] if id_ not in fitting else []
        if self.given_id is None and self._names_the_terms(id_, main):
            self.fields["name"], id_ = [id_], self.fields["id"][0]
        if not exactly:
            parents = self._counting(id_, main, parents)
            if not (lists_edges or self.layout.get("owl")):
                self._refuse_remarks(id_, parents)
            by_name = self.given_id is None and len(parents) == 1 and self._are_words(id_)
            if by_name and (coded := self._by_codes(self.links(id_, main))):
                self.fields["name"], id_, parents = [id_], coded.id, [coded.parent]
            parents = self._with_further_parents(id_, parents)
        return replace(self._reading(id_, parents, also), lists_edges=lists_edges)

    def _proposed_id(self, others: list[int]) -> int | None:
        """Return the column that the options or the header take for the ids."""
        if self.given_id is not None or len(others) == 1:
            return others[0] if self.given_id is None else self.given_id
        children = [at for at in others if says_child(self.names[at])]
        children.sort(key=lambda at: not says_id(self.names[at]))
        ids = [at for at in others if says_id(self.names[at])]
        known = self.fields.get("id", [])
        ranked = [*known, *children] if "parent" in self.layout else [*children, *known]
        return next((at for at in (*ranked, *ids, *self._name()) if at in others), None)

    def _lists_edges(self, id_: int | None, parent: int, tops: bool) -> bool:
        if id_ is None or self.layout.get("lists_edges") or says_child(self.names[id_]):
            return id_ is not None
        # Words that lack a row are still labels. Numbers may be ids of some other table.
        coded = any(re.search(r"\d", cell) for cell in self.grid.columns[parent])
        return len(self.places) == 2 and not tops and not coded

    def _needs_no_rows(self, id_: int, parent: int) -> bool:
        """Return whether no parent is in doubt: there is none, or they are an ontology's terms."""
        strangers = self.links(id_, parent).strangers
        external = all(CURIE.search(text) for text in strangers)
        return not strangers or bool(self.layout.get("owl") and external)

    def _fits(self, ids: list[int], parents: list[int]) -> list[_Links]:
        """Return the pairs of columns in which most parents are ids, or names beside ids."""
        name = self._name()[:1]
        found = []
        for parent in parents:
            for id_ in filter(self._is_filled, ids):
                named = name and id_ not in name and self._stands_for_names(id_)
                found.append(self.links(id_, parent, *(name if named else ())))
        fits = [links for links in found if links.fits]
        most = max((len(self.keys(links.id)) for links in fits), default=0)
        fits = [links for links in fits if 2 * len(self.keys(links.id)) >= most]
        return sorted(fits, key=lambda links: -links.share)

    def _best(self, fits: list[_Links]) -> _Links:
        fits = [links for links in fits if not _has_cycle(links.edges)] or fits

        def merit(links: _Links) -> tuple[bool, bool, bool]:
            name = self.names[links.id]
            is_name = links.id in self._name()
            akin = _stem(name) == _stem(self.names[links.parent]) and not is_name
            return akin, links.id in self.fields.get("id", [])[:1], says_id(name) and not is_name

        best = max(
            fits, key=lambda links: (merit(links), links.share, links.id not in self._name())
        )
        rivals = [
            links
            for links in fits
            if links.edges != best.edges
            and links.id != best.id
            and (
                links.share > best.share or (links.share, merit(links)) == (best.share, merit(best))
            )
        ]
        if rivals and best.share < _NEARLY_ALL and rivals[0].share == 1 and len(rivals) == 1:
            return rivals[0]
        if rivals:
            raise self._two_readings([best, *rivals])
        return best

    def _names_the_terms(self, referred: int, parent: int) -> bool:
        """Return whether the parents are given by name, beside a column that is called ``id``."""
        id_ = self.fields.get("id", [referred])[0]
        name = self.names[referred]
        if id_ == referred or self._name() or says_id(name) or says_child(name):
            return False
        if _stem(name) == _stem(self.names[parent]) or name_key(self.names[id_]) != "id":
            return False
        return self._are_words(referred) and len(self.keys(id_)) == len(self.keys(referred))

    def _counting(self, id_: int, main: int, parents: list[int]) -> list[int]:
        """Drop the columns that only spell the main one's parents in another way."""
        cells, counting = self.grid.columns[main], [main]
        for parent in (at for at in parents if at != main):
            pairs = set(zip(cells, self.grid.columns[parent], strict=True))
            follows = len(pairs) == len({*cells}) and all(bool(a) == bool(b) for a, b in pairs)
            fits = [at for at in self.places if at not in parents and self.links(at, parent).fits]
            edges = self.links(id_, main).edges
            if (
                not follows
                or any(" some " in cell for _, cell in pairs)
                or (fits and all(edges.isdisjoint(self.links(at, parent).edges) for at in fits))
            ):
                counting.append(parent)
            elif {"name", "label", "pt"} & {*header_words(self.names[parent])}:
                self.fields.setdefault("parent_name", [parent])
        return counting

    def _refuse_remarks(self, id_: int, parents: list[int]) -> None:
        """Stop at a column such as ``parent_note``, of which only the name speaks of parents."""
        main, *further = parents
        for at in further:
            links = self.links(id_, at, *self._name()[:1])
            is_akin = _stem(self.names[at]) == _stem(self.names[main])
            if not (links.edges or is_akin or all(map(CURIE.search, links.strangers))):
                raise self._refusal(
                    f"nothing in the column {self.names[at]!r} is an id of a row: "
                    f"{listing(links.strangers, 3)}. If these are parents too, name it with a "
                    "further --parent-column.",
                    id_,
                    [main],
                )

    def _with_further_parents(self, id_: int, parents: list[int]) -> list[int]:
        """Add a column that is numbered as the first is. Stop at any other that looks like it."""
        found, parents = [self.links(id_, parent) for parent in parents], [*parents]
        edges = frozenset[tuple[int, int]]().union(*(links.edges for links in found))
        first = self.names[parents[0]]
        for at in self._unexplained([id_, *parents]):
            links = self.links(id_, at)
            # A flag, or the number of a shop or a language, passes for the first few ids.
            cells = {*self.grid.columns[at]}
            has_gaps = any(map(means_none, cells)) and not cells <= {"", "0", "1"}
            same_tops = found[0].tops <= links.tops or links.tops <= found[0].tops
            if not (links.edges and links.share == 1 and same_tops and has_gaps):
                continue
            if _has_cycle(edges | links.edges) or _implied(links.edges, edges):
                continue
            if _stem(self.names[at]) != _stem(first) or _stem(first) in ("", "column"):
                raise self._refusal(
                    f"the column {self.names[at]!r} holds ids of other rows, as {first!r} does. "
                    "If they are parents too, name it with a further --parent-column.",
                    id_,
                    parents,
                )
            parents.append(at)
        return parents

    def _by_codes(self, by_name: _Links) -> _Links | None:
        """Return the columns that spell the same hierarchy by ids, if there are such."""
        codes = [at for at in self._possible_ids() if not self._are_words(at)]
        pairs = (self.links(at, parent) for at in codes for parent in self._unexplained([at]))
        return next((links for links in pairs if links.edges == by_name.edges and links.fits), None)

    def _by_values(self) -> ParentColumns:
        """With no help from the header, accept only a hierarchy that no other reading rivals."""
        ids = [self.given_id] if self.given_id is not None else self._possible_ids()
        found = [
            links
            for id_ in ids
            if self._is_filled(id_) and not self._fits_by_chance(id_)
            for parent in self._unexplained([id_])
            if self._is_hierarchy(links := self.links(id_, parent))
        ]
        # Of two columns that tell the same story, the ids are the shorter.
        found.sort(key=lambda links: (self._are_words(links.id), self._length(links.id)))
        best = [
            links
            for at, links in enumerate(found)
            if not any(
                _implied(links.edges, other.edges)
                and (place < at or not _implied(other.edges, links.edges))
                for place, other in enumerate(found)
                if place != at
            )
        ]
        if len({links.id for links in best}) == 1:
            main = max(best, key=lambda links: len(links.edges))
            try:
                parents = self._with_further_parents(main.id, [main.parent])
            except HexlearnError as error:
                raise NoParentsError(str(error)) from None
            if {links.parent for links in best} <= {*parents}:
                return replace(self._reading(main.id, parents), lists_edges=not main.tops)
        if best:
            raise NoParentsError(str(self._two_readings(best)))
        raise NoParentsError(
            f"{self.grid.path}: this looks like a table of data or annotations, or plain text: no "
            f"column holds the parents of another. Its columns are {listing(self.names, 12)}. If "
            "two of them are terms and their parents, name them with --id-column and "
            "--parent-column."
        )

    def _possible_ids(self) -> list[int]:
        """Return the most varied columns. Trying every pair would take hours on a table of data."""
        filled = filter(self._is_filled, self.places[:_MOST_TRIED])
        return sorted(sorted(filled, key=lambda at: -len({*self.grid.columns[at]}))[:_MOST_IDS])

    def _fits_by_chance(self, id_: int) -> bool:
        """Beside serial ids, any column of counts passes for parents, and a few have no cycle."""
        found = (self.links(id_, at) for at in self._unexplained([id_]))
        return sum(links.fits and _has_cycle(links.edges) for links in found) > 2

    def _is_hierarchy(self, links: _Links) -> bool:
        if not links.fits or _has_cycle(links.edges):
            return False
        cells, size = self.grid.columns, self.grid.size
        children, parents = (len({edge[end] for edge in links.edges}) for end in (0, 1))
        if not links.tops:
            # An edge list shows its direction only as one tree, whose root alone has no row.
            is_tree = len(self.keys(links.id)) == size and len(links.strangers) == 1
            return is_tree and len({*cells[links.parent]}) < size
        # A column of children would refer to more terms than it has filled cells.
        upwards = parents < children or (
            parents == children and all(child > parent for child, parent in links.edges)
        )
        # Counts and grades pass for numbered ids, but only for a few of them.
        varied = self._are_words(links.id) or 4 * parents**2 >= size
        rest = [column for at, column in enumerate(cells) if at != links.parent]
        repeats_agree = len(self.keys(links.id)) in (size, len({*zip(*rest, strict=True)}))
        return links.share >= _NEARLY_ALL and upwards and varied and repeats_agree

    def _reading(self, id_: int, parents: list[int], also: Sequence[int] = ()) -> ParentColumns:
        taken = {id_, *parents}
        fields = {
            name: free
            for name, places in self.fields.items()
            if name not in ("parent", "children")
            and (free := [at for at in places if at not in taken])
        }
        spellings = fields.pop("id", []) if self.layout.get("owl") else []
        fields.pop("id", None)
        for at in (at for at in self.places if at not in taken):
            words = {*header_words(self.names[at])}
            if any(map(RETIRED.fullmatch, words)) and "by" not in words:
                fields.setdefault("active" if words & {"not", "non"} else "obsolete", []).append(at)
        for at in self._unexplained([*taken]):
            kinds = {*self.grid.columns[at]}
            if len(kinds) <= _MOST_RELATIONS and {"is_a", "part_of"} & {*map(relation_name, kinds)}:
                fields.setdefault("relation", [at])
        if "name" not in fields and not (self._are_words(id_) or self.layout.get("lists_edges")):
            used = {*taken, *(at for places in fields.values() for at in places)}
            texts = [
                at
                for at in self.places
                if at not in used
                and not says_parent(self.names[at])
                and self._is_filled(at)
                and self._are_words(at)
                and self._length(at) < _LONGEST_NAME
                and len(self.keys(at)) >= 0.7 * len(self.keys(id_))
            ]
            fields |= {"name": [min(texts, key=self._length)]} if texts else {}
        return ParentColumns(
            id_,
            {at: "part_of" * (name_key(self.names[at]) == "partof") for at in parents},
            fields,
            [*also, *spellings, *fields.get("name", [])[:1]],
            is_owl=bool(self.layout.get("owl")),
        )

    def _keys(self, place: int) -> dict[str, int]:
        """Return the first row of each value."""
        rows = reversed([*enumerate(self.grid.columns[place])])
        return {id_key(cell): row for row, cell in rows if cell}

    def _links(self, id_: int, parent: int, name: int | None = None) -> _Links:
        index = (self.keys(name) if name is not None else {}) | self.keys(id_)
        cells, ids = self.grid.columns[parent], self.grid.columns[id_]
        distinct = sorted({*cells} - {""})
        sample = distinct[:: 1 + len(distinct) // _SAMPLE]
        words = (word for cell in sample for word in (cell, *re.split(r"[^\w:.]+|[|;]", cell)))
        parts = (part.strip() for cell in sample for part in re.split("[|;,\n]| some ", cell))
        if not any(id_key(text) in index for text in (*words, *parts)):
            strangers = tuple(cell for cell in distinct if not means_none(cell))
            return _Links(id_, parent, 0, frozenset(), frozenset(), strangers)
        lists = split_parents(
            distinct, lambda text: id_key(text) in index, self.grid.reading.label_separator
        )
        # The filler of a restriction, such as 'part of' some cell, is what must have a row.
        texts = {text: text.rpartition(" some ")[2] for each in lists.values() for text in each}
        rows = {text: index.get(id_key(filler)) for text, filler in texts.items()}
        strangers = tuple(
            text for text, row in rows.items() if row is None and not means_none(text)
        )
        edges, tops, lost = set[tuple[int, int]](), set[int](), set(strangers)
        for row, cell in enumerate(cells):
            own, listed = index.get(id_key(ids[row]), row), lists.get(cell, ())
            above = {at for text in listed if (at := rows[text]) not in (None, own)}
            edges.update((own, at) for at in above if at is not None)
            tops.update([row] if not above and lost.isdisjoint(listed) else [])
        matched = len({at for _, at in edges})
        share = matched / max(matched + len(strangers), 1)
        return _Links(id_, parent, share, frozenset(edges), frozenset(tops), strangers)

    def _name(self) -> list[int]:
        return [at for at in self.fields.get("name", ()) if not says_parent(self.names[at])]

    def _stands_for_names(self, place: int) -> bool:
        is_id = place in self.fields.get("id", ()) or says_id(self.names[place])
        return is_id and len(self.keys(place)) >= len(self.keys(self._name()[0]))

    def _unexplained(self, taken: list[int]) -> list[int]:
        used = {*taken, *(at for places in self.fields.values() for at in places)}
        return [
            at
            for at in self.places[:_MOST_TRIED]
            if at not in used
            and not says_parent(self.names[at])
            and not _OTHER_LINKS.search(name_key(self.names[at]))
            and self._length(at) < _LONGEST_NAME
        ]

    def _is_filled(self, place: int) -> bool:
        cells = self.grid.columns[place]
        return cells.count("") <= 0.25 * len(cells) and self._length(place) < 2 * _LONGEST_NAME

    def _length(self, place: int) -> float:
        return sum(map(len, self.grid.columns[place])) / max(self.grid.size, 1)

    def _are_words(self, place: int) -> bool:
        cells = self.grid.columns[place]
        return 2 * sum(not re.search(r"\d|://", cell) or " " in cell for cell in cells) > len(cells)

    def _strangers(self, id_: int, parent: int) -> HexlearnError:
        examples = listing(self.links(id_, parent).strangers, 3)
        return self._refusal(
            f"most parents in the column {self.names[parent]!r} are no id of a row: {examples}. "
            "Check that the table is whole. If its rows are edges, such parents are fine.",
            id_,
            [parent],
        )

    def _two_readings(self, found: list[_Links]) -> HexlearnError:
        ways = ", or ".join(
            f"{self.names[links.parent]!r} the parents of {self.names[links.id]!r}"
            for links in found[:3]
        )
        return self._refusal(
            f"two readings fit: the column {ways.replace(' the ', ' holds the ', 1)}.",
            found[0].id,
            [found[0].parent],
        )

    def _refusal(
        self, cause: str, id_: int | None = None, parents: Iterable[int] = ()
    ) -> HexlearnError:
        words = [] if id_ is None else ["--id-column", self.names[id_]]
        words += [word for at in parents for word in ("--parent-column", self.names[at])]
        advice = "Name the columns with --id-column and --parent-column"
        return file_error(
            self.grid.path,
            f"{cause} {advice}" + (f", as in: {shell.join(words)}" if words else "."),
        )


def _stem(name: str) -> str:
    """Return what ``parent_code`` shares with ``code``, and ``above 1`` with ``above 2``."""
    return " ".join(word for word in header_words(name) if not says_parent(word))


def _has_cycle(edges: Collection[tuple[int, int]]) -> bool:
    return bool(on_cycles([Edge(str(child), str(parent), "") for child, parent in edges]))


def _implied(edges: Iterable[tuple[int, int]], by: Iterable[tuple[int, int]]) -> bool:
    """Return whether the first edges add nothing to the others, to judge by a sample."""
    parents = defaultdict(list)
    for child, parent in by:
        parents[child].append(parent)

    def reaches(start: int, goal: int) -> bool:
        seen, waiting = {start}, [start]
        while waiting and goal not in seen:
            new = set(parents[waiting.pop()]) - seen
            seen |= new
            waiting += new
        return goal in seen

    return all(reaches(*edge) for edge in islice(edges, _SAMPLE))
