"""GO's evidence codes, and the choice among them that ``--evidence`` makes."""

import re
from dataclasses import dataclass
from typing import Self

from hexlearn.errors import HexlearnError

_EXPERIMENTAL = {
    "EXP": (269,),
    "IDA": (314,),
    "IPI": (353,),
    "IMP": (315,),
    "IGI": (316,),
    "IEP": (270,),
    "HTP": (6056,),
    "HDA": (7005,),
    "HMP": (7001,),
    "HGI": (7003,),
    "HEP": (7007,),
    "TAS": (304,),
    "IC": (305,),
}
_OTHER = {
    "ISS": (250,),
    "ISO": (266,),
    "ISA": (247,),
    "ISM": (255,),
    "IGC": (317,),
    "IBA": (318,),
    "IBD": (319,),
    "IKR": (320,),
    "IRD": (321,),
    "RCA": (245,),
    "NAS": (303,),
    "ND": (307,),
    "IEA": (501, 7669, 203, 256, 265, 322, 323, 363),
}
_CODES = _EXPERIMENTAL | _OTHER
_BY_ECO = {f"ECO:{number:07}": code for code, numbers in _CODES.items() for number in numbers}


def evidence_code(text: str) -> str:
    """Return the GO code for a code or an ECO id. An ECO id that has none stays as it is."""
    return _BY_ECO.get(text.upper(), text.upper())


def is_evidence(text: str) -> bool:
    """Return whether a text is a GO evidence code or an ECO id."""
    return text.upper() in _CODES or bool(re.fullmatch(r"ECO:\d{7}", text.upper()))


@dataclass(frozen=True)
class Evidence:
    """The codes that count. None means all of them."""

    codes: frozenset[str] | None

    @classmethod
    def parse(cls, choice: str) -> Self:
        """Read ``experimental``, ``all``, or codes and ECO ids, joined by commas."""
        words = re.findall(r"[^,\s]+", choice.upper()) or [""]
        codes: set[str] = set()
        for word in words:
            if word not in ("ALL", "EXPERIMENTAL") and not is_evidence(word):
                raise HexlearnError(
                    f"{word!r} is not an evidence code. Give --evidence 'experimental', 'all', or "
                    f"a list of ECO ids or of these codes: {', '.join(_CODES)}."
                )
            codes.update(_EXPERIMENTAL if word == "EXPERIMENTAL" else [evidence_code(word)])
        return cls(None if "ALL" in words else frozenset(codes))

    def accepts(self, code: str) -> bool:
        """Return whether an annotation with this `evidence_code` counts."""
        return self.codes is None or code in self.codes
