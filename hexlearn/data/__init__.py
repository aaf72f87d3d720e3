"""Instances and their labels: a reader for each format, joins by id, and preprocessing."""
