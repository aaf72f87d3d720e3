"""What each metric is called and what it says, for the terminal and the report alike."""

from collections.abc import Mapping
from typing import NamedTuple


class Wording(NamedTuple):
    """A metric's name, and its meaning in one line."""

    title: str
    meaning: str


_METRICS = {
    "top_1": Wording("Top-1 accuracy", "rows whose likeliest leaf is right"),
    "top_5": Wording("Top-5 accuracy", "rows with a right leaf among the first five"),
    "map": Wording("mAP", "how well each row's true labels rank first"),
    "cmap": Wording("CmAP", "the same, after parents take their best child's score"),
    "micro_auprc": Wording(
        "Micro AU(PRC)", "how well true labels rank first, over all rows at once"
    ),
    "micro_f1": Wording("Micro F1", "precision and recall of the predicted labels, in one"),
    "macro_f1": Wording("Macro F1", "the mean F1 of the labels: rare ones count as much"),
    "hierarchical_f1": Wording("Hierarchical F1", "micro F1, after adding each label's ancestors"),
    "exact_match": Wording("Exact match", "rows with exactly the right labels"),
    "hcv": Wording("HCV", "children that outscore a parent; lower is better"),
    "ecv": Wording("ECV", "exclusions with both labels predicted; lower is better"),
    "ece": Wording("ECE", "the gap from a score to how often it is right; lower is better"),
}
NAMESPACE_METRICS = {
    "fmax": Wording("Fmax", "the best F1 that any threshold gives"),
    "fmax_without_root": Wording(
        "Fmax, no root", "the same without the root, which is always right"
    ),
    "weighted_fmax": Wording("Weighted Fmax", "the same, with specific terms counting more"),
    "smin": Wording("Smin, in bits", "information missed or wrong; lower is better"),
}
BASELINE = "The baseline knows only how common each label is."


def wordings(metrics: Mapping[str, float]) -> dict[str, Wording]:
    """Return those of the measured metrics that belong to no namespace, in reading order."""
    levels = {
        key: Wording(f"  at level {level}", f"rows whose likeliest path is right at level {level}")
        for key in metrics
        if (level := key.removeprefix("level_")).isdigit()
    }
    known = {"top_1": _METRICS["top_1"], **levels, **_METRICS}
    return {key: wording for key, wording in known.items() if key in metrics}


def trained_on(count: int, rows: int) -> str:
    """Return the warning that stands beside figures from rows that were trained on, or ""."""
    if not count:
        return ""
    which = "all of these rows" if count == rows else f"{count:,} of these {rows:,} rows"
    return f"The model was trained on {which}, or on near copies. It will do worse on new ones."
