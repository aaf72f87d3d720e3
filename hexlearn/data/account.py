"""Say what each column was taken for, so that a wrong guess shows."""

import numpy as np
from scipy import sparse

from hexlearn.data.annotations import Annotations
from hexlearn.data.features import DAYS
from hexlearn.data.instances import Features
from hexlearn.data.roles import Roles
from hexlearn.data.sheets import Sheet
from hexlearn.data.texts import kind_of
from hexlearn.data.views import blocks
from hexlearn.errors import Note, plural
from hexlearn.io.cells import column_note, listing, match_names


def account(
    sheet: Sheet, roles: Roles, features: Features | None, features_used: bool = False
) -> Annotations:
    """Return the notes on a sheet's columns, and the role of each."""
    labels = [column.name for column in (*roles.labels, *roles.indicators)]
    parts = [f"ids from {roles.ids[0].name!r}" if roles.ids else "numbered in order"]
    parts += [f"labels from {listing(labels, 3)}"] if labels else []
    parts += [
        f"{field} from {column.name!r}"
        for column, field in roles.details.items()
        if field != "annotator"
    ]
    parts += _feature_counts(features) if features else []
    known = "" if roles.layout == "any" or not labels else f", as {roles.layout} exports them"
    notes = [
        Note(
            "read",
            sheet.size,
            f"{sheet.path}: {plural(sheet.size, '{} row[|s]')}{known}; {'; '.join(parts)}.",
        ),
        *sheet.notes,
    ]
    columns = dict.fromkeys((column.name for column in sheet.columns), "ignored")
    columns |= {
        c.name: "date" if field == "date" else "labels"
        for c, field in roles.details.items()
        if field != "annotator"
    }
    columns |= dict.fromkeys(labels, "labels") | {column.name: "id" for column in roles.ids[:1]}
    columns |= (
        feature_roles([column.name for column in roles.features], features) if features else {}
    )
    used = {*roles.ids, *roles.lookalikes, *(roles.features if features or features_used else ())}
    spare = [c for c in sheet.columns if columns[c.name] == "ignored" and c not in used]
    for code, unused, what in (
        ("label_columns_unused", roles.lookalikes, "of labels (see --feature-column)"),
        ("id_columns_unused", roles.ids[1:], "of further ids as features"),
        ("extra_columns" if features else "unused_columns", spare, "besides"),
    ):
        message = f"{sheet.path}: did not use {{}} column[|s] {what}.".replace(" besides", "")
        notes += column_note(code, message, [column.name for column in unused])
    return Annotations(str(sheet.path), notes=notes, columns=columns)


def feature_roles(names: list[str], features: Features) -> dict[str, str]:
    """Return the role that each of the named columns has among ``features``."""
    known = dict.fromkeys(features.categorical, "categorical")
    for name in features.numeric_names or ():
        for ending, role in (("", "numeric"), ("[0]", "vector"), (DAYS, "date")):
            known |= {name.removesuffix(ending): role} if name.endswith(ending) else {}
    known |= dict.fromkeys(features.texts, "text" if _text_kind(features) == "text" else "sequence")
    other = "vector" if features.numeric_names is None else "ignored"
    found = match_names(names, known)
    return {name: known[found[name]] if name in found else other for name in names}


def _text_kind(features: Features) -> str:
    return kind_of(features.texts) if any(map(any, features.texts.values())) else "text"


def _feature_counts(features: Features) -> list[str]:
    count, names = features.numeric.shape[1], list(features.categorical)
    dates = [
        name.removesuffix(DAYS) for name in features.numeric_names or () if name.endswith(DAYS)
    ]
    kinds = [f"{_text_kind(features)} from {listing(list(features.texts), 3)}"] * bool(
        features.texts
    )
    kinds += (
        [plural(count - len(dates), "{} numeric feature[|s]")]
        if count > len(dates) or not kinds
        else []
    )
    kinds += [f"dates from {listing(dates, 3)}"] if dates else []
    kinds += [f"{len(names):,} categorical ({listing(names, 3)})"] if names else []
    entries = (
        block.data if sparse.issparse(block) else block for block in blocks(features.numeric)
    )
    gaps = sum(int(np.isnan(block).sum()) for block in entries)
    gaps += sum(int(np.sum(column == "")) for column in features.categorical.values())
    return [" and ".join(kinds), *([plural(gaps, "{} missing value[|s]")] if gaps else [])]
