"""Metrics for multi-label predictions, as plain functions of [instances, labels] arrays.

Each returns a fraction unless it says otherwise, or NaN where it is not defined.
"""

from hexlearn.metrics.cafa import fmax, information_accretion, smin, weighted_fmax
from hexlearn.metrics.constraints import (
    constrained_mean_average_precision,
    exclusion_violation,
    hierarchical_f1,
    hierarchy_violation,
)
from hexlearn.metrics.hierarchy import hierarchy_correlation
from hexlearn.metrics.ranking import mean_average_precision, micro_average_precision
from hexlearn.metrics.sets import exact_match, macro_f1, micro_f1

__all__ = [
    "constrained_mean_average_precision",
    "exact_match",
    "exclusion_violation",
    "fmax",
    "hierarchical_f1",
    "hierarchy_correlation",
    "hierarchy_violation",
    "information_accretion",
    "macro_f1",
    "mean_average_precision",
    "micro_average_precision",
    "micro_f1",
    "smin",
    "weighted_fmax",
]
