"""Join instances to a file of labels by id, accession, symbol or synonym. Never by row."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

from hexlearn.data.annotations import Annotations, Entry
from hexlearn.data.targets import almost_nothing
from hexlearn.errors import Note, file_error, tally
from hexlearn.io.cells import fold, listing

Names = Callable[[Entry], Iterable[str]]


def accessions(id_: str) -> list[str]:
    """Return an id and its bare forms: ``P69905`` for ``sp|P69905|HBA`` or ``UniProtKB:P69905``.

    >>> accessions("sp|P69905|HBA_HUMAN")
    ['sp|P69905|HBA_HUMAN', 'P69905', 'HBA_HUMAN']
    """
    if found := re.fullmatch(r"[a-z]{2,4}\|([^|]+)(?:\|(\S*).*)?", id_):
        return [id_, *filter(None, found.groups())]
    if found := re.fullmatch(r"[A-Za-z]\w*:(\S+)|((?:[A-Z]{2}_|ENS[A-Z]+)\d+)\.\d+", id_):
        return [id_, *filter(None, found.groups())]
    return [id_]


_WAYS: tuple[tuple[str, Names], ...] = (
    ("id", lambda entry: [entry.id]),
    ("accession", lambda entry: [*accessions(entry.id), *entry.accessions]),
    ("symbol", lambda entry: entry.symbols),
    ("synonym", lambda entry: entry.synonyms),
)


def join(instances: Annotations, labels: Annotations) -> Annotations:
    """Give each instance the entry that ``labels`` has for its id, or for a further id.

    The surest way is tried first, for all instances, and an entry that one way has claimed is
    closed to the later ones.
    """
    if labels.id_name is None:
        cause = "its rows have no ids, and labels are joined by id, never by row."
        raise file_error(labels.source, f"{cause} Add a column 'id'.")
    names = [(entry.id, *entry.symbols) for entry in instances.entries]
    entries, source = labels.entries, labels.source
    found: dict[int, int] = {}
    doubtful: dict[int, str] = {}
    ways: Counter[str] = Counter()
    for spell in (str, fold):
        for way, names_of in _WAYS:
            rows = [row for row in range(len(names)) if row not in found and row not in doubtful]
            index = _index(entries, names_of, spell) if rows else {}
            claimed = set(found.values())
            for row in rows:
                forms = names[row][:1] if way == "id" else _forms(names[row])
                places = _first_hit(index, map(spell, forms), claimed)
                if len(places) == 1:
                    found[row] = places[0]
                    ways[way] += 1
                elif places:
                    rivals = listing([entries[place].id for place in places], 3)
                    doubtful[row] = f"{names[row][0]} could be {rivals}"
    joined = [
        replace(entries[found[row]], id=own[0]) if row in found else Entry(own[0])
        for row, own in enumerate(names)
    ]
    used = set(found.values())
    spare = [entry.id for place, entry in enumerate(entries) if place not in used and entry.labels]
    counts = ", ".join(f"{count:,} by {way}" for way, count in ways.items()) or "none by any name"
    message = f"Found {len(found):,} of {len(names):,} instances in {source}: {counts}."
    notes = [
        *instances.notes,
        *labels.notes,
        Note("joined", len(found), message),
        *tally(
            "ambiguous_ids", "{} id(s) fit several entries, and got none.", [*doubtful.values()]
        ),
        *tally("annotated_absent", f"{{}} annotated id(s) in {source} are not in the data.", spare),
    ]
    refusal = None
    if almost_nothing(len(found), min(len(names), len(entries))):
        refusal = (
            f"only {len(found):,} of the {len(names):,} instances have an id that the labels use. "
            f"The data has {listing([own[0] for own in names], 3)}; the labels have "
            f"{listing([entry.id for entry in entries], 3)}. Give both the same kind of id."
        )
    return replace(labels, entries=joined, notes=notes, refusal=refusal)


def _forms(own: Sequence[str]) -> list[str]:
    return [form for name in own for form in accessions(name)]


def _index(
    entries: Sequence[Entry], names_of: Names, spell: Callable[[str], str]
) -> dict[str, list[int]]:
    index: dict[str, list[int]] = {}
    for place, entry in enumerate(entries):
        for name in {spell(name) for name in names_of(entry) if name}:
            index.setdefault(name, []).append(place)
    return index


def _first_hit(index: dict[str, list[int]], forms: Iterable[str], claimed: set[int]) -> list[int]:
    for form in forms:
        if places := [place for place in index.get(form, ()) if place not in claimed]:
            return places
    return []
