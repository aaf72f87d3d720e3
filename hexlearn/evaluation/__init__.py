"""Measure a trained model, on labelled rows or against a true hierarchy."""
