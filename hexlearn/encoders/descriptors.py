"""A protein's physical character: hydropathy, charge and disorder along it, and their periods."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from hexlearn.encoders.amino_acids import CODES, LETTERS, UNKNOWN
from hexlearn.encoders.composition import Residues

# Kyte and Doolittle 1982, in the order of LETTERS.
_HYDROPATHY = [1.8, -4.5, -3.5, -3.5, 2.5, -3.5, -3.5, -0.4, -3.2, 4.5]
_HYDROPATHY += [3.8, -3.9, 1.9, 2.8, -1.6, -0.8, -0.7, -0.9, -1.3, 4.2]
_CLASSES = ("ILVMC", "FWY", "AG", "ST", "NQH", "KR", "DE", "P")
_HELIX, _DOMAIN = 19, 41
_MEMBRANE_HYDROPATHIES, _DISORDER_LEVELS = (1.0, 1.6, 2.2), (0.15, 0.3)
_QUANTILES = np.array([0, 0.1, 0.5, 0.9, 1])
# A strand repeats every 2 residues, a helix every 3 or 4, and a coiled coil every 7.
_LAGS, _PAIR_LAGS = (1, 2, 3, 4, 5, 7), (1, 2, 3, 4)


def _scale(high: str, low: str = "") -> list[int]:
    return [(letter in high) - (letter in low) for letter in LETTERS]


_SCALES = {
    "hydropathy": _HYDROPATHY,
    "charge": _scale("KR", "DE"),
    "helix": _scale("AELMQKR", "PGNS"),
    "strand": _scale("VIYFT"),
    "glycine": _scale("G"),
    "metal binding": _scale("CH"),
    "disorder": _scale("PSQNGEK", "WFYILVC"),
    "apolar": _scale("ILVMFWYC"),
    "basic": _scale("KR"),
    "acidic": _scale("DE"),
    "hydroxyl": _scale("ST"),
    "amide": _scale("QN"),
}
_PERIODIC = 6
"""The first so many scales are correlated along the sequence."""
_DISORDER = [*_SCALES].index("disorder")
_VALUES = np.pad(np.array([*_SCALES.values()], np.float32), ((0, 0), (0, 1)))
_CLASS_OF = np.array([next(n for n, c in enumerate(_CLASSES) if a in c) for a in LETTERS] + [8])

PAIR_COLUMNS = len(_PAIR_LAGS) * len(_CLASSES) ** 2
"""The last columns of a row. They are many and noisy, so each should weigh less."""


def describe(sequences: Sequence[Residues]) -> NDArray[np.float32]:
    """Return an unscaled row for each protein."""
    rows = np.empty((len(sequences), len(_row(np.zeros(0, np.uint8)))), np.float32)
    for row, sequence in zip(rows, sequences, strict=True):
        row[:] = _row(sequence)
    return rows


def _row(sequence: Residues) -> NDArray:
    codes = CODES[sequence] if len(sequence) else np.array([UNKNOWN])
    values = _VALUES.take(codes, axis=1)
    totals = np.zeros((len(values), len(codes) + 1))
    np.cumsum(values, axis=1, out=totals[:, 1:])
    helices, domains = (_window_means(totals, width) for width in (_HELIX, _DOMAIN))
    ranked = np.sort(helices.astype(np.float32), axis=1)
    disorder = domains[_DISORDER]
    disordered = [np.count_nonzero(disorder > level) for level in _DISORDER_LEVELS]
    membrane = [np.count_nonzero(helices[0] > level) for level in _MEMBRANE_HYDROPATHIES]
    middles = np.arange(len(codes)) - _DOMAIN // 2
    loose = disorder.take(middles, mode="clip") > np.mean(_DISORDER_LEVELS)
    letters = np.bincount(codes + (UNKNOWN + 1) * loose, minlength=2 * (UNKNOWN + 1))
    letters = letters.reshape(2, -1)[:, :UNKNOWN] + 1
    return np.concatenate(
        [
            ranked[:, (_QUANTILES * (ranked.shape[1] - 1)).astype(int)].ravel(),
            np.log1p(
                np.array([*membrane, *disordered, *(len(disorder) - n for n in disordered)]) / 10
            ),
            np.array(disordered) / len(disorder),
            np.sqrt(letters / letters.sum(axis=1, keepdims=True)).ravel(),
            *_periods(values[:_PERIODIC], helices[:_PERIODIC], domains[:_PERIODIC]),
            *_pairs(_CLASS_OF[codes]),
        ]
    )


def _window_means(totals: NDArray, width: int) -> NDArray:
    width = min(width, totals.shape[1] - 1)
    return (totals[:, width:] - totals[:, :-width]) / width


def _periods(values: NDArray, helices: NDArray, domains: NDArray) -> list[NDArray]:
    """Return autocorrelations, and how much more the windows vary than in a shuffled sequence."""
    centred = values - values.mean(axis=1, keepdims=True)
    squares = np.einsum("ij,ij->i", centred, centred) + 3
    lagged = [np.einsum("ij,ij->i", centred[:, n:], centred[:, :-n]) / squares for n in _LAGS]
    windows = ((helices, _HELIX), (domains, _DOMAIN))
    patchy = [means.var(axis=1) * width * values.shape[1] / squares for means, width in windows]
    return [*lagged, *np.log(0.1 + np.array(patchy))]


def _pairs(classes: NDArray) -> list[NDArray]:
    """Return how much oftener two classes stand a few residues apart than by chance."""
    size, length = len(_CLASSES) + 1, len(classes)
    shares = np.bincount(classes, minlength=size) / length
    chance, found = np.outer(shares, shares), []
    for lag in _PAIR_LAGS:
        counts = np.bincount(classes[lag:] * size + classes[:-lag], minlength=size**2)
        excess = counts.reshape(size, size) - chance * max(0, length - lag)
        found.append(excess[:-1, :-1].ravel() / (length + 100))
    return found
