"""Moved to `hexlearn.graph.lookup`."""

from hexlearn.graph.lookup import LabelFinder as LabelMatcher

__all__ = ["LabelMatcher"]
