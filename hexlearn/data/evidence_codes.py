"""GO's evidence codes, and the choice among them that ``--evidence`` makes."""

import re
import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from hexlearn.errors import HexlearnError

_EXPERIMENTAL = re.findall(r"\w+", "EXP IDA IPI IMP IGI IEP HTP HDA HMP HGI HEP TAS IC PCS")
# An ECO id's PURL, a remark in brackets, and who assigned the code.
_BESIDE_A_CODE = re.compile(
    r"https?://\S+/(?=ECO_)| ?\([^()]*\)|(?<=[A-Z]{2})(?<!ECO):[A-Za-z][\w.-]*"
)
_CODES = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
_BY_ECO = {
    f"ECO:{str(number).zfill(7 * isinstance(number, int))}": code
    for code, numbers in _CODES.items()
    for number in numbers
}


def evidence_code(text: str) -> str:
    """Return the GO code for a code or an ECO id. An ECO id that has none stays as it is."""
    return _BY_ECO.get(text.upper().replace("_", ":"), text.upper())


def is_evidence(text: str) -> bool:
    """Return whether a text is an evidence code or an ECO id."""
    return text.upper() in _CODES or bool(re.fullmatch(r"ECO[:_]\d{6,7}", text.upper()))


def evidence_in(cell: str) -> list[str]:
    """Return the codes in a cell, or nothing if it holds anything else.

    >>> evidence_in("IDA|IEA:InterPro"), evidence_in("IDA or so")
    (['IDA', 'IEA'], [])
    """
    codes = re.findall(r"""[^|;,\s"'\[\]]+""", _BESIDE_A_CODE.sub("", cell[:2000]))
    return codes if all(map(is_evidence, codes)) else []


@dataclass(frozen=True)
class EvidenceCodes:
    """The codes and ECO ids that count. None means all of them."""

    codes: frozenset[str] | None

    @classmethod
    def parse(cls, choice: str) -> Self:
        """Read ``experimental``, ``all``, or codes and ECO ids, joined by commas."""
        words = re.findall(r"[^,\s]+", choice.upper()) or [""]
        codes = set(words).union(_EXPERIMENTAL if "EXPERIMENTAL" in words else ())
        for word in words:
            if word not in ("ALL", "EXPERIMENTAL") and not is_evidence(word):
                raise HexlearnError(
                    f"{word!r} is not an evidence code. Give --evidence 'experimental', 'all', or "
                    f"a list of ECO ids or of these codes: {', '.join(_CODES)}."
                )
            # A code's own ECO id stands for the code, and a more specific one only for itself.
            if (code := _BY_ECO.get(word)) and (code == "IEA" or int(word[4:]) == _CODES[code][0]):
                codes.add(code)
        return cls(None if "ALL" in words else frozenset(codes))

    def accepts(self, text: str) -> bool:
        """Return whether an annotation with this code or ECO id counts."""
        return self.codes is None or not self.codes.isdisjoint((evidence_code(text), text.upper()))
