"""fastText's format: on each line, labels that start with ``__label__``, and a text."""

import re

from hexlearn.data.sheets import Sheet, fixed_column
from hexlearn.io.files import StrPath, read_lines

_LABEL = re.compile(r"(?<!\S)__label__(\S+)(?:\s+,(?=\s))?")


def read_fasttext(path: StrPath, encoding: str | None) -> Sheet:
    """Read each line's labels and text. The labels of a line that has none are not known."""
    lines = {number: line for number, line in read_lines(path, encoding) if line.strip()}
    texts = [_LABEL.sub("", line).strip() for line in lines.values()]
    labels = [_LABEL.findall(line) or ["?"] for line in lines.values()]
    columns = [fixed_column("text", texts, "text"), fixed_column("labels", labels, "labels")]
    return Sheet(path, len(lines), columns, [*lines])
