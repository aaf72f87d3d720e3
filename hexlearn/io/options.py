"""What the user says about their files, which overrules every guess."""

import codecs
from collections.abc import Collection
from dataclasses import asdict, dataclass, field, replace

from hexlearn.errors import HexlearnError
from hexlearn.io.cells import listing, match_names

_COLUMNS = {
    "id_column": "--id-column",
    "parent_columns": "--parent-column",
    "label_columns": "--label-column",
    "levels": "--levels",
    "ignore_columns": "--ignore-column",
    "feature_columns": "--feature-column",
}
_FLAGS = _COLUMNS | {
    "label_separator": "--label-separator",
    "path_separator": "--path-separator",
    "encoding": "--encoding",
    "sheet_name": "--sheet-name",
}
_TYPED = {"\\t": "\t", "\\n": "\n"}


def _each(value: str | tuple[str, ...] | None) -> tuple[str, ...]:
    return (value,) if isinstance(value, str) else value or ()


@dataclass(frozen=True)
class ReadOptions:
    """How to read tables, where hexlearn should not guess. A model keeps those of its training.

    Attributes:
        id_column: The column of ids.
        label_columns: The columns that hold labels or paths.
        levels: The columns that spell a path, from the top down.
        ignore_columns: Columns to leave out.
        feature_columns: Columns that are features, although they look like ids or labels.
        sheet_name: The sheet to read in a workbook.
        encoding: That of the files which are not in UTF-8, UTF-16 or UTF-32.
        label_separator: What parts the labels in a cell.
        path_separator: What parts the steps of a path; by default `>`.
        parent_columns: The columns of parents, in a table that `build_hex` reads.
        group_column: Its values keep rows together in a split. It is never a feature.
        evidence_given: The user chose evidence codes, and should hear if a file has none.

    >>> ReadOptions(feature_columns="species").words()
    ['--feature-column', 'species']
    """

    id_column: str | None = None
    label_columns: tuple[str, ...] = ()
    levels: tuple[str, ...] = ()
    ignore_columns: tuple[str, ...] = ()
    feature_columns: tuple[str, ...] = ()
    encoding: str | None = None
    sheet_name: str | None = None
    label_separator: str | None = None
    path_separator: str | None = None
    parent_columns: tuple[str, ...] = field(default=(), metadata={"stored": False})
    group_column: str | None = field(default=None, metadata={"stored": False})
    evidence_given: bool = field(default=False, compare=False, metadata={"stored": False})

    def __post_init__(self) -> None:
        for name in _COLUMNS.keys() - {"id_column"}:
            object.__setattr__(self, name, (*_each(getattr(self, name)),))  # a name, or a list
        for name in ("label_separator", "path_separator"):
            if (text := getattr(self, name)) == "":
                raise HexlearnError(f"{_FLAGS[name]} is empty. Put the separator in double quotes.")
            object.__setattr__(self, name, _TYPED.get(text, text))
        if self.label_separator and self.label_separator == self.path_separator:
            raise HexlearnError("--label-separator and --path-separator must differ.")
        try:
            "".encode(codecs.lookup(self.encoding or "utf-8").name)
        except (LookupError, UnicodeError):
            known = "cp1250, cp1251, latin-1, mac-roman, shift-jis or gb18030"
            raise HexlearnError(
                f"{self.encoding!r} is no encoding. Name one such as {known}."
            ) from None
        if self.label_columns and self.levels:
            raise HexlearnError("--label-column and --levels both name the labels. Give one.")
        names = [name for name, flag in self._columns() if flag != "--split-by"]
        if twice := [name for name in names if names.count(name) > 1]:
            raise HexlearnError(
                f"The options name the column {twice[0]!r} twice. Give it one role."
            )

    def without_columns(self) -> "ReadOptions":
        """Return the options that name no column, for a table other than the one they describe."""
        return ReadOptions(**{name: getattr(self, name) for name in _FLAGS.keys() - _COLUMNS})

    def for_data(self) -> "ReadOptions":
        """Return the options less those that describe a table of parents."""
        return replace(self, id_column=None, parent_columns=()) if self.parent_columns else self

    def over(self, remembered: "ReadOptions") -> "ReadOptions":
        """Return these options, filled in from those of training."""
        given = {name: value for name, value in asdict(self).items() if value}
        if self.label_columns or self.levels:
            given |= {"label_columns": self.label_columns, "levels": self.levels}
        taken = set(self.columns) - {self.group_column}
        for name in _FLAGS:
            if isinstance(value := getattr(remembered, name), tuple):
                given.setdefault(name, tuple(each for each in value if each not in taken))
            elif value not in taken:
                given.setdefault(name, value)
        return ReadOptions(**given)

    def check_columns(
        self, present: Collection[str], source: object, spare: Collection[str] = ()
    ) -> None:
        """Refuse an option whose column is not ``present``, unless it is one of ``spare``."""
        for name, flag in self._columns():
            if name not in spare and not match_names([name], present):
                found = f"The columns are {listing(list(present), 30)}."
                raise HexlearnError(f"{source}: no column is named {name!r} ({flag}). {found}")

    @property
    def columns(self) -> list[str]:
        """Every column that an option names."""
        return [name for name, _ in self._columns()]

    def words(self) -> list[str]:
        """Return the options as a command line gives them."""
        values = asdict(self) | {"levels": ",".join(self.levels)}
        typed = {text: spelled for spelled, text in _TYPED.items()}
        pairs = ((flag, typed.get(v, v)) for name, flag in _FLAGS.items() if (v := values[name]))
        return [word for flag, value in pairs for one in _each(value) for word in (flag, one)]

    def _columns(self) -> list[tuple[str, str]]:
        flags = dict(_COLUMNS, group_column="--split-by")
        return [(one, flag) for name, flag in flags.items() for one in _each(getattr(self, name))]


NO_OPTIONS = ReadOptions()
