"""What ``hexlearn evaluate`` prints, for people and for ``--json``."""

import math
from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

from hexlearn.errors import plural
from hexlearn.evaluation.result import Evaluation, by_level, by_namespace
from hexlearn.evaluation.wording import BASELINE, NAMESPACE_METRICS, Wording, trained_on, wordings
from hexlearn_cli.console import Result


def summarise(measured: Evaluation, title: str, raw: bool) -> Result:
    """Return the figures. ``title`` heads the column of whatever was measured."""
    figures = _nested(measured.model) | {
        "rows": measured.rows,
        "trained_on": measured.trained_on,
        "raw": raw,
        "baseline": _nested(measured.baseline),
        "reliability": [*map(asdict, measured.reliability)],
        "precisions": [*map(asdict, measured.precisions)],
    }
    tables = (_tabulate(measured, title), _reliability(measured), _precisions(measured))
    return Result("\n\n".join(filter(None, tables)), figures, measured.notes)


def _reliability(measured: Evaluation) -> str:
    """Return the reliability diagram as three lines."""
    bins = measured.reliability[1:]
    lines = {
        "Labels with a score from": [f"{each.low:.1f}" for each in bins],
        "  how many": [f"{e.count:,}" if e.count < 1e5 else f"{e.count / 1e3:,.0f}k" for e in bins],
        "  right, in %": [_percent(each.accuracy, 0) for each in bins],
    }
    return "\n".join(
        f"{title:<24}" + "".join(f"{cell:>7}" for cell in cells) for title, cells in lines.items()
    )


def _precisions(measured: Evaluation) -> str:
    rows = [
        (
            f"--precision {each.requested:g}{' --specific' * each.specific}",
            *(_percent(each.precision, 1), _percent(each.recall, 1), f"{each.calls:,}"),
        )
        for each in measured.precisions
    ]
    rows = [("With predict, in %", "Precision", "Recall", "Calls"), *rows] if rows else []
    return "\n".join("{:<28}{:>10}{:>10}{:>10}".format(*row) for row in rows)


def _percent(value: float, digits: int) -> str:
    return "-" if math.isnan(value) else f"{100 * value:.{digits}f}"


def _tabulate(measured: Evaluation, title: str) -> str:
    """Return the metrics as a table, in percent, with a part for each namespace."""
    lines = [f"{plural(measured.rows, '{} row[|s], in %'):<17}{title:>7}{'Baseline':>10}"]
    lines += _lines(wordings(measured.model), measured.model, measured.baseline)
    baselines = by_namespace(measured.baseline)
    for name, figures in by_namespace(measured.model).items():
        lines += ["", f"{name}, {plural(int(figures['rows']), '{} row[|s]')}"]
        lines += _lines(NAMESPACE_METRICS, figures, baselines[name])
    return "\n".join([*lines, BASELINE, trained_on(measured.trained_on, measured.rows)]).rstrip()


def _lines(
    metrics: Mapping[str, Wording], model: Mapping[str, float], baseline: Mapping[str, float]
) -> list[str]:
    def cell(name: str, value: float) -> str:
        return "-" if math.isnan(value) else f"{value * (1 if name == 'smin' else 100):.2f}"

    return [
        f"{title:<17}{cell(name, model[name]):>7}{cell(name, baseline[name]):>10}   {meaning}"
        for name, (title, meaning) in metrics.items()
    ]


def _nested(metrics: Mapping[str, float]) -> dict[str, Any]:
    plain = {
        k: value for k, value in metrics.items() if "/" not in k and not k.startswith("level_")
    }
    levels = {"accuracy_by_level": by_level(metrics)} if "top_1" in metrics else {}
    return {**plain, **levels, "namespaces": by_namespace(metrics)}
