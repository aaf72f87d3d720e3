"""Moved to ``vectoriser``."""

from hexlearn.features.vectoriser import Arrays

__all__ = ["Arrays"]
