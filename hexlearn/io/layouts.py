"""Recognise the tables that other tools export. ``layouts.toml`` lists their columns."""

import re
import tomllib
from collections.abc import Sequence
from pathlib import Path

from hexlearn.io.cells import name_key

LAYOUTS = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))


def layout_names(kind: str, *fields: str) -> set[str]:
    """Return every name that these fields have among ``annotations`` or ``edges``."""
    return {
        name_key(n) for entry in LAYOUTS[kind].values() for f in fields for n in entry.get(f, ())
    }


def find_layout(kind: str, header: Sequence[str]) -> tuple[str, dict[str, list[int]]]:
    """Return the layout's name, or "any", and the positions of the columns for each field."""
    places = {name_key(name): place for place, name in reversed([*enumerate(header)])}

    def fields(layout: str) -> dict[str, list[int]]:
        found: dict[str, list[int]] = {}
        for field, names in (*LAYOUTS[kind][layout].items(), *LAYOUTS[kind]["any"].items()):
            keys = map(name_key, names) if isinstance(names, list) and field != "header" else ()
            at = (places[key] for key in keys if key in places)
            found[field] = [*dict.fromkeys([*found.get(field, ()), *at])]
        return {field: at for field, at in found.items() if at and field != "signature"}

    for layout, entry in LAYOUTS[kind].items():
        needed = [[name] for name in entry.get("signature", ())]
        needed += (
            [] if needed else [entry.get("id", ()), entry.get("labels") or entry.get("parent", ())]
        )
        if all(any(name_key(name) in places for name in names) for names in needed):
            return layout, fields(layout)
    return "any", fields("any")


def missing_header(kind: str, first_row: Sequence[str]) -> list[str] | None:
    """Return the names of the columns, if this is a row of an export that has no header."""
    entries = (entry for entry in LAYOUTS[kind].values() if "line" in entry)
    return next((e["header"] for e in entries if re.match(e["line"], "\t".join(first_row))), None)
