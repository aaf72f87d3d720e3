"""Moved to :mod:`hexlearn.relations.suggestions`."""

from hexlearn.relations.suggestions import Suggestion

__all__ = ["Suggestion"]
