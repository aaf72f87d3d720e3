"""Moved to `hexlearn.data.loading`."""

from hexlearn.data.loading import read_full_label_sets

__all__ = ["read_full_label_sets"]
