"""Readers for ontology formats. Each returns plain records and knows nothing of models."""
