"""Join instances to a file of labels by id, accession, symbol or synonym. Never by row."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import cache, partial

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from hexlearn.data.account import account
from hexlearn.data.annotations import Annotations, Entry, read_ids, row_entries
from hexlearn.data.columns import Columns
from hexlearn.data.matching import almost_nothing
from hexlearn.data.roles import Roles, assign_roles
from hexlearn.data.sheets import Column, Sheet, Values, with_distinct_names
from hexlearn.errors import Note, file_error, tally
from hexlearn.graph.lookup import LabelFinder
from hexlearn.io.cells import fold, listing

Names = Callable[[Entry], Iterable[str]]


def accessions(id_: str) -> list[str]:
    """Return an id and its bare forms: ``P69905`` for ``sp|P69905|HBA`` or ``UniProtKB:P69905``.

    >>> accessions("sp|P69905|HBA_HUMAN")
    ['sp|P69905|HBA_HUMAN', 'P69905', 'HBA_HUMAN']
    """
    if re.match("'[=+@-]", id_):  # as hexlearn writes it, lest a spreadsheet run it
        return [id_, id_[1:]]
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
    """Give each instance the entry that ``labels`` has for its id, or for a further id."""
    if labels.id_name is None:
        cause = "its rows have no ids, and labels are joined by id, never by row."
        raise file_error(labels.source, f"{cause} Add them, or give --id-column.")
    entries, source = labels.entries, labels.source
    found, notes, refusal = _partners(instances.entries, entries, source, "the labels")
    joined = [
        replace(
            entries[found[row]],
            id=own.id,
            group=own.group if own.group is not None else entries[found[row]].group,
        )
        if row in found
        else own
        for row, own in enumerate(instances.entries)
    ]
    used = set(found.values())
    spare = [entry.id for place, entry in enumerate(entries) if place not in used and entry.labels]
    message = f"{{}} annotated id[|s] in {source} [is|are] not in the data."
    notes = [*instances.notes, *labels.notes, *notes, *tally("annotated_absent", message, spare)]
    return replace(labels, entries=joined, notes=notes, columns=instances.columns, refusal=refusal)


def _partners(
    instances: Sequence[Entry], entries: Sequence[Entry], source: str, what: str
) -> tuple[dict[int, int], list[Note], str | None]:
    """Return the position of each instance's entry, the notes, and a refusal if too few have one.

    The surest way is tried first, for all instances, and an entry that one way has claimed is
    closed to the later ones.
    """
    names = [(entry.id, *entry.symbols) for entry in instances]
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
    counts = ", ".join(f"{count:,} by {way}" for way, count in ways.items()) or "none by any name"
    message = f"Found {len(found):,} of {len(names):,} instances in {source}: {counts}."
    unsure = "{} id[|s] fit[s|] several entries, and got none."
    notes = [
        Note("joined", len(found), message),
        *tally("ambiguous_ids", unsure, [*doubtful.values()]),
    ]
    refusal = None
    if almost_nothing(len(found), min(len(names), len(entries))):
        refusal = (
            f"only {len(found):,} of the {len(names):,} instances have an id that {what} use. "
            f"The data has {listing([own[0] for own in names], 3)}; {what} have "
            f"{listing([entry.id for entry in entries], 3)}. Give both the same kind of id."
        )
    return found, notes, refusal


def entries_to_join(sheet: Sheet, roles: Roles, ids: Sequence[str]) -> list[Entry]:
    """Return an entry for each row, with every id by which another file may know it."""
    if not roles.ids:
        raise file_error(
            sheet.path,
            "its rows have no ids, and files are joined by id, never by row. Give --id-column, or "
            "add a column 'id' or, beside X_embeds.npy, a file X_ids.npy.",
        )
    return row_entries(sheet, roles, ids)


def with_columns_of(
    others: Sequence[Sheet], sheet: Sheet, finder: LabelFinder | None, like: Columns | None
) -> Sheet:
    """Add the features of other sheets by id. A row that one of them lacks gets missing values."""

    def listed(each: Sheet) -> tuple[list[Entry], Roles]:
        trained = (
            each.named([*like.categories, *like.texts, *(like.numeric_names or ())]) if like else []
        )
        roles = assign_roles(each, finder, find_labels=False)
        roles = replace(roles, features=[*dict.fromkeys([*roles.features, *trained])])
        return entries_to_join(each, roles, read_ids(each, roles)), roles

    for other in others:
        (ours, _), (theirs, roles) = listed(sheet), listed(other)
        if len({entry.id for entry in theirs}) < other.size:
            raise file_error(other.path, "an id stands on several rows. Give each instance one.")
        found, said, refusal = _partners(ours, theirs, str(other.path), "these features")
        if refusal:
            raise file_error(other.path, refusal)
        rows = np.array([found.get(row, -1) for row in range(sheet.size)])
        columns = [
            Column(c.name, cache(partial(_rows_of, c, rows)), c.declared) for c in roles.features
        ]
        message = (
            f"{{}} instance[|s] [is|are] not in {other.path}, and [has|have] missing values there."
        )
        notes = [
            *sheet.notes,
            *account(other, roles, None, features_used=True).notes,
            *said,
            *tally(
                "absent_features",
                message,
                [entry.id for row, entry in enumerate(ours) if row not in found],
            ),
        ]
        sheet = with_distinct_names(replace(sheet, columns=[*sheet.columns, *columns], notes=notes))
    return sheet


def _rows_of(column: Column, rows: NDArray[np.integer]) -> Values:
    values = column.read()
    if isinstance(values, list):
        return [values[row] if row >= 0 else type(values[0])() for row in rows.tolist()]
    if isinstance(values, sparse.csr_array):
        return sparse.csr_array(sparse.diags_array(1.0 * (rows >= 0)) @ values[rows])
    taken = np.asarray(values[rows], np.result_type(values.dtype, np.float32))
    taken[rows < 0] = np.nan
    return taken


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
