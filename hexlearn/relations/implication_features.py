"""Moved to :mod:`hexlearn.relations.implications`."""

from hexlearn.relations.implications import features
from hexlearn.relations.ranker import Columns

__all__ = ["Columns", "features"]
