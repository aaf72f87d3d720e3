"""Moved to `hexlearn.io.cells`."""

from hexlearn.io.cells import commonest_spellings, fold, number_text

__all__ = ["commonest_spellings", "fold", "number_text"]
