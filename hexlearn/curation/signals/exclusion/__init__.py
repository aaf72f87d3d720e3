"""Signals that two labels are disjoint. ``curation/exclusions.py`` lists them."""
