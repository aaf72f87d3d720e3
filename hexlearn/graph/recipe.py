"""How a graph was built, so that another version of its source can be read in the same way."""

from dataclasses import dataclass

from hexlearn.io.options import NO_OPTIONS, ReadOptions


@dataclass(frozen=True)
class Recipe:
    """The options of ``build_hex`` that decide which labels and stated edges a graph has.

    Attributes:
        relations: None is the default choice.
        sources: The files as they were named, if there were several.
    """

    relations: tuple[str, ...] | None = None
    namespace: tuple[str, ...] = ()
    root: tuple[str, ...] = ()
    cross_namespace: bool = False
    reason: bool = False
    catalog: str | None = None
    sources: tuple[str, ...] = ()
    reading: ReadOptions = NO_OPTIONS
