"""Columns, texts and sequences as numbers, with no torch."""
