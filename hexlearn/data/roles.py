"""Decide which columns of a sheet are its ids, its labels and its features.

The user's options come first, then the format, a known export, the names, and last the values.
"""

from collections.abc import Collection
from dataclasses import dataclass

from hexlearn.data import headers
from hexlearn.data.details import detail_in, find_details
from hexlearn.data.id_columns import id_columns
from hexlearn.data.label_columns import label_columns, without
from hexlearn.data.sheets import Column, Sheet
from hexlearn.data.texts import is_wordy
from hexlearn.errors import file_error
from hexlearn.graph.lookup import LabelFinder
from hexlearn.io.cells import listing
from hexlearn.io.layouts import find_layout


@dataclass(frozen=True)
class Roles:
    """The part that each column plays.

    Attributes:
        ids: The column of ids, then any further ones. It is empty if the rows have no ids.
        labels: Columns whose cells name labels, or the levels of a path.
        indicators: Columns that are each one label, on or off.
        lookalikes: Further columns of labels, which are neither labels nor features.
        details: The columns that qualify a row's labels, with their field in ``layouts.toml``.
        layout: The entry there that the header matches.
    """

    ids: list[Column]
    labels: list[Column]
    indicators: list[Column]
    lookalikes: list[Column]
    features: list[Column]
    details: dict[Column, str]
    layout: str


def assign_roles(
    sheet: Sheet,
    finder: LabelFinder | None,
    *,
    find_labels: bool,
    features: Collection[Column] | None = None,
    id_name: str | None = None,
    annotations: bool = False,
) -> Roles:
    """Sort the columns. Whatever looks like an id or a label is kept out of the features.

    Args:
        find_labels: The labels must be in this sheet, so weaker signs of them count too.
        features: The feature columns, if training has fixed them.
        id_name: What the file of labels calls its ids.
        annotations: The sheet is a file of labels, in which an id may fill several rows.
    """
    said = sheet.reading
    given_ids, asked = sheet.named([said.id_column]), sheet.named(said.feature_columns)
    if needed := [
        c.name for c in without(sheet.named(said.columns), asked) if c in (features or ())
    ]:
        cause = f"the model reads {listing(needed)} as a feature, so no option can change its role."
        raise file_error(sheet.path, f"{cause} Leave the option out, or train again.")
    kept, usable = (
        [*asked, *(features or ())],
        without(sheet.columns, sheet.named(said.ignore_columns)),
    )
    layout, places = find_layout("annotations", [column.name for column in usable])
    known = {field: [usable[place] for place in at] for field, at in places.items()}
    usable = without(usable, without(known.get("ignore", []), [*kept, *sheet.named(said.columns)]))
    free = without(usable, [*kept, *given_ids])
    given = {*sheet.named([*said.label_columns, *said.levels]), *known.get("labels", ())}
    qualifying = [
        column
        for column in free
        if find_labels
        and not (column in given or headers.is_label_name(column.name))
        and detail_in(column, finder)
    ]
    free = without(free, qualifying if len(qualifying) < len(free) else ())
    labels, indicators, lookalikes = label_columns(sheet, free, finder, known, find_labels)
    free = [c for c in without(free, [*labels, *indicators, *lookalikes]) if c.is_feature]
    if not find_labels:
        labels, indicators, lookalikes = [], [], [*labels, *indicators, *lookalikes]
    exported = [*known.get("id", ())[:1], *(known.get("symbol", ()) if annotations else ())]
    names = [id_name, "id", *(column.name for column in exported)]
    listed = (annotations or not sheet.has_header) and not given_ids
    ids = given_ids + id_columns(
        sheet, free, names, finder, annotations=listed, spare=features is not None
    )
    rest = without(
        usable, [*ids, *labels, *indicators, *lookalikes, *sheet.named([said.group_column])]
    )
    details: dict[Column, str] = {}
    if labels or indicators:
        others, repeats = without([*rest, *lookalikes], asked), bool(ids) and not ids[0].distinct
        details = find_details(
            sheet, others, known, finder, annotations=annotations, repeats=repeats
        )
    if features is None:
        unfit = [column for column, field in details.items() if field != "date"]
        chosen = [c for c in without(rest, unfit) if c.is_feature or c in asked]
        if any(not column.declared and column.mostly(is_wordy) for column in chosen):
            # Labelling tools add a column for comments, which is mostly left empty.
            chosen = [c for c in chosen if c.declared or c.sample or not c.texts() or c in asked]
    else:
        chosen = [column for column in rest if column in features]
    return Roles(ids, labels, indicators, without(lookalikes, details), chosen, details, layout)
