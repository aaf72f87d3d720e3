"""Signals that an existing implication is wrong. ``curation/suspects.py`` lists them."""
